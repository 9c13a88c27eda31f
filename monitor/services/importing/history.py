"""A study's past imports: listing them, undoing one, and accepting revisions as entry errors."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection

from monitor.errors import NotFoundError, UserError
from monitor.services.access import Study, now
from monitor.services.codebook import declare, read_variables, saved_entry
from monitor.services.grouping import first_alike
from monitor.services.importing.ingest import KEY, ImportSummary, add_ratings, begin_import, end_import
from monitor.stats.ratings import Ints
from monitor.store import ratings, records, studies, undo
from monitor.store.columns import Kind
from monitor.store.schema.ratings import imports
from monitor.store.schema.studies import studies as study_table


@dataclass(frozen=True)
class Import:
    id: int
    source: str
    author: str
    imported_at: datetime
    undone_at: datetime | None
    summary: ImportSummary


def history(study: Study, limit: int = 200) -> list[Import]:
    """Newest first."""
    with study.reading() as connection:
        return [
            Import(row.id, row.source, row.author, row.imported_at, row.undone_at, ImportSummary(**row.summary))
            for row in records.latest(connection, imports, limit, study_id=study.id)
        ]


def undo_import(study: Study, import_id: int | None = None) -> Import:
    """Take back what an import brought, by default the latest that stands. Its entry stays in the history."""
    with study.writing() as connection:
        which = {} if import_id is None else {"id": import_id}
        found = records.latest(connection, imports, 1, study_id=study.id, undone_at=None, **which)
        if not found:
            raise NotFoundError(f"There is no import {f'{import_id} ' if which else ''}to undo in this study.")
        row = found[0]
        is_latest = records.latest(connection, imports, 1, study_id=study.id, undone_at=None)[0].id == row.id
        records.change(connection, imports, row.id, undone_at=(undone_at := now()))
        undo.remove_import(connection, study.id, row.id, row.before)
        if is_latest:  # later imports were read with what this one declared, and may rely on it
            _restore_codebook(connection, study, row.before.get("entries", []))
            if "read_options" in row.before:
                records.change(connection, study_table, study.id, read_options=row.before["read_options"])
        studies.mark_changed(connection, study.id)
        study.record(connection, "undid an import", f"import {row.id}: {row.stored:,} ratings")
    return Import(row.id, row.source, row.author, row.imported_at, undone_at, ImportSummary(**row.summary))


def accept_revisions(study: Study, import_id: int) -> ImportSummary:
    """Let the values that an import revised replace the originals. This is itself an import, and can be undone."""
    with study.writing() as connection:
        stored = ratings.of_study(connection, study.id)
        revisions = stored.take(_standing_revisions(stored, import_id))
        if not len(revisions):
            raise UserError(f"Import {import_id} has no revisions left to accept.")
        corrections = revisions.drop_columns("kind").append_column("kind", [np.full(len(revisions), Kind.CORRECTION)])
        corrections = corrections.append_column("source_id", pa.nulls(len(revisions), pa.string()))
        new_id = begin_import(connection, study, f"revisions of import {import_id}, accepted as entry errors")
        summary = ImportSummary(new_id, {"corrected": len(corrections)})
        end_import(connection, study, summary, add_ratings(connection, new_id, corrections), {})
    return summary


def _standing_revisions(stored: pa.Table, import_id: int) -> Ints:
    """That import's revisions which nothing later has revised or corrected."""
    kind = stored["kind"].to_numpy()
    rows = np.flatnonzero((kind == Kind.RATING) | (kind == Kind.CORRECTION))
    original = first_alike(*(stored[name].to_numpy()[rows] for name in (*KEY, "rated_at", "round_id")))
    latest = np.zeros(len(rows), dtype=np.int64)
    np.maximum.at(latest, original, np.arange(len(rows)))
    revisions = rows[(latest[original] == np.arange(len(rows))) & (original != np.arange(len(rows)))]
    own: Ints = revisions[(stored["import_id"].to_numpy()[revisions] == import_id) & (kind[revisions] == Kind.RATING)]
    return own


def _restore_codebook(connection: Connection, study: Study, entries: list[Any]) -> None:
    """Unless the lead has edited the entry since."""
    current = {variable.id: variable for variable in read_variables(connection, study)}
    for variable_id, before, after in entries:
        variable = current.get(variable_id)
        if variable and variable.entry == saved_entry(after):
            declare(connection, study, variable, saved_entry(before))
