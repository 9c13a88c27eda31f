"""The same rater, item and variable again inside one file."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from monitor.errors import Problem, UserError
from monitor.readers.coding import label_list, list_text, natural_order
from monitor.readers.column import Column, combine
from monitor.readers.places import Places
from monitor.stats.arrays import occurs_again
from monitor.stats.ratings import Ints, Mask

COMMON_SHARE, COMMON_COUNT = 0.05, 4


@dataclass(frozen=True)
class Repeats:
    value: Column  # with the labels of a multi-label rating gathered in its first row
    duplicate: Mask
    gathered: Mask  # rows whose label went to an earlier row
    conflict: Mask
    problems: tuple[Problem, ...] = ()


def find_repeats(cells: Mapping[str, Column], times: Ints, places: Places, multilabel: Mask) -> Repeats:
    """`multilabel` is by variable. Rows that differ in time or round are true repeats, and are left alone."""
    value = cells["value"]
    duplicate, gathered, conflict = np.zeros((3, len(value)), np.bool_)
    key = combine(*(cells[role] for role in ("item", "rater", "variable", "round", "source") if role in cells))
    if "kind" in cells:  # a study has already settled what these rows are to each other
        key = np.where(cells["kind"].filled, key.min(initial=0) - 1 - np.arange(len(key)), key)
    rows = np.flatnonzero(occurs_again(key - key.min(initial=0)))
    if not len(rows):
        return Repeats(value, duplicate, gathered, conflict)

    first = rows[_first_alike(key[rows], times[rows])]
    duplicate[rows] = rows != rows[_first_alike(first, value.codes[rows].astype(np.int64))]
    differs = (rows != first) & ~duplicate[rows]
    is_label = differs & multilabel[cells["variable"].codes[rows]]
    # A row for each label is one way to write a set. Rows that already hold several are rival answers.
    if is_label.any():
        is_label &= ~np.isin(first, first[value.take(rows).where(lambda text: len(label_list(text) or ()) != 1)])
        value = _gather(value, rows[is_label], first[is_label])
    gathered[rows[is_label]] = True
    conflict[rows[differs & ~is_label]] = True

    earlier = np.zeros(len(value), np.int64)
    earlier[rows] = first

    def describe(at: int) -> str:
        return (
            f"{cells['rater'][at]} gave item {cells['item'][at]} {value[at]!r} for {cells['variable'][at]}, "
            f"but {value[earlier[at]]!r} in row {places.row[earlier[at]]}"
        )

    across = places.file.codes[rows] != places.file.codes[first]
    if conflict[rows[across]].any() and across.sum() >= max(COMMON_COUNT, COMMON_SHARE * len(value)):
        sheets = places.files(np.isin(np.arange(len(value)), [rows[across], first[across]]))
        raise UserError(
            f"{sheets} hold different ratings of the same items by the same raters. Choose the sheet to read with "
            "--sheet; if each is a variable or a round, give it a column 'variable' or 'round' that says which.",
            places.problems(conflict, describe),
        )
    source = cells["source"].codes
    conflicts, ratings = np.bincount(source, conflict), np.bincount(source)
    common = conflict & ((conflicts >= COMMON_COUNT) & (conflicts > COMMON_SHARE * ratings))[source]
    if common.any():
        raise UserError(
            f"{places.files(common)}: {common.sum():,} ratings differ from an earlier one of the same rater, item and "
            "variable. If more columns identify an item, repeat --item; if a column tells them apart, name it with "
            "--variable, --round or --time; if an item can have several labels, use --level multilabel.",
            places.problems(common, describe),
        )
    return Repeats(value, duplicate, gathered, conflict, tuple(places.problems(conflict, describe)))


def _first_alike(major: Ints, minor: Ints) -> Ints:
    """For each element, the position of the first with the same pair of keys."""
    order = np.lexsort((minor, major))
    starts = np.append(True, (major[order][1:] != major[order][:-1]) | (minor[order][1:] != minor[order][:-1]))
    first = np.empty(len(order), np.int64)
    first[order] = order[starts][np.cumsum(starts) - 1]
    return first


def _gather(value: Column, rows: Ints, into: Ints) -> Column:
    labels = [label_list(text) or [] for text in value.distinct()]
    sets: dict[int, set[int]] = {}
    for code, target in zip(value.codes[rows].tolist(), into.tolist(), strict=True):
        sets.setdefault(target, {int(value.codes[target])}).add(code)
    written = {
        codes: list_text(sorted((label for code in codes for label in labels[code]), key=natural_order))
        for codes in set(map(frozenset, sets.values()))
    }
    source = np.arange(len(value))
    source[list(sets)] = len(value) + np.arange(len(sets))
    return Column.concat([value, Column.of_texts(written[frozenset(codes)] for codes in sets.values())]).take(source)
