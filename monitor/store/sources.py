"""Queries on polled sources."""

from collections.abc import Sequence
from datetime import datetime

import sqlalchemy as sa

from monitor.store.records import Row
from monitor.store.schema.intake import source_parts, sources
from monitor.store.schema.ratings import imports


def parts_of_study(connection: sa.Connection, study_id: int) -> Sequence[Row]:
    query = source_parts.select().join(sources).where(sources.c.study_id == study_id)
    return connection.execute(query.order_by(source_parts.c.name)).all()


def undone_at(connection: sa.Connection, study_id: int) -> dict[str, datetime]:
    """When an import was last undone, by what the history calls its source."""
    query = sa.select(imports.c.source, sa.func.max(imports.c.undone_at)).group_by(imports.c.source)
    undone = query.where(imports.c.study_id == study_id, imports.c.undone_at.is_not(None))
    return {row[0]: row[1] for row in connection.execute(undone)}


def read_again(connection: sa.Connection, source_id: int) -> None:
    connection.execute(source_parts.update().filter_by(source_id=source_id).values(state="waiting"))
