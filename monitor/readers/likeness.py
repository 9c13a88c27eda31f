"""What the values of some columns say about whether they are ratings of one thing."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from monitor.readers.coding import look_measured, match_key, numbers
from monitor.readers.column import Column
from monitor.readers.sheet import Sheet

_SAMPLE_ROWS = 2000


def alike(sheet: Sheet, columns: Sequence[str]) -> list[str]:
    """Those of the columns that draw on the same values as the others, as ratings on one scale do."""
    sample = {name: sheet[name].take(slice(_SAMPLE_ROWS)).compact() for name in columns}
    values = {name: set(map(match_key, column.distinct())) for name, column in sample.items()}
    users = Counter(value for used in values.values() for value in used)
    measured = [name for name, column in sample.items() if _is_measured(column)]
    return [
        name
        for name, used in values.items()
        if (used and 2 * sum(users[value] > 1 for value in used) >= len(used)) or (name in measured and measured[1:])
    ]


def follows_from_others(sheet: Sheet, name: str, raters: Sequence[str]) -> bool:
    """A mean, a majority or a consensus never departs from raters who agree, and lies between those who do not."""
    order = [name, *(other for other in raters if other != name)]
    cells = Column.concat([sheet[one].take(slice(_SAMPLE_ROWS)) for one in order]).fold(match_key)
    values = numbers(cells.map(lambda text: text.replace(",", ".")).texts)
    ranks = values if len(values) == len(cells.texts) and not np.isnan(values).any() else np.arange(len(cells.texts))
    table = cells.spread(ranks.astype(float), np.nan).reshape(len(order), -1)
    lowest, highest = np.fmin.reduce(table[1:]), np.fmax.reduce(table[1:])
    departs = (table[0] < lowest) | (table[0] > highest)
    return not (departs if ranks is values else departs & (lowest == highest)).any()


def _is_measured(column: Column) -> bool:
    values = numbers(column.map(lambda text: text.replace(",", ".")).texts)
    values = values[~np.isnan(values)]
    return 2 * len(values) > len(column.texts) and look_measured(values)
