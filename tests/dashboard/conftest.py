"""The dashboard in Streamlit's AppTest, through the real shell."""

import pytest
import streamlit
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash

from monitor.dashboard import identity
from monitor.services.access import OPERATOR


def _script(database):
    from monitor.dashboard.shell import entry

    entry(database)()


@pytest.fixture
def offered(monkeypatch):
    """By file name, the function that makes each download which a page has offered."""
    files, download_button = {}, streamlit.download_button

    def noting(label, data, file, **options):
        files[file] = data
        return download_button(label, data, file, **options)

    monkeypatch.setattr(streamlit, "download_button", noting)
    return files


@pytest.fixture
def open_page(database, monkeypatch):
    """`open_page("trends", variable="tone")` gives the AppTest after its first run. `actor` is who looks."""

    def open_(url, *, actor=OPERATOR, database=database, **filters):
        monkeypatch.setattr(identity, "current_actor", lambda _: actor)
        app = AppTest.from_function(_script, args=(database,), default_timeout=60)
        app.query_params.update({name: str(value) for name, value in filters.items()})
        app._page_hash = calc_hash(url)  # AppTest.switch_page reaches only pages that are files
        app._bidi_component_manager = BidiComponentManager()  # spares each run a search of all installed packages
        app.run()
        assert not app.exception, app.exception[0].stack_trace
        return app

    return open_
