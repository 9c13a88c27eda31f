"""Figures that look calm because no ratings arrive must not pass for good news."""

import streamlit as st

from monitor.services.access import Study
from monitor.services.sources.manage import failing_sources

from ..navigation import link
from ..text import plain


def source_warning(study: Study) -> None:
    if failing := failing_sources(study):
        with st.container(horizontal=True, vertical_alignment="center"):
            names = ", ".join(source.name for source in failing)
            st.warning(plain(f"Not all ratings are arriving from: {names}."), icon=":material/sync_problem:")
            link("sources", "See why")
