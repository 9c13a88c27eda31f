"""The jobs of `agree`, `import` and `refresh` as a careful user would script them. peers.py times these.

python benchmarks/usual_tools.py agree FILE | store[-by-engine] FILE DATABASE | roll DATABASE

They do less than raterwatch: no intervals, no validation and no drift test. Each imports only what it needs.
"""

import json
import sqlite3
import sys
from contextlib import closing

import numpy as np
import pandas as pd

WINDOW, STEP = 100, 25
KEY = ["item", "rater", "value"]
UNIQUE = "CREATE UNIQUE INDEX once ON ratings (item, rater, time)"


def numbered(ratings):
    return pd.DataFrame({name: ratings[name].factorize()[0] for name in KEY})


def each_pair(codes):
    """The two raters, and their values side by side in the order of the ratings."""
    meetings = codes.merge(codes, on="item", suffixes=("", "_other")).query("rater < rater_other")
    for raters, shared in meetings.groupby(["rater", "rater_other"]):
        yield raters, shared[["value", "value_other"]].to_numpy().T


def agree(file):
    import krippendorff
    from sklearn.metrics import cohen_kappa_score

    codes = numbered(pd.read_csv(file, usecols=KEY, engine="pyarrow"))
    counts = np.zeros((codes["item"].max() + 1, codes["value"].max() + 1), dtype=int)
    np.add.at(counts, (codes["item"].to_numpy(), codes["value"].to_numpy()), 1)
    alpha = krippendorff.alpha(value_counts=counts, level_of_measurement="nominal")
    print(json.dumps({"alpha": alpha, "kappas": [cohen_kappa_score(*values) for _, values in each_pair(codes)]}))


def store(file, database):
    with closing(sqlite3.connect(database)) as connection:
        pd.read_csv(file, engine="pyarrow").to_sql("ratings", connection, index=False, chunksize=50_000)
        connection.execute(UNIQUE)


def store_by_engine(file, database):
    import sqlalchemy as sa

    with sa.create_engine(f"sqlite:///{database}").begin() as connection:
        pd.read_csv(file, engine="pyarrow").to_sql("ratings", connection, index=False, chunksize=50_000)
        connection.exec_driver_sql(UNIQUE)


def roll(database):
    import krippendorff
    from sklearn.metrics import cohen_kappa_score

    with closing(sqlite3.connect(database)) as connection:
        codes = numbered(pd.read_sql(f"SELECT {', '.join(KEY)} FROM ratings ORDER BY time", connection))
        one_hot, points = np.eye(codes["value"].max() + 1, dtype=int), []
        for (rater, other), values in each_pair(codes):
            for start in range(0, values.shape[1] - WINDOW + 1, STEP):
                window = values[:, start : start + WINDOW]
                alpha = krippendorff.alpha(value_counts=one_hot[window].sum(axis=0), level_of_measurement="nominal")
                points.append((rater, other, start, cohen_kappa_score(*window), alpha))
        pd.DataFrame(points, columns=["rater", "other", "start", "kappa", "alpha"]).to_sql("windows", connection)


if __name__ == "__main__":
    job, *paths = sys.argv[1:]
    {"agree": agree, "store": store, "store-by-engine": store_by_engine, "roll": roll}[job](*paths)
