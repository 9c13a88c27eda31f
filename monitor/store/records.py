"""Single rows by their columns' values: the queries too plain to deserve names of their own."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

Row = sa.Row[Any]

UNSTORABLE = re.compile("[\0\ud800-\udfff]")  # PostgreSQL holds no null character, and UTF-8 no lone surrogate
LARGEST_ID = 2**31 - 1


def find(connection: sa.Connection, table: sa.Table, /, **equal: Any) -> Sequence[Row]:
    """The matching rows, in the order of their primary key."""
    return connection.execute(table.select().where(*_matching(table, equal)).order_by(*table.primary_key)).all()


def find_one(connection: sa.Connection, table: sa.Table, /, **equal: Any) -> Row | None:
    return connection.execute(table.select().where(*_matching(table, equal)).limit(1)).first()


def latest(connection: sa.Connection, table: sa.Table, limit: int, /, **equal: Any) -> Sequence[Row]:
    return connection.execute(
        table.select().where(*_matching(table, equal)).order_by(table.c.id.desc()).limit(limit)
    ).all()


def add(connection: sa.Connection, table: sa.Table, /, **values: Any) -> int:
    """The new row's id."""
    return int(connection.execute(table.insert().values(**values).returning(table.c.id)).scalar_one())


def add_all(connection: sa.Connection, table: sa.Table, rows: Sequence[dict[str, Any]]) -> None:
    if rows:
        connection.execute(table.insert(), rows)


def change(connection: sa.Connection, table: sa.Table, row_id: int, /, **values: Any) -> None:
    connection.execute(table.update().where(table.c.id == row_id).values(**values))


def remove(connection: sa.Connection, table: sa.Table, /, **equal: Any) -> int:
    """How many rows went."""
    return connection.execute(table.delete().where(*_matching(table, equal))).rowcount


def _matching(table: sa.Table, equal: Mapping[str, Any]) -> Iterator[sa.ColumnElement[bool]]:
    """Names and ids come from outside. One that no row could hold matches nothing, where the driver would fail."""
    for name, value in equal.items():
        odd = UNSTORABLE.search(value) if isinstance(value, str) else isinstance(value, int) and abs(value) > LARGEST_ID
        yield sa.false() if odd else table.c[name] == value
