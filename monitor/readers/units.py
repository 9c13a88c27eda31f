"""Measurements that are written with their unit: 45%, 3.2 mm or 1:05."""

import re

from monitor.arrow import matches
from monitor.errors import UserError
from monitor.readers.coding import MOST_NOMINAL_NUMBERS
from monitor.readers.column import Column
from monitor.readers.places import Places

_AMOUNT = r"[+-]?[0-9]+(?:[.,][0-9]+)?"
_DURATION = r"[0-9]+(:[0-5][0-9]){1,2}(\.[0-9]+)?"


def refuse_units(name: str, column: Column, places: Places) -> None:
    """As categories they would hardly ever agree. The unit is not dropped, since the next file may have another."""
    if len(column.texts) <= MOST_NOMINAL_NUMBERS:
        return
    first = column.texts[0].as_py()
    unit = re.fullmatch(rf"{_AMOUNT}\s?(%|°|°?[^\W\d_]{{1,7}})", first)
    pattern = rf"{_AMOUNT}\pZ?{unit[1]}" if unit else _DURATION
    if (unit or re.fullmatch(_DURATION, first)) and matches(column.texts, pattern).all():
        raise UserError(
            f"{places.files()}: {name!r} holds amounts such as {first!r}. If they are measurements, write them as "
            "plain numbers in one unit; if they are codes, use --level nominal."
        )
