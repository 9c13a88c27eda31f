"""The input for one value of a variable, whatever its level."""

from collections.abc import Sequence

import streamlit as st

from monitor.stats.ratings import Scale

from ..text import plain

MOST_BUTTONS = 12


def value_input(label: str, scale: Scale, key: str, current: Sequence[str] = ()) -> list[str]:
    """The labels chosen, or one category or number, or nothing."""
    if scale.is_measurement:
        return [st.text_input(label, next(iter(current), ""), key=key, placeholder="A number", width=200)]
    options = scale.categories
    chosen = [category for category in current if category in options]
    if scale.level == "multilabel":
        return st.multiselect(label, options, chosen, key=key, placeholder="No label")
    if len(options) > MOST_BUTTONS:
        one = st.selectbox(label, options, options.index(chosen[0]) if chosen else None, key=key)
    else:
        one = st.pills(label, options, default=next(iter(chosen), None), format_func=plain, key=key)
    return [] if one is None else [one]
