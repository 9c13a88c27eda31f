"""Queries on ratings. A whole study's are read from columnar blocks, with the rows as the source of truth."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import sqlalchemy as sa
from numpy.typing import NDArray

from monitor.arrow import to_arrow, to_numpy
from monitor.store import bulk
from monitor.store.columns import NO_ROUND, NO_TIME
from monitor.store.schema.derived import ledger_blocks
from monitor.store.schema.ratings import imports, ratings

ROWS_A_BLOCK = 250_000

_ROUND = sa.func.coalesce(ratings.c.round_id, NO_ROUND).label("round_id")
# The driver's time goes by the cell, so small numbers travel two to a cell.
_PAIRS = (
    (ratings.c.import_id, ratings.c.variable_id),
    (ratings.c.item_id, ratings.c.rater_id),
    (_ROUND, ratings.c.kind),
)
_FIELDS: list[tuple[str, Any]] = [
    *((high.name, np.int64) for high, _ in _PAIRS),
    ("rated_at", np.int64),
    ("value", object),
]
_SELECT = sa.select(
    *(high * sa.literal_column(str(2**32)) + low for high, low in _PAIRS),
    sa.func.coalesce(ratings.c.rated_at, NO_TIME),
    ratings.c.value,
).order_by(ratings.c.import_id, ratings.c.position)


def of_items(connection: sa.Connection, item_ids: Sequence[int]) -> pa.Table:
    """Those items' rows with their source ids; each item's in the order of arrival."""
    query, fields = _SELECT.add_columns(ratings.c.source_id), [*_FIELDS, ("source_id", object)]
    parts = [bulk.fetch(connection, query.where(ratings.c.item_id.in_(ids)), fields) for ids in bulk.chunks(item_ids)]
    return _unpacked(np.concatenate([np.empty(0, fields), *parts]))


def of_imports(connection: sa.Connection, import_ids: Sequence[int]) -> pa.Table:
    parts = [
        bulk.fetch(connection, _SELECT.where(ratings.c.import_id.in_(i)), _FIELDS) for i in bulk.chunks(import_ids)
    ]
    return _unpacked(np.concatenate([np.empty(0, _FIELDS), *parts]))


def of_study(connection: sa.Connection, study_id: int, *, from_rows: bool = False) -> pa.Table:
    """Every row in the order of arrival, from the blocks as far as they go."""
    query = ledger_blocks.select().filter_by(study_id=study_id).order_by(*ledger_blocks.primary_key)
    blocks = [] if from_rows else connection.execute(query).all()
    parts = [pa.ipc.open_stream(block.content).read_all() for block in blocks]
    pages = _pages(connection, study_id, after_import=blocks[-1].last_import_id if blocks else 0)
    parts += [_unpacked(bulk.fetch(connection, _SELECT.where(page), _FIELDS)) for page in pages]
    return pa.concat_tables(parts or [_unpacked(np.empty(0, _FIELDS))]).unify_dictionaries().combine_chunks()


def save_blocks(connection: sa.Connection, study_id: int, rows: pa.Table) -> None:
    """Extend the blocks to all of `rows`, which `of_study` gave. A short last block is written again."""
    import_ids = to_numpy(rows["import_id"])
    of_this_study = ledger_blocks.c.study_id == study_id
    last = connection.execute(
        sa.select(ledger_blocks.c.first_import_id, ledger_blocks.c.last_import_id)
        .where(of_this_study)
        .order_by(ledger_blocks.c.first_import_id.desc())
    ).first()
    start, saved = np.searchsorted(import_ids, [last[0], last[1] + 1]) if last else (0, 0)
    if saved == len(rows):
        return
    start = start if saved - start < ROWS_A_BLOCK // 10 else saved
    span = {"first_import_id": int(import_ids[start]), "last_import_id": int(import_ids[-1])}
    drop_blocks(connection, study_id, span["first_import_id"])
    for part, offset in enumerate(range(start, len(rows), ROWS_A_BLOCK)):
        content = _serialised(rows.slice(offset, ROWS_A_BLOCK))
        connection.execute(ledger_blocks.insert().values(study_id=study_id, part=part, content=content, **span))


def drop_blocks(connection: sa.Connection, study_id: int, from_import: int = 0) -> None:
    blocks = ledger_blocks.c
    connection.execute(ledger_blocks.delete().where(blocks.study_id == study_id, blocks.last_import_id >= from_import))


def last_import_id(connection: sa.Connection, study_id: int) -> int:
    return connection.scalar(sa.select(sa.func.max(imports.c.id)).filter_by(study_id=study_id)) or 0


def declared_after(connection: sa.Connection, study_id: int, import_id: int) -> dict[str, Any] | None:
    """What the next import found declared; None where there is no next."""
    own = imports.c.study_id == study_id
    following = sa.select(sa.func.min(imports.c.id)).where(own, imports.c.id > import_id).scalar_subquery()
    query = sa.select(imports.c.declared).where(own, imports.c.id <= following.correlate(None))
    latest = query.where(imports.c.declared.is_not(None)).order_by(imports.c.id.desc()).limit(1)
    declared: dict[str, Any] | None = connection.scalar(latest)
    return declared


def _pages(connection: sa.Connection, study_id: int, after_import: int) -> Iterator[sa.ColumnElement[bool]]:
    """Conditions that select the later imports' rows in order, about a block at a time."""
    query = sa.select(imports.c.id, imports.c.stored).filter_by(study_id=study_id, undone_at=None)
    small: list[int] = []
    size = 0
    for import_id, stored in connection.execute(query.where(imports.c.id > after_import).order_by(imports.c.id)).all():
        if small and (size + stored > ROWS_A_BLOCK or len(small) == bulk.KEYS_A_QUERY):
            yield ratings.c.import_id.in_(small)
            small, size = [], 0
        if stored <= ROWS_A_BLOCK:
            small.append(import_id)
            size += stored
            continue
        for start in range(0, stored, ROWS_A_BLOCK):
            yield (ratings.c.import_id == import_id) & ratings.c.position.between(start, start + ROWS_A_BLOCK - 1)
    if small:
        yield ratings.c.import_id.in_(small)


def _unpacked(found: NDArray[Any]) -> pa.Table:
    rows = bulk.as_table(found)
    for place, (high, low) in enumerate(_PAIRS):
        both = found[high.name]
        rows = rows.set_column(place, high.name, to_arrow((both >> 32).astype(np.int32)))
        rows = rows.append_column(low.name, to_arrow(both.astype(np.int8 if low is ratings.c.kind else np.int32)))
    return rows


def _serialised(rows: pa.Table) -> bytes:
    # Encoded afresh, or each block would carry every distinct value of the whole study.
    values = rows["value"].cast(pa.string()).dictionary_encode()
    rows = rows.set_column(rows.schema.get_field_index("value"), "value", values)
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
        writer.write_table(rows)
    return bytes(sink.getvalue())
