"""Items' names and details in bulk, and searching them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from monitor.store import bulk
from monitor.store.schema.studies import items


def fetch(connection: sa.Connection, study_id: int, ids: Sequence[int], names: Sequence[str]) -> NDArray[Any]:
    """Records of `id` and the named columns, in no order."""
    # `+ 0` keeps SQLite from scanning the study's index in place of looking up each id.
    query = sa.select(items.c.id, *(items.c[name] for name in names)).where(items.c.study_id + 0 == study_id)
    fields = [("id", np.int64), *((name, object) for name in names)]
    parts = [bulk.fetch(connection, query.where(items.c.id.in_(part)), fields) for part in bulk.chunks(ids)]
    return np.concatenate([np.empty(0, fields), *parts])


def containing(connection: sa.Connection, study_id: int, words: str) -> NDArray[np.int64]:
    """The ids of items whose name, text, cluster or groups contain these words."""
    searched = (items.c[name] for name in ("key", "text", "cluster", "groups"))
    holds = sa.or_(*(column.icontains(words.replace("\0", ""), autoescape=True) for column in searched))
    query = sa.select(items.c.id).where(items.c.study_id == study_id, holds)
    return np.asarray(bulk.fetch(connection, query, [("id", np.int64)])["id"])
