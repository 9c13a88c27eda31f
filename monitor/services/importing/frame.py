"""Storing a pandas DataFrame."""

from collections.abc import Collection, Iterable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from monitor.readers.read import read_frame
from monitor.services.access import OPERATOR
from monitor.services.codebook import codebook_of
from monitor.services.frames import frame_options
from monitor.services.importing.ingest import ImportPlan, ImportSummary, ingest_creating
from monitor.services.importing.questions import Answer, QuestionError
from monitor.services.studies import checked_name, find_study, open_database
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
    name: str | None = None,
    confirm: Collection[Answer] = (),
) -> ImportSummary:
    """Import a DataFrame as `raterwatch import` does a file. `db` defaults to RATERWATCH_DB.

    A `name` does what a file's does: rows that have not changed since its last import are duplicates.
    """
    with closing(open_database(db)) as database:
        existing = find_study(database, OPERATOR, study)
        reading = read_frame(frame, frame_options(level, categories), codebook_of(existing) if existing else {})
        source = f"DataFrame {checked_name(name, 'frame')}" if name else "DataFrame"
        plan = ImportPlan(source, is_whole=bool(name), dry_run=dry_run, confirmed=confirm)
        try:
            return ingest_creating(database, OPERATOR, study, reading, plan)
        except QuestionError as question:
            raise question.answered_by('confirm=["{}"]') from None
