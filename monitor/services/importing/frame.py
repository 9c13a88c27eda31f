"""Storing a pandas DataFrame."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from monitor.readers.read import read_frame
from monitor.services.access import OPERATOR
from monitor.services.codebook import codebook_of
from monitor.services.frames import frame_options
from monitor.services.importing.ingest import ImportPlan, ImportSummary, ingest_creating
from monitor.services.studies import find_study, open_database
from monitor.stats.ratings import Level

if TYPE_CHECKING:
    import pandas as pd


def ingest(
    frame: "pd.DataFrame",
    study: str,
    *,
    level: Level | None = None,
    categories: Iterable[object] | None = None,
    db: str | Path | None = None,
    dry_run: bool = False,
) -> ImportSummary:
    """Import a DataFrame as `raterwatch import` does a file. `db` defaults to RATERWATCH_DB."""
    with closing(open_database(db)) as database:
        existing = find_study(database, OPERATOR, study)
        reading = read_frame(frame, frame_options(level, categories), codebook_of(existing) if existing else {})
        return ingest_creating(database, OPERATOR, study, reading, ImportPlan("DataFrame", dry_run=dry_run))
