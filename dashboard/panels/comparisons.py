"""Two sets of ratings of the same items, side by side."""

import pandas as pd
import streamlit as st

from monitor.services.insight.comparison import Comparison

from ..charts.bland_altman import bland_altman_chart
from ..charts.grids import confusion_chart
from ..media import web_host
from ..widgets import chart, table

WRAPPING_ROW = 62  # Streamlit wraps text only in rows higher than 4 rem


def show_comparison(compared: Comparison, among: Comparison | None = None) -> None:
    """A confusion table, with the categories of `among`; or for measurements, a Bland-Altman plot."""
    if compared.timeline.scale.is_measurement:
        chart(bland_altman_chart(compared.own, compared.other, (compared.subject, compared.yardstick)))
    else:
        chart(confusion_chart(compared.confusion(among)))


def show_examples(examples: pd.DataFrame, compared: Comparison) -> None:
    headers = {"own": compared.subject, "other": compared.yardstick, "when": "When"}
    item_table(examples, headers, whole_texts=True)


def item_table(rows: pd.DataFrame, headers: dict[str, str], *, whole_texts: bool = False) -> None:
    """`item`, the columns in `headers`, then `text` and `link` where any row has one. Only web links can be clicked."""
    details = [name for name in ("text", "link") if rows[name].notna().any()]
    columns: dict[str, object] = {"item": "Item", **headers, "link": "Link"}
    columns["text"] = st.column_config.TextColumn("Text", width=480)
    if all(map(web_host, rows["link"].dropna())):
        columns["link"] = st.column_config.LinkColumn("Link")
    size = {"row_height": WRAPPING_ROW, "height": "content"} if whole_texts and "text" in details else {}
    table(rows[["item", *headers, *details]], columns=columns, **size)  # type: ignore[arg-type]
