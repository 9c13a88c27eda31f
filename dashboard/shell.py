"""What surrounds every page."""

from collections.abc import Callable

import streamlit as st

from monitor.store.database import Database

THEME: dict[str, object] = {}


def entry(database: Database) -> Callable[[], None]:
    def run() -> None:
        st.text(str(database))

    return run
