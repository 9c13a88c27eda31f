"""Measurements that are written with their unit: 45%, 3.2 mm or 1:05."""

import re
from decimal import Decimal
from functools import reduce

from monitor.arrow import matches
from monitor.errors import UserError
from monitor.readers.coding import MOST_NOMINAL_NUMBERS
from monitor.readers.column import Column
from monitor.readers.places import Places

_AMOUNT = r"[+-]?[0-9]{1,15}(?:[.,][0-9]{1,15})?"
_DURATION = r"[0-9]{1,4}(:[0-5][0-9]){1,2}(\.[0-9]{1,6})?"


def ask_about_units(name: str, column: Column, places: Places) -> None:
    """Of a variable with no level. As categories, measurements would hardly ever agree."""
    if len(column.texts) > MOST_NOMINAL_NUMBERS and (_unit(column) or _are_durations(column)):
        raise UserError(
            f"{places.files()}: {name!r} holds amounts such as {column.texts[0].as_py()!r}. Use --level interval or "
            "ratio if they are measurements, or --level nominal if they are codes."
        )


def without_unit(column: Column) -> Column:
    """45% is 0.45, as in a workbook, and a duration is a count of its last part. Mixed units stay as they are."""
    if _are_durations(column):
        return column.map(lambda text: str(reduce(lambda high, low: high * 60 + low, map(Decimal, text.split(":")))))
    if not (unit := _unit(column)):
        return column
    amounts = column.map(lambda text: text.removesuffix(unit).strip())
    return amounts.map(lambda text: f"{Decimal(text.replace(',', '.')).scaleb(-2):f}") if unit == "%" else amounts


def _unit(column: Column) -> str | None:
    first = (
        re.fullmatch(rf"{_AMOUNT}\s?(%|°?[^\W\d_]{{1,7}}|°)", column.texts[0].as_py()) if len(column.texts) else None
    )
    return first[1] if first and matches(column.texts, rf"{_AMOUNT}\pZ?{first[1]}").all() else None


def _are_durations(column: Column) -> bool:
    return bool(matches(column.texts[:1], _DURATION).any() and matches(column.texts, _DURATION).all())
