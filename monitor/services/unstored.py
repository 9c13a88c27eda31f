"""Ratings that are in no database: a reading as timelines."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from monitor.errors import UserError
from monitor.readers.arrays import to_numpy
from monitor.readers.codebook import Codebook
from monitor.readers.codebook_file import read_codebook
from monitor.readers.coding import rater_key
from monitor.readers.options import ReadOptions
from monitor.readers.read import Source, read_files
from monitor.readers.reading import Reading
from monitor.services.grouping import filled, first_seen, number_clusters, positions_in
from monitor.services.ledger import Ledger, Rater, Round, Rows, Variable
from monitor.services.timeline import Timeline, build_timeline
from monitor.store.columns import NO_TIME, Kind


def sources_of(paths: Sequence[Path]) -> list[Source]:
    return [Source(path.name if len({p.name for p in paths}) == len(paths) else str(path), path) for path in paths]


def codebook_at(path: Path | None) -> Codebook:
    return read_codebook(Source(path.name, path)) if path else {}


def read_paths(paths: Sequence[Path], options: ReadOptions, codebook_file: Path | None) -> Reading:
    return read_files(sources_of(paths), options, codebook_at(codebook_file))


def timelines_of(reading: Reading, master: str | None = None) -> list[Timeline]:
    ledger = _ledger(reading, master)
    return [build_timeline(ledger, variable) for variable in ledger.variables]


def _ledger(reading: Reading, master: str | None) -> Ledger:
    given = {name: reading.ratings[name].combine_chunks() for name in reading.ratings.column_names}
    names = {name: given[name].dictionary.to_pylist() for name in ("variable", "rater", "round")}
    if master and rater_key(master) not in map(rater_key, names["rater"]):
        raise UserError(f"The master {master!r} has no ratings. Raters: {', '.join(names['rater'][:20])}.")
    item, item_ids = first_seen(to_numpy(given["item"].indices))
    variable_id = to_numpy(given["variable"].indices)
    rated = {names["variable"][code]: code for code in first_seen(variable_id)[1].tolist()}
    clusters = number_clusters(reading.items["cluster"].combine_chunks())

    references: dict[int, dict[int, str]] = {}
    if len(reading.references):
        listed = filled(pc.index_in(reading.references["item"], value_set=given["item"].dictionary))
        for row, place in zip(reading.references.to_pylist(), positions_in(listed, item_ids).tolist(), strict=True):
            if place >= 0 and row["variable"] in rated:
                references.setdefault(rated[row["variable"]], {})[place] = row["value"]

    return Ledger(
        rows=Rows(
            variable_id=variable_id,
            item=item,
            rater=filled(given["rater"].indices),
            spelling=to_numpy(given["value"].indices),
            time=filled(given["time"], NO_TIME),
            round=filled(given["round"].indices),
            kind=np.where(to_numpy(given["conflict"]), np.int8(Kind.CONFLICT), np.int8(Kind.RATING)),
            import_id=np.zeros(len(item), dtype=np.int32),
        ),
        spellings=given["value"].dictionary,
        variables=tuple(
            Variable(rated[name], name, entry) for name, entry in reading.codebook.items() if name in rated
        ),
        raters=tuple(
            Rater(code, name, "master" if master and rater_key(name) == rater_key(master) else "coder")
            for code, name in enumerate(names["rater"])
        ),
        rounds=tuple(Round(code, name) for code, name in enumerate(names["round"])),
        item_ids=item_ids,
        clusters=None if clusters is None else clusters[item_ids],
        references=references,
    )
