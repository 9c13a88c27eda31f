"""Queries on calibration sets and rounds."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from monitor.store.records import Row
from monitor.store.schema.derived import round_figures
from monitor.store.schema.ratings import imports, ratings
from monitor.store.schema.studies import calibration_items, calibration_sets, items


def studies_with_sets(connection: sa.Connection) -> set[int]:
    return set(connection.scalars(sa.select(calibration_sets.c.study_id)))


def set_sizes(connection: sa.Connection, study_id: int) -> dict[int, int]:
    query = sa.select(calibration_items.c.set_id, sa.func.count()).join(calibration_sets)
    query = query.where(calibration_sets.c.study_id == study_id).group_by(calibration_items.c.set_id)
    return dict(connection.execute(query).all())


def items_of_set(connection: sa.Connection, set_id: int) -> Sequence[Row]:
    query = items.select().join(calibration_items, calibration_items.c.item_id == items.c.id)
    return connection.execute(query.where(calibration_items.c.set_id == set_id).order_by(items.c.id)).all()


def items_in_use(connection: sa.Connection, study_id: int) -> set[int]:
    """Those of every set that is not retired."""
    query = sa.select(calibration_items.c.item_id).join(calibration_sets)
    in_use = query.where(calibration_sets.c.study_id == study_id, calibration_sets.c.retired_at.is_(None))
    return set(connection.scalars(in_use))


def rated_in_round(connection: sa.Connection, set_id: int, round_id: int) -> Sequence[tuple[int, int]]:
    """Each rater id and item id. Naming the set's items lets the query use their index."""
    members = sa.select(calibration_items.c.item_id).filter_by(set_id=set_id)
    query = sa.select(ratings.c.rater_id, ratings.c.item_id).filter_by(round_id=round_id).distinct()
    return [(row.rater_id, row.item_id) for row in connection.execute(query.where(ratings.c.item_id.in_(members)))]


def figures(connection: sa.Connection, study_id: int) -> list[dict[str, Any]]:
    query = round_figures.select().join(calibration_sets).where(calibration_sets.c.study_id == study_id)
    return [row._asdict() for row in connection.execute(query)]


def next_import_time(connection: sa.Connection, study_id: int, after: int) -> datetime | None:
    """Of the first later import that stored ratings and still stands."""
    query = sa.select(imports.c.imported_at).filter_by(study_id=study_id, undone_at=None)
    time: datetime | None = connection.scalar(
        query.where(imports.c.id > after, imports.c.stored > 0).order_by(imports.c.id).limit(1)
    )
    return time
