"""Storing a reading as one import: all of it or none, and nothing twice."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from sqlalchemy import Connection

from monitor.arrow import filled, to_arrow, to_numpy, whole
from monitor.readers.coding import encode, match_key
from monitor.readers.reading import Reading
from monitor.services.access import Actor, Study, now
from monitor.services.declared import to_keep
from monitor.services.grouping import combined, first_alike
from monitor.services.importing import marks
from monitor.services.importing.mapping import remember
from monitor.services.importing.names import Names
from monitor.services.importing.rules import STORED_AS, Contest, Outcome, classify
from monitor.services.ledger import Variable
from monitor.services.studies import ensure_study
from monitor.stats.arrays import occurs_again
from monitor.stats.ratings import Floats, Ints, Mask
from monitor.store import bulk, items, ratings, records, studies
from monitor.store.columns import NO_ROUND, NO_TIME, Kind
from monitor.store.database import Database
from monitor.store.schema import ratings as tables

KEY = ("variable_id", "item_id", "rater_id")
EXAMPLES = 10
ALWAYS_COUNTED = ("new", "duplicate", "repeated", "revised", "missing")


@dataclass(frozen=True)
class ImportPlan:
    """How a reading is to be stored."""

    source: str  # what the history calls it: file names, "API"
    kind: Kind = Kind.RATING  # CORRECTION accepts changed values as entry errors; RECODE stores recodes
    calibration_set: str | None = None
    calibration_round: str | None = None  # for rows without a round of their own
    is_file: bool = False  # remember how it was read, and report rows that an earlier copy had
    is_whole: bool = False  # all that its source holds, as a file is: report rows that it had before
    dry_run: bool = False
    on_progress: Callable[[int], None] = lambda rows: None


@dataclass(frozen=True)
class ImportSummary:
    import_id: int | None  # None for a dry run, and where nothing was new
    counts: Mapping[str, int]  # rows by outcome: new, duplicate, repeated, revised, missing...
    variables: list[str] = field(default_factory=list)
    new_raters: list[str] = field(default_factory=list)
    new_items: int = 0
    changed_items: int = 0  # whose text, link, cluster or groups changed
    references: int = 0  # new or changed
    vanished: int = 0  # ratings that an earlier file of this name had and this one lacks; they are kept
    vanished_items: list[str] = field(default_factory=list)  # the first few

    def tally(self) -> str:
        return ", ".join(f"{n:,} {name}" for name, n in self.counts.items() if n or name in ALWAYS_COUNTED)

    def sentences(self) -> list[str]:
        said = [f"Ratings: {self.tally()}."]
        if self.new_items:
            said.append(f"New items: {self.new_items:,}.")
        if self.new_raters:
            more = f" and {len(self.new_raters) - EXAMPLES:,} more" if len(self.new_raters) > EXAMPLES else ""
            said.append(f"New raters: {', '.join(self.new_raters[:EXAMPLES])}{more}.")
        if self.references:
            said.append(f"Reference values, new or changed: {self.references:,}.")
        if self.changed_items:
            said.append(f"Items whose text, link, cluster or groups changed: {self.changed_items:,}.")
        if self.counts.get("revised"):
            said.append(
                "For a revised rating, agreement keeps the first value and the final data set takes the latest. "
                "If these were entry errors, accept them on the Import page, or import again with --corrections."
            )
        if self.vanished:
            said.append(
                f"Ratings that an earlier copy of this file had and this one lacks: {self.vanished:,} "
                f"(items {', '.join(self.vanished_items)}). They are kept."
            )
        return said


def ingest(study: Study, reading: Reading, plan: ImportPlan) -> ImportSummary:
    with study.writing() as connection:
        return _finish(connection, store_reading(connection, study, reading, plan), plan)


def ingest_creating(database: Database, actor: Actor, name: str, reading: Reading, plan: ImportPlan) -> ImportSummary:
    """As `ingest`, into a study that is created with its first successful import."""
    with database.writing() as connection:
        study = ensure_study(connection, database, actor, name)
        return _finish(connection, store_reading(connection, study, reading, plan), plan)


def store_reading(connection: Connection, study: Study, reading: Reading, plan: ImportPlan) -> ImportSummary:
    """The import itself, inside the caller's `study.writing()`."""
    import_id = begin_import(connection, study, plan.source)
    names = Names(connection, study, import_id)
    variables = names.variables(reading)
    item_ids, had = names.items(reading.items)
    rows = _with_ids(reading, plan, names, variables, item_ids)
    names.adopt_standings(reading.ratings)
    earlier = ratings.of_items(connection, item_ids[had].tolist())
    marks.require_rated(reading.ratings, rows, earlier)
    outcome, rows = _classified(rows, earlier, variables, names.merged)

    counts = {each.name.lower(): int((outcome == each).sum()) for each in Outcome}
    for reason, count in ({"missing": 0} | dict(reading.left_out)).items():
        counts[reason] = counts.get(reason, 0) + count
    is_copy = (plan.is_file or plan.is_whole) and counts["duplicate"] + counts["revised"]
    vanished = _vanished(connection, study, plan, rows) if is_copy else item_ids[:0]
    plan.on_progress(int((outcome == Outcome.DUPLICATE).sum()))
    fresh = rows.filter(to_arrow(outcome != Outcome.DUPLICATE)) if counts["duplicate"] else rows
    stored = add_ratings(connection, import_id, fresh, plan.on_progress)

    summary = ImportSummary(
        import_id,
        counts,
        variables=[variable.name for variable in variables.values()],
        new_raters=names.new_raters,
        new_items=names.new_items,
        changed_items=names.changed_items,
        references=_add_references(connection, study, import_id, reading, variables, item_ids),
        vanished=len(vanished),
        vanished_items=[row.key for row in items.by_ids(connection, study.id, vanished[:EXAMPLES].tolist()).values()],
    )
    if not (stored or summary.references or summary.changed_items or names.before):
        records.remove(connection, tables.imports, id=import_id)
        return replace(summary, import_id=None)
    is_usual = plan.kind != Kind.RECODE and not plan.calibration_set and not reading.is_own_export
    if plan.is_file and is_usual and len(reading.ratings):
        names.before["read_options"] = remember(connection, study, reading.options)
    end_import(connection, study, summary, stored, names.before)
    return summary


