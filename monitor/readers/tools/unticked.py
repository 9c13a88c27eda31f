"""Nothing ticked in a submitted answer: the empty set where several can be ticked, and otherwise no answer."""

from collections.abc import Mapping

import numpy as np

from monitor.readers.codebook import Codebook
from monitor.readers.column import Column
from monitor.readers.options import ReadOptions
from monitor.readers.sheet import listed

EMPTY_SET = "[]"


def with_empty_sets(cells: Mapping[str, Column], entries: Codebook, options: ReadOptions, notes: list[str]) -> Column:
    """The values, once all the files have settled which variables are multi-label."""
    value, variable = cells["value"], cells["variable"]
    if "unticked" not in cells or options.blank_means:
        return value
    empty = cells["unticked"].filled & variable.where(lambda name: entries[name].level == "multilabel")
    if not empty.any():
        return value
    notes.append(
        f"Submitted answers with nothing ticked in {listed(variable.take(empty).compact().distinct())}: "
        f"{empty.sum():,}. Each is the empty set. If those raters were not asked, use --blank-means missing."
    )
    return Column.concat([value, Column.repeat(EMPTY_SET, 1)]).take(np.where(empty, len(value), np.arange(len(value))))
