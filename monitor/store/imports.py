"""Queries on a study's imports."""

from collections.abc import Sequence
from datetime import datetime

import sqlalchemy as sa

from monitor.store.records import LARGEST_ID, Row
from monitor.store.schema.ratings import imports


def listed(connection: sa.Connection, study_id: int, limit: int | None, skip: int = 0) -> Sequence[Row]:
    """Newest first, without those that brought nothing."""
    query = imports.select().filter_by(study_id=study_id, is_idle=False).order_by(imports.c.id.desc())
    return connection.execute(query.limit(limit and min(limit, LARGEST_ID)).offset(min(skip, LARGEST_ID))).all()


def count_listed(connection: sa.Connection, study_id: int) -> int:
    query = sa.select(sa.func.count()).select_from(imports).filter_by(study_id=study_id, is_idle=False)
    return connection.scalar(query) or 0


def last_undone_at(connection: sa.Connection, study_id: int) -> datetime | None:
    last: datetime | None = connection.scalar(sa.select(sa.func.max(imports.c.undone_at)).filter_by(study_id=study_id))
    return last
