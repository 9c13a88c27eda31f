"""Items as the columns of a table that people will read."""

import numpy as np
import pandas as pd
import pyarrow as pa

from monitor.readers.roles import GROUP_PREFIX
from monitor.services.access import Study
from monitor.services.grouping import number_groups, positions_in
from monitor.stats.ratings import Ints
from monitor.store import items


def item_table(study: Study, item_ids: Ints, *details: str) -> pd.DataFrame:
    """A row for each id: `item`, and those of `details` that any of these items has. Each group gets a column."""
    names = ("key", *details)
    with study.reading() as connection:
        found = items.columns(connection, study.id, np.unique(item_ids).tolist(), names)
    at = positions_in(item_ids, found["id"])
    columns = {"item" if name == "key" else name: pa.array(found[name], pa.string()) for name in names}
    if "groups" in columns:
        for name, (groups, of_item) in number_groups(columns.pop("groups")).items():
            columns[GROUP_PREFIX + name] = pa.array(groups).take(pa.array(of_item, mask=of_item < 0))
    rows = pa.array(at, mask=at < 0)
    kept = {name: column for name, column in columns.items() if name == "item" or column.null_count < len(column)}
    return pd.DataFrame({name: _shared(column, rows) for name, column in kept.items()})


def _shared(column: pa.Array, rows: pa.Array) -> "pd.Series[str]":
    """Categorical, so that a long text is held once however many rows show it."""
    series: pd.Series[str] = column.dictionary_encode().take(rows).to_pandas()
    return series