def begin_import(connection: Connection, study: Study, source: str) -> int:
    values = {"source": source, "author": study.actor.name, "imported_at": now(), "stored": 0, "summary": {}}
    return records.add(connection, tables.imports, study_id=study.id, **values, **to_keep(connection, study))


def add_ratings(
    connection: Connection, import_id: int, rows: pa.Table, on_progress: Callable[[int], None] = lambda rows: None
) -> int:
    """Store rows that are shaped as `ratings.of_items` gives them."""
    columns: dict[str, Any] = {name: rows[name] for name in (*KEY, "source_id", "kind")}
    for name in ("variable_id", "rater_id", "kind"):
        if len(alike := pc.unique(rows[name])) == 1:
            columns[name] = alike[0].as_py()  # written once in the statement, not bound for each row
    for name, absent in (("rated_at", NO_TIME), ("round_id", NO_ROUND)):
        columns[name] = to_arrow(numbers := to_numpy(rows[name]), numbers != absent)
    columns |= {"value": rows["value"], "position": np.arange(len(rows)), "import_id": import_id}
    bulk.insert(connection, tables.ratings, columns, on_progress)
    return len(rows)


def end_import(connection: Connection, study: Study, summary: ImportSummary, stored: int, before: object) -> None:
    assert summary.import_id is not None
    records.change(connection, tables.imports, summary.import_id, stored=stored, summary=asdict(summary), before=before)
    studies.mark_changed(connection, study.id, only_added=True)
    study.record(connection, "imported", f"import {summary.import_id}: {stored:,} ratings")


def _finish(connection: Connection, summary: ImportSummary, plan: ImportPlan) -> ImportSummary:
    if not plan.dry_run:
        return summary
    connection.rollback()
    return replace(summary, import_id=None)


def _with_ids(
    reading: Reading, plan: ImportPlan, names: Names, variables: Mapping[str, Variable], item_ids: Ints
) -> pa.Table:
    given = {name: whole(reading.ratings[name]) for name in reading.ratings.column_names}
    variable_ids = np.array([variables[name].id for name in given["variable"].dictionary.to_pylist()], dtype=np.int64)
    item_id = item_ids[to_numpy(given["item"].indices)]
    if plan.calibration_round:
        given["round"] = given["round"].cast(pa.string()).fill_null(plan.calibration_round).dictionary_encode()
    numbers = {
        "variable_id": variable_ids[to_numpy(given["variable"].indices)].astype(np.int32),
        "item_id": item_id.astype(np.int32),
        "rater_id": names.raters(given["rater"].dictionary.to_pylist()).astype(np.int32)[
            to_numpy(given["rater"].indices)
        ],
        "rated_at": filled(given["time"], NO_TIME),
        "round_id": names.rounds_of(reading.ratings, given["round"], item_id, plan.calibration_set, item_ids),
        "kind": marks.kinds(reading.ratings, plan.kind),
    }
    texts = {name: given[name] for name in ("value", "source_id")}
    return pa.table({name: to_arrow(column) for name, column in numbers.items()} | texts)


