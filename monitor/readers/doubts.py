"""Columns whose names suggest a role that their cells put in doubt. Each doubt is a question to the user."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from monitor.errors import UserError
from monitor.readers import names
from monitor.readers.codebook import Codebook
from monitor.readers.coding import match_key
from monitor.readers.column import Column, combine
from monitor.readers.likeness import SAMPLE_ROWS, agree_as_raters, alike, never_agree
from monitor.readers.options import ReadOptions
from monitor.readers.roles import free_columns
from monitor.readers.sheet import Sheet, listed
from monitor.readers.wide import Block

_ENOUGH_ROWS, _FEW_VALUES = 20, 20


def check_raters(sheet: Sheet, blocks: Sequence[Block], free: Sequence[str], codebook: Codebook) -> None:
    """Of raters who were recognised in the header. `free` are the columns that they were found among."""
    columns = [block.value for block in blocks if block.value and block.rater]
    if columns and (doubt := _doubt_about_raters(sheet, blocks, free, codebook)):
        raise UserError(
            f"{sheet.place}: it is not clear that {listed(columns)} are the raters' ratings, as {doubt}. "
            "Name the raters' columns with --rater-columns. If they are one rater's variables, name each with "
            "--value, and give --rater or --rater-from-file."
        )


def check_item(sheet: Sheet, options: ReadOptions) -> None:
    """`video` is not the item if raters have a row for each `segment` of it."""
    others = [name for name in (*free_columns(sheet, options), options.text) if name and not names.is_note(name)]
    others = [name for name in others if names.role_of(name) not in ("time", "source_id")]
    if not others or not options.item:
        return
    (item,) = _samples(sheet, options.item)
    rater, rest = _samples(sheet, [options.rater]), _samples(sheet, [options.variable, options.round])
    rows, ratings = int(item.filled.sum()), _count(item, *rater, *rest)
    if rows - ratings < max(4, rows / 5):
        return
    shared = 1 - _count(item, *rest) / ratings
    for name, column in zip(others, _samples(sheet, others), strict=True):
        apart = _count(item, column, *rater, *rest)
        # A row number or a duration tells rows apart too, but raters do not share it.
        if rows - apart <= (rows - ratings) / 10 and 1 - _count(item, column, *rest) / apart >= shared / 2:
            raise UserError(
                f"{sheet.place}: a rater has several rows for one {options.item[0]!r}, and {name!r} tells them apart. "
                "If both identify an item, name both with --item; if it is the round or the variable, use --round or "
                f"--variable; if these are repeated ratings, name {options.item[0]!r} alone with --item."
            )


def check_value(sheet: Sheet, options: ReadOptions) -> None:
    """A `category` on which nobody ever differs, beside a column on which they do, may be the item's own."""
    others = [name for name in free_columns(sheet, options) if not names.is_note(name) and not names.role_of(name)]
    if not others or not options.rater or options.variable or names.squeeze(options.value[0]) == "value":
        return
    item, value = _samples(sheet, [options.item[0], options.value[0]])
    if item.filled.sum() - _count(item) < _ENOUGH_ROWS or value.differs_within(item).any():
        return
    samples = zip(others, _samples(sheet, others), strict=True)
    if rated := [name for name, one in samples if _count(one) <= _FEW_VALUES and one.differs_within(item).any()]:
        raise UserError(
            f"{sheet.place}: raters never differ on {options.value[0]!r}, so it may describe the item, while they do "
            f"on {listed(rated)}. Name the ratings with --value."
        )


def _doubt_about_raters(sheet: Sheet, blocks: Sequence[Block], free: Sequence[str], codebook: Codebook) -> str | None:
    raters = list(dict.fromkeys(block.rater or "" for block in blocks))
    by_variable = defaultdict(list)
    for block in blocks:
        by_variable[match_key(block.variable)].append(block.value or "")
    columns = [name for its in by_variable.values() for name in its]
    if any(never_agree(sheet, its) for its in by_variable.values()):
        return "they never hold the same value in a row"
    unread = [name for name in free if name not in columns]
    people = [name for name in unread if names.may_be_rater(name) and not names.has_other_meaning(name)]
    if more := [name for name in people if name in alike(sheet, [name, *columns])]:
        return f"{listed(more)} could be a rater too"
    if all(map(names.is_surely_rater, raters)):
        return None
    if usual := list(filter(names.has_other_meaning, raters)):
        return f"{listed(usual)} may stand for something else"
    if any(name in sheet[name].distinct() for name in columns):
        return "their names are among their values, so the header may be missing"
    # A study that has these variables has had such a sheet before, and must not stop when agreement falls.
    if by_variable.keys() <= set(map(match_key, codebook)) or any(map(names.is_about_agreement, unread)):
        return None
    return None if any(agree_as_raters(sheet, its) for its in by_variable.values()) else "they agree little"


def _samples(sheet: Sheet, columns: Sequence[str | None]) -> list[Column]:
    return [sheet[name].take(slice(SAMPLE_ROWS)) for name in columns if name]


def _count(*columns: Column) -> int:
    """Of the different rows among those where the first column is filled."""
    return len(np.unique(combine(*columns)[columns[0].filled]))
