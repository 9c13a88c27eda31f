from datetime import timedelta

import pytest

from monitor.services.sources import folder


@pytest.fixture
def inbox(tmp_path, monkeypatch):
    """A folder whose finished files are read at first sight."""
    monkeypatch.setattr(folder, "SETTLING", timedelta())
    (path := tmp_path / "inbox").mkdir()
    return path
