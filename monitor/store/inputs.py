"""Queries on what imports read."""

import hashlib
from collections.abc import Sequence
from typing import Any, Literal

import sqlalchemy as sa

from monitor.store import bulk
from monitor.store.records import Row
from monitor.store.schema.ratings import import_inputs, imports

InputKind = Literal["ratings", "references", "details"]

_DESCRIBED = sa.select(
    *(column for column in import_inputs.c if column.name not in ("runs", "content")),
    *imports.c["source", "polled_from", "undone_at"],
).join(imports)


def name_digest(name: str) -> str:
    """Stands for a file's name, which may hold a rater's and so be changed by a pseudonym."""
    return hashlib.sha256(name.encode()).hexdigest()


def of_study(connection: sa.Connection, study_id: int) -> Sequence[Row]:
    """Oldest first, without their rows. Those of undone imports stay while others copy rows from them."""
    return connection.execute(_DESCRIBED.where(imports.c.study_id == study_id).order_by(import_inputs.c.id)).all()


def described(connection: sa.Connection, input_id: int) -> Row:
    return connection.execute(_DESCRIBED.where(import_inputs.c.id == input_id)).one()


def named(connection: sa.Connection, study_id: int, kind: str, digest: str, polled_from: int | None) -> Sequence[Row]:
    """The standing inputs of one file, oldest first."""
    same = (import_inputs.c.digest == digest, imports.c.polled_from == polled_from)
    return connection.execute(_standing(study_id, kind).where(*same).order_by(import_inputs.c.id)).all()


def latest(connection: sa.Connection, study_id: int, kind: str, source: str, limit: int = 1) -> Sequence[Row]:
    """The last standing inputs from that source, newest first."""
    query = _standing(study_id, kind).where(imports.c.source == source)
    return connection.execute(query.order_by(import_inputs.c.id.desc()).limit(limit)).all()


def of_import(connection: sa.Connection, import_id: int, kind: str) -> Sequence[Row]:
    return connection.execute(_DESCRIBED.where(imports.c.id == import_id, import_inputs.c.kind == kind)).all()


def holding(connection: sa.Connection, import_id: int, position: int) -> Row | None:
    """The input that a stored rating came from."""
    own = (import_inputs.c.import_id == import_id, import_inputs.c.kind == "ratings", import_inputs.c.start <= position)
    return connection.execute(_DESCRIBED.where(*own).order_by(import_inputs.c.start.desc()).limit(1)).first()


def packed(connection: sa.Connection, input_id: int) -> tuple[bytes, bytes] | None:
    """Its runs and content, unless it is just what its import stored."""
    row = connection.execute(sa.select(*import_inputs.c["runs", "content"]).filter_by(id=input_id)).one()
    return None if row.content is None else (row.runs, row.content)


def remove(connection: sa.Connection, ids: Sequence[int]) -> None:
    for part in bulk.chunks(ids):
        connection.execute(import_inputs.delete().where(import_inputs.c.id.in_(part)))


def _standing(study_id: int, kind: str) -> sa.Select[Any]:
    return _DESCRIBED.where(imports.c.study_id == study_id, imports.c.undone_at.is_(None), import_inputs.c.kind == kind)
