"""Downloading the reliability report."""

import streamlit as st

from monitor.services.access import Study
from monitor.services.imports import history
from monitor.services.insight.measures import rated_variables
from monitor.services.report.document import report
from monitor.services.studies import settings

from .. import navigation, widgets
from ..charts.still import trend_svg
from ..text import day


def show(study: Study) -> None:
    widgets.heading("Report", "One file for a paper's supplement or a funder. Print it from a browser for a PDF.")
    if not rated_variables(study):
        widgets.no_ratings()
        return
    st.markdown(
        "It has a methods paragraph ready to paste; the raters; each variable's categories, agreement table, "
        "statistics, groups and trend; what was left out; the calibration history; and any drift, with what was done."
    )
    stated = settings(study)
    if unstated := [name for name in ("sampling", "independence", "blinding") if not getattr(stated, name)]:
        widgets.empty(f"Reviewers will ask about these, and only the lead can state them: {', '.join(unstated)}.")
        navigation.link("settings", "State them in Settings", icon="edit")

    earlier = {each.id: each for each in history(study) if not each.undone_at}
    as_of = st.selectbox(
        "Ratings up to",
        [None, *earlier],
        format_func=lambda n: f"Import {n} of {day(earlier[n].imported_at)}: {earlier[n].source}" if n else "Now",
        placeholder="Now",
        width=560,
    )
    anonymous = st.toggle(
        "Anonymise the raters", help="Raters get numbers, and notes on alerts and events are left out."
    )
    st.download_button(
        "Download the report",
        lambda: report(study, trend_svg, anonymous=anonymous, as_of=as_of),
        "reliability-report.html",
        "text/html",
        on_click="ignore",
        type="primary",
        icon=":material/download:",
    )
