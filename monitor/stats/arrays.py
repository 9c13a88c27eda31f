"""Grouping and ranges over large arrays, in linear time wherever the keys allow."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from monitor.stats.ratings import Floats, Ints, Mask


def divide(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """NaN, which stands for undefined, where the divisor is 0."""
    quotient: Floats = np.divide(top, np.where(np.equal(bottom, 0), np.nan, bottom))
    return quotient


def add_up(index: Ints, amount: Floats | Mask | None, length: int = 0) -> Floats:
    """The total amount at each index."""
    return np.asarray(np.bincount(index, amount, length), dtype=np.float64)


def running_total(amount: Floats) -> Floats:
    """The total before each element, and at the end."""
    return np.concatenate(([0.0], np.cumsum(amount)))


def order_by(key: Ints) -> Ints:
    """A stable argsort of non-negative keys. Sorting key and position as one number is several times faster."""
    shift = len(key).bit_length()
    if int(key.max(initial=0)).bit_length() + shift > 63:
        return np.argsort(key, kind="stable")
    packed = key << shift
    packed |= np.arange(len(key))
    packed.sort()
    packed &= (1 << shift) - 1
    return packed


def changes(key: Ints) -> Mask:
    """True where a run of equal keys begins."""
    begins = np.ones(len(key), dtype=np.bool_)
    np.not_equal(key[1:], key[:-1], out=begins[1:])
    return begins


def run_bounds(key: Ints) -> Ints:
    """Run `i` of equal keys is `bounds[i]:bounds[i + 1]`."""
    return np.append(np.flatnonzero(changes(key)), len(key))


def distinct(key: Ints) -> tuple[Ints, Ints]:
    """The sorted distinct non-negative keys, and each key's position among them."""
    span = int(key.max(initial=0)) + 1
    if span <= 4 * len(key):
        present = np.zeros(span, dtype=np.bool_)
        present[key] = True
        keys = np.flatnonzero(present)
        return keys, key if len(keys) == span else (np.cumsum(present) - 1)[key]
    order = order_by(key)
    ordered = key[order]
    begins = changes(ordered)
    position = np.empty_like(order)
    position[order] = np.cumsum(begins) - 1
    return ordered[begins], position


def one_of_each(position: Ints, count: int) -> Ints:
    """For each of `count` positions, the index of an element that has it."""
    example = np.empty(count, dtype=np.int64)
    example[position] = np.arange(len(position))
    return example


def expand(start: Ints, length: Ints) -> tuple[Ints, Ints]:
    """Every member of the ranges `start:start + length`: which range it is in, and the member."""
    owner = np.repeat(np.arange(len(start)), length)
    return owner, np.arange(len(owner)) + (start - (np.cumsum(length) - length))[owner]


def batches(cost: Ints, budget: int) -> Iterator[slice]:
    """Consecutive slices that each cost at most the budget, or hold one element. An empty input gives one."""
    spent = np.concatenate(([0], np.cumsum(cost)))
    start = 0
    while True:
        stop = max(int(np.searchsorted(spent, spent[start] + budget, "right")) - 1, start + 1)
        yield slice(start, stop)
        if stop >= len(cost):
            return
        start = stop
