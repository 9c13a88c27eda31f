"""Numbering and grouping of integer columns, in time linear or n log n."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from monitor.arrow import filled, to_arrow
from monitor.stats.ratings import Ints


def first_seen(keys: NDArray[np.integer]) -> tuple[Ints, Ints]:
    """Each key's number in order of first appearance, and the distinct keys in that order."""
    encoded = to_arrow(keys).dictionary_encode()
    return filled(encoded.indices), filled(encoded.dictionary)


def first_alike(*columns: NDArray[np.generic]) -> Ints:
    """For each row, the position of the first row that equals it in every column."""
    order = np.lexsort(columns[::-1])
    starts = np.zeros(len(order), dtype=bool)
    starts[:1] = True
    for column in columns:
        ordered = column[order]
        starts[1:] |= ordered[1:] != ordered[:-1]
    first = np.empty(len(order), dtype=np.int64)
    first[order] = order[starts][np.cumsum(starts) - 1]
    return first


def positions_in(keys: NDArray[np.integer], known: NDArray[np.integer]) -> Ints:
    """Where each key stands in `known`, or -1."""
    return filled(pc.index_in(to_arrow(keys.astype(np.int64)), value_set=to_arrow(known.astype(np.int64))))


def number_clusters(names: pa.Array) -> Ints | None:
    """Each item's cluster, an item without one being its own; None where no item has one."""
    if names.null_count == len(names):
        return None
    codes = filled(names.dictionary_encode().indices)
    return first_seen(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]
