"""Queries on the codebook's examples."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from monitor.store.records import Row
from monitor.store.schema.review import examples, rulings
from monitor.store.schema.studies import calibration_items, items


def examples_of(connection: sa.Connection, variable_id: int, *, with_calibration: bool) -> Sequence[Row]:
    """Without their images; with the item's `key` and the value now `ruled`, where they came from an item."""
    of_item = sa.and_(rulings.c.variable_id == variable_id, rulings.c.item_id == examples.c.item_id)
    ruled = sa.select(rulings.c.value).where(of_item).order_by(rulings.c.id.desc()).limit(1).scalar_subquery()
    columns = [column for column in examples.c if column is not examples.c.image]
    query: sa.Select[Any] = sa.select(
        *columns, examples.c.image.is_not(None).label("has_image"), items.c.key, ruled.label("ruled")
    )
    query = query.outerjoin(items, items.c.id == examples.c.item_id).where(examples.c.variable_id == variable_id)
    if not with_calibration:
        query = query.where(~sa.exists().where(calibration_items.c.item_id == examples.c.item_id))
    return connection.execute(query.order_by(examples.c.id)).all()
