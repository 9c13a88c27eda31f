"""Queries on polled sources."""

from collections.abc import Callable, Sequence
from datetime import datetime

import sqlalchemy as sa

from monitor.store import records
from monitor.store.inputs import name_digest
from monitor.store.records import Row
from monitor.store.schema.intake import source_parts, sources
from monitor.store.schema.ratings import imports


def parts_of_study(connection: sa.Connection, study_id: int) -> Sequence[Row]:
    query = source_parts.select().join(sources).where(sources.c.study_id == study_id)
    return connection.execute(query.order_by(source_parts.c.name)).all()


def undone_at(connection: sa.Connection, study_id: int) -> dict[tuple[int, str], datetime]:
    """When an import was last undone, by its source's id and the `name_digest` of its part."""
    query = sa.select(*imports.c["polled_from", "source", "before", "undone_at"]).filter_by(study_id=study_id)
    query = query.where(imports.c.undone_at.is_not(None), imports.c.polled_from.is_not(None))
    rows = connection.execute(query.order_by(imports.c.undone_at))
    return {(row.polled_from, row.before.get("digest") or name_digest(row.source)): row.undone_at for row in rows}


def keep_recognisable(connection: sa.Connection, study_id: int, is_renamed: Callable[[str], bool]) -> None:
    """Before the history's names are rewritten. The file keeps its name, and must stay out once it is undone."""
    names = connection.execute(sa.select(imports.c.id, imports.c.source).filter_by(study_id=study_id)).all()
    for import_id, name in (row for row in names if is_renamed(row.source)):
        before = records.find(connection, imports, id=import_id)[0].before
        records.change(connection, imports, import_id, before={"digest": name_digest(name)} | before)


def read_again(connection: sa.Connection, source_id: int) -> None:
    connection.execute(source_parts.update().filter_by(source_id=source_id).values(state="waiting"))
