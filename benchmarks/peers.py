"""Whole commands beside pandas, scikit-learn and krippendorff, taking turns on one simulated study.

python -m benchmarks.peers [--ratings 1000000] [--turns 3]

It needs the `bench` extra. The other side is in usual_tools.py.
"""

import argparse
import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow.csv
from tabulate import tabulate

from benchmarks.shapes import BATCH, Shape, simulate

SMALL_STUDY = 10_000
OURS = [sys.executable, "-m", "monitor"]
THEIRS = [sys.executable, Path(__file__).with_name("usual_tools.py")]
JOBS = [  # our command, the job in usual_tools.py, and what that does
    ("agree FILE --json", "agree", "Alpha and each pair's kappa, with no intervals"),
    ("import FILE", "store-by-engine", "`to_sql` through SQLAlchemy and a unique index, with no validation"),
    ("import FILE", "store", "The same through `sqlite3`"),
    ("refresh --full", "roll", "A loop over each pair's windows, with no intervals or drift test"),
]


def write_files(folder, ratings):
    table = simulate(Shape(), ratings + BATCH, 0, np.random.default_rng(5))[0].drop_columns("variable")
    study, batch = table[:-BATCH], table[-BATCH:]
    for name, rows in {"large": study, "small": study[-SMALL_STUDY:], "batch": batch}.items():
        pyarrow.csv.write_csv(rows, folder / f"{name}.csv")


def run(*command):
    """Seconds, and what it printed."""
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start, done.stdout


def count(database, table):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def require_same_answers(ours, theirs):
    (variable,) = ours["variables"]
    kappas = sorted(pair["statistics"]["cohen_kappa"]["value"] for pair in variable["pairs"])
    np.testing.assert_allclose(variable["statistics"]["krippendorff_alpha"]["value"], theirs["alpha"])
    np.testing.assert_allclose(kappas, sorted(theirs["kappas"]))


def take_turn(files, folder):
    """Seconds by our command, by their job, and for a batch by the size of the study."""
    large, small, other = (folder / f"{name}.db" for name in ("large", "small", "other"))

    def load(name, database):
        return run(*OURS, "import", files / f"{name}.csv", "--study", "bench", "--db", database)[0]

    def refresh(database, *options):
        return run(*OURS, "refresh", *options, "--db", database)[0]

    file, seconds = files / "large.csv", {}
    seconds["agree FILE --json"], ours = run(*OURS, "agree", file, "--json")
    seconds["agree"], theirs = run(*THEIRS, "agree", file)
    require_same_answers(json.loads(ours), json.loads(theirs))
    seconds["import FILE"] = load("large", large)
    seconds["store-by-engine"], _ = run(*THEIRS, "store-by-engine", file, folder / "engine.db")
    seconds["store"], _ = run(*THEIRS, "store", file, other)
    seconds["refresh --full"] = refresh(large, "--full")
    seconds["roll"], _ = run(*THEIRS, "roll", other)
    if count(large, "ratings") != count(other, "ratings") or count(large, "window_points") < count(other, "windows"):
        sys.exit("raterwatch stored fewer ratings or windows than the usual tools.")
    load("small", small)
    refresh(small)
    return seconds | {database.stem: load("batch", database) + refresh(database) for database in (large, small)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--ratings", type=int, default=1_000_000)
    parser.add_argument("--turns", type=int, default=3, help="the median is shown")
    arguments = parser.parse_args()
    turns = []
    with tempfile.TemporaryDirectory() as files:
        write_files(Path(files), arguments.ratings)
        for _ in range(arguments.turns):
            with tempfile.TemporaryDirectory() as folder:
                turns.append(take_turn(Path(files), Path(folder)))
    seconds = {name: median(turn[name] for turn in turns) for name in turns[0]}
    large, small = seconds["large"], seconds["small"]
    rows = [
        [f"`{ours}`", seconds[ours], meaning, seconds[theirs], seconds[theirs] / seconds[ours]]
        for ours, theirs, meaning in JOBS
    ]
    headers = ("Command", "Seconds", "The usual tools", "Seconds", "Times as fast")
    print(tabulate(rows, headers, "github", floatfmt=("", ".2f", "", ".2f", ".1f")))
    print(
        f"\nImporting and refreshing {BATCH:,} more ratings takes {large:.1f} s in that study, and {small:.1f} s in "
        f"one of {SMALL_STUDY:,}: {large / small:.1f} times as long."
    )


if __name__ == "__main__":
    main()
