"""Recognising a pseudonymised rater's name in later imports, without keeping the name."""

import hashlib
from collections.abc import Iterable

import sqlalchemy as sa

from monitor.store.schema.accounts import former_names
from monitor.store.schema.studies import raters


def remember(connection: sa.Connection, study_id: int, rater_id: int, key: str) -> None:
    connection.execute(former_names.insert().values(rater_id=rater_id, digest=_digest(study_id, key)))


def recognise(connection: sa.Connection, study_id: int, keys: Iterable[str]) -> dict[str, int]:
    """The rater's id for each key that was once a rater's."""
    query = sa.select(former_names.c.digest, raters.c.id).join(raters).where(raters.c.study_id == study_id)
    ids = {row.digest: row.id for row in connection.execute(query)}
    return {key: ids[digest] for key in keys if ids and (digest := _digest(study_id, key)) in ids}


def _digest(study_id: int, key: str) -> str:
    return hashlib.sha256(f"{study_id}:{key}".encode()).hexdigest()