def _classified(
    rows: pa.Table, stored: pa.Table, variables: Mapping[str, Variable], merged: Mapping[int, int]
) -> tuple[NDArray[np.int8], pa.Table]:
    """Each row's outcome, and the rows with the kind and time to store."""
    relevant = np.isin(to_numpy(stored["variable_id"]), [variable.id for variable in variables.values()])
    stored = stored.filter(to_arrow(relevant))
    both = pa.concat_tables([stored.select(rows.column_names).cast(rows.schema), rows])
    rater = to_numpy(both["rater_id"])
    for misspelt, meant in merged.items():
        rater = np.where(rater == misspelt, meant, rater)
    who = combined(to_numpy(both["item_id"]), to_numpy(both["variable_id"]), rater)
    places = np.flatnonzero(occurs_again(who))
    contested = both.take(to_arrow(places))
    contest = Contest(
        who=who[places],
        value=_values(contested, variables),
        time=to_numpy(contested["rated_at"]),
        round=to_numpy(contested["round_id"]),
        source=filled(whole(contested["source_id"]).dictionary_encode().indices),
        kind=to_numpy(contested["kind"]),
    )
    outcome = np.where(to_numpy(rows["kind"]) == Kind.RECODE, np.int8(Outcome.RECODED), np.int8(Outcome.NEW))
    time = to_numpy(rows["rated_at"]).copy()
    incoming = places[places >= len(stored)] - len(stored)
    outcome[incoming], time[incoming] = classify(contest, len(places) - len(incoming))
    rows = rows.drop_columns(["rated_at", "kind"]).append_column("rated_at", to_arrow(time))
    return outcome, rows.append_column("kind", to_arrow(STORED_AS[outcome]))


def _values(rows: pa.Table, variables: Mapping[str, Variable]) -> Floats:
    """Numbers that are equal just where two spellings of one variable mean the same."""
    values, variable_id = np.empty(len(rows)), to_numpy(rows["variable_id"])
    texts = whole(rows["value"].cast(pa.string()))
    for variable in variables.values():
        if len(own := np.flatnonzero(variable_id == variable.id)):
            distinct = texts.take(to_arrow(own)).dictionary_encode()
            values[own] = encode(distinct.dictionary, variable.entry)[1][to_numpy(distinct.indices)]
    return values


def _add_references(
    connection: Connection,
    study: Study,
    import_id: int,
    reading: Reading,
    variables: Mapping[str, Variable],
    item_ids: Ints,
) -> int:
    if not len(reading.references):
        return 0
    standing = items.references(connection, study.id)
    ids = item_ids[pc.index_in(reading.references["item"], value_set=reading.items["item"].combine_chunks()).to_numpy()]
    rows = [
        {"variable_id": variable_id, "item_id": item_id, "value": row["value"], "import_id": import_id}
        for row, item_id in zip(reading.references.to_pylist(), ids.tolist(), strict=True)
        if match_key(standing.get(variable_id := variables[row["variable"]].id, {}).get(item_id, ""))
        != match_key(row["value"])
    ]
    if rows:
        records.add_all(connection, tables.reference_values, rows)
        rated = ratings.of_items(connection, [row["item_id"] for row in rows])["import_id"].to_numpy()
        studies.mark_changed(connection, study.id, only_added=bool((rated == import_id).all()))
    return len(rows)


def _vanished(connection: Connection, study: Study, plan: ImportPlan, rows: pa.Table) -> Ints:
    """The item id of each rating that earlier files of this name brought and this one lacks."""
    earlier = ratings.of_source(connection, study.id, plan.source).select(KEY).cast(rows.select(KEY).schema)
    both = pa.concat_tables([rows.select(KEY), earlier])
    alike = first_alike(*map(to_numpy, both.columns))
    lacking: Mask = (alike == np.arange(len(both)))[len(rows) :]
    return filled(earlier["item_id"])[lacking]
