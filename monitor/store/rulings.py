"""Queries on rulings."""

from collections.abc import Sequence
from datetime import datetime

import sqlalchemy as sa

from monitor.store.records import Row
from monitor.store.schema.review import rulings
from monitor.store.schema.studies import variables


def standing(
    connection: sa.Connection, study_id: int, *, variable_id: int | None = None, until: datetime | None = None
) -> Sequence[Row]:
    """The latest ruling of each variable and item, unless that withdrew the one before. Oldest first."""
    latest = sa.select(sa.func.max(rulings.c.id)).join(variables).where(variables.c.study_id == study_id)
    if variable_id is not None:
        latest = latest.where(rulings.c.variable_id == variable_id)
    if until is not None:
        latest = latest.where(rulings.c.ruled_at <= until)
    latest = latest.group_by(rulings.c.variable_id, rulings.c.item_id).correlate(None)
    query = rulings.select().where(rulings.c.id.in_(latest), rulings.c.value.is_not(None))
    return connection.execute(query.order_by(rulings.c.id)).all()
