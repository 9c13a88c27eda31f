"""Removing what one import added."""

from typing import Any

import pyarrow.compute as pc
import sqlalchemy as sa

from monitor.store import bulk, items, ratings, records
from monitor.store.schema import derived, metadata
from monitor.store.schema import ratings as imported
from monitor.store.schema import studies as declared

_REBUILT = {table for table in vars(derived).values() if isinstance(table, sa.Table)}
# Each table that an import adds to, with the name that its id has elsewhere. Rounds go before their sets.
_CREATED = {"rounds": "round_id", "calibration_sets": "set_id", "raters": "rater_id", "variables": "variable_id"}


def remove_import(connection: sa.Connection, study_id: int, import_id: int, before: dict[str, Any]) -> None:
    """Its ratings and references, and the items, raters, rounds and variables it made that nothing else uses."""
    for table in (imported.ratings, imported.reference_values):
        records.remove(connection, table, import_id=import_id)
    items.undo_changes(connection, import_id)
    ratings.drop_blocks(connection, study_id, import_id)
    remaining = ratings.of_study(connection, study_id)

    members = declared.calibration_items
    for set_id, item_ids in before.get("calibration_items", []):
        rounds = [row.id for row in records.find(connection, declared.rounds, set_id=set_id)]
        scored = set(remaining.filter(pc.field("round_id").isin(rounds or [0]))["item_id"].to_pylist())
        for part in bulk.chunks([item_id for item_id in item_ids if item_id not in scored]):
            connection.execute(members.delete().where(members.c.set_id == set_id, members.c.item_id.in_(part)))

    if span := before.get("items"):
        table = declared.items
        unrated = ~sa.exists().where(imported.ratings.c.item_id == table.c.id)
        made = sa.and_(table.c.study_id == study_id, table.c.id.between(*span))
        connection.execute(table.delete().where(made, unrated, *_unused(table, "item_id")))

    for name, column in _CREATED.items():
        table = metadata.tables[name]
        rated = set(pc.unique(remaining[column]).to_pylist()) if column in remaining.column_names else set()
        for part in bulk.chunks([row_id for row_id in before.get(name, []) if row_id not in rated]):
            made = sa.and_(table.c.study_id == study_id, table.c.id.in_(part))
            connection.execute(table.delete().where(made, *_unused(table, column)))


def _unused(table: sa.Table, id_name: str) -> list[sa.ColumnElement[bool]]:
    """Whatever people attached to a row (a ruling, an alert's notes, an account) keeps it."""
    names = {id_name, "partner_id", "merged_into"} if table is declared.raters else {id_name}
    return [
        table.c.id.not_in(sa.select(column).where(column.is_not(None)).correlate(None))
        for other in metadata.sorted_tables
        if other not in (*_REBUILT, imported.ratings, declared.categories)
        for column in other.c
        if column.name in names
    ]
