"""Whole commands on studies of different shapes: seconds and peak memory.

python benchmarks/shapes.py [--only crowd,ten-million] [--postgres URL] [--rounds 3]

With --postgres, each shape gets a database of its own on that server, which is dropped afterwards.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import uuid
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import sqlalchemy as sa
from tabulate import tabulate

BATCH = 1_000


@dataclass(frozen=True)
class Shape:
    ratings: int = 1_000_000
    raters: int = 20
    per_item: int = 2
    categories: int = 5  # 0: measurements
    variables: int = 1
    studies: int = 1
    calibration: bool = False


SHAPES = {
    "small": Shape(600, raters=3, per_item=3),
    "million": Shape(),
    "ten-million": Shape(10_000_000),
    "crowd": Shape(raters=5_000, per_item=5),
    "calibration": Shape(300_000, raters=300, per_item=300, calibration=True),
    "categories": Shape(categories=200),
    "variables": Shape(variables=100),
    "continuous": Shape(categories=0),
    "studies": Shape(5_000, raters=6, studies=200),
}


def simulate(shape, ratings, first_item, rng):
    items = max(ratings // (shape.per_item * shape.variables), 1)
    # Each item's raters are evenly spaced from a random start, so they differ without a shuffle for each item.
    stride = rng.integers(1, max(shape.raters // shape.per_item, 1) + 1, (items, 1))
    rater = (rng.integers(shape.raters, size=(items, 1)) + stride * np.arange(shape.per_item)) % shape.raters
    full = (items, shape.per_item, shape.variables)
    if shape.categories:
        truth = np.broadcast_to(rng.integers(shape.categories, size=(items, 1, shape.variables)), full)
        value = named("code", np.where(rng.random(full) < 0.1, rng.integers(shape.categories, size=full), truth))
    else:
        value = np.round(rng.normal(50, 10, (items, 1, shape.variables)) + rng.normal(0, 3, full), 3).ravel()
    item, turn, variable = np.indices(full).reshape(3, -1)
    columns = {
        "item": named("item", first_item + rng.permutation(items)[item]),
        "rater": named("rater", rater[item, turn]),
        "variable": named("variable", variable),
        "value": value,
        "time": np.datetime64("2025-01-06", "s") + ((first_item + item) * shape.per_item + turn) * 5,
    }
    if shape.calibration:
        columns |= {"round": named("round", (first_item + item) // 100), "reference": named("code", truth)}
    return pa.table(columns), first_item + items


def named(prefix, numbers):
    return pc.binary_join_element_wise(prefix, pa.array(numbers.ravel()).cast(pa.string()), "-")


def write_files(name, folder):
    shape, rng = SHAPES[name], np.random.default_rng(5)
    table, items = simulate(shape, shape.ratings, 0, rng)
    pyarrow.csv.write_csv(table, folder / "all.csv")
    pyarrow.csv.write_csv(simulate(shape, min(BATCH, shape.ratings // 10), items, rng)[0], folder / "batch.csv")


def import_other_studies(name, folder, location):
    import monitor

    frame = pyarrow.csv.read_csv(folder / "all.csv").to_pandas()
    for number in range(1, SHAPES[name].studies):
        monitor.ingest(frame, f"study {number}", db=location)


@contextmanager
def scratch_database(postgres, folder):
    if not postgres:
        yield str(folder / "bench.db")
        return
    url = sa.make_url(postgres).set(drivername="postgresql+psycopg")
    name = f"raterwatch_bench_{uuid.uuid4().hex}"
    with closing(sa.create_engine(url, isolation_level="AUTOCOMMIT").connect()) as server:
        server.exec_driver_sql(f"CREATE DATABASE {name}")
        try:
            yield url.set(database=name).render_as_string(hide_password=False)
        finally:
            server.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


def timed(location, *arguments):
    """Seconds, and peak memory in GB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "monitor", *map(str, arguments)],
        env=os.environ | {"RATERWATCH_DB": location},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    complaints = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments[0]} failed: {complaints.decode()}")
    return time.perf_counter() - start, usage.ru_maxrss / 1e6


def apart(function, *arguments):
    """In another process: a child's peak memory starts from its parent's."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(function, *arguments).result()


def measure(name, postgres):
    with tempfile.TemporaryDirectory() as path, scratch_database(postgres, folder := Path(path)) as location:
        apart(write_files, name, folder)
        if SHAPES[name].studies > 1:
            apart(import_other_studies, name, folder, location)
        into = ["--study", "bench", *(["--calibration-set", "core"] if SHAPES[name].calibration else [])]
        steps = [
            timed(location, "agree", folder / "all.csv", "--json"),
            timed(location, "import", folder / "all.csv", *into),
            timed(location, "refresh", "--full"),
            timed(location, "import", folder / "batch.csv", *into),
            timed(location, "refresh"),
        ]
    seconds, memory = zip(*steps, strict=True)
    return [*seconds[:3], sum(seconds[3:]), max(memory)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", default=",".join(SHAPES), help="shapes, comma-separated")
    parser.add_argument("--postgres", metavar="URL")
    parser.add_argument("--rounds", type=int, default=1, help="the shapes take turns, and the median is shown")
    arguments = parser.parse_args()
    names = arguments.only.split(",")
    rounds = [[measure(name, arguments.postgres) for name in names] for _ in range(arguments.rounds)]
    rows = [
        (name, SHAPES[name].ratings * SHAPES[name].studies, *figures)
        for name, figures in zip(names, np.median(rounds, axis=0).tolist(), strict=True)
    ]
    headers = ("shape", "ratings", "agree s", "import s", "full refresh s", "batch s", "peak GB")
    print(tabulate(rows, headers, "github", floatfmt=".2f", intfmt=","))


if __name__ == "__main__":
    main()
