"""Signs that a file does not mean to a study what it seems to. Each stops the import with a question."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from monitor.arrow import filled, strings, to_arrow, to_numpy, whole
from monitor.errors import Problem
from monitor.readers.key_checks import is_common, other_texts
from monitor.readers.limits import PROBLEMS_LISTED
from monitor.readers.reading import Reading
from monitor.services.grouping import matching_rows, positions_in
from monitor.services.importing.cells import changes_of
from monitor.services.importing.comparing import Classified, with_column
from monitor.services.importing.copies import Copies
from monitor.services.importing.plan import ImportPlan
from monitor.services.importing.questions import QuestionError
from monitor.services.importing.rules import MINUTE, Outcome
from monitor.services.importing.summary import EXAMPLES
from monitor.services.timeline import time_of
from monitor.stats.ratings import Floats, Mask
from monitor.store import items, ratings
from monitor.store.columns import NO_TIME, Kind

LETTERS_SHOWN = 80
SAME_VALUES = 0.9  # of moved ratings; the rest may have been revised meanwhile
ZONE_STEP, DAY = 15 * MINUTE, 24 * 60 * MINUTE
ROWS_COMPARED = 300
MOST_REVISED = 0.25  # a meeting changes fewer cells; another sheet differs in more, unless one answer is nearly all


def check_texts(plan: ImportPlan, keys: pa.Array, old: pa.Array, new: pa.Array, compared: int) -> None:
    """The texts that would change, of `compared` items that have one in both the study and the import."""
    other = np.flatnonzero(other_texts(old, new))
    if "edited-texts" in plan.confirmed or not is_common(len(other), compared):
        return
    shown = (column.take(to_arrow(other[:PROBLEMS_LISTED])).to_pylist() for column in (keys, old, new))
    raise QuestionError(
        f"{plan.source} gives {len(other):,} of the study's items another text, so it may number other items alike. "
        "Give each item an id of its own: add the column that tells them apart to --item, or name the text's column "
        "there.",
        "edited-texts",
        [
            Problem(f"item {_cut(key)} is {_cut(was)!r} in the study, but {_cut(now)!r} here")
            for key, was, now in zip(*shown, strict=True)
        ],
    )


def check_times(copies: Copies, reading: Reading, rows: pa.Table, found: Classified, stored: pa.Table) -> None:
    """Stored ratings whose times have moved would pass for repeats, and give a perfect intra-rater figure."""
    repeats = found.rows.filter(to_arrow(found.outcome == Outcome.REPEATED))
    compared = len(rows) - np.count_nonzero(found.outcome == Outcome.NEW)
    if "repeats" in copies.plan.confirmed or not is_common(len(repeats), int(compared)):
        return

    def timed(table: pa.Table) -> pa.Table:
        cells = copies.comparison.cells(table)
        return cells.append_column("round_id", table["round_id"]).append_column("rated_at", table["rated_at"])

    # A stored rating that this import has at its own time has not moved.
    gone = (matching_rows(timed(stored), timed(rows)) < 0) & (to_numpy(stored["rated_at"]) != NO_TIME)
    stored = stored.filter(to_arrow(gone & (to_numpy(stored["kind"]) != Kind.RECODE)))
    was_here = np.zeros(len(stored), dtype=bool)
    for file in (file for file in copies.files if file.copies):
        was_here |= matching_rows(timed(stored), timed(copies.saved.rows(file.copies[-1]))) >= 0
    by_cell = defaultdict(list)
    for at, cell in enumerate(matching_rows(timed(stored).drop_columns("rated_at"), timed(repeats)).tolist()):
        by_cell[cell].append(at)
    old, new = stored["rated_at"].to_pylist(), repeats["rated_at"].to_pylist()
    pairs = [
        (row, at)
        for row, cell in enumerate(matching_rows(timed(repeats).drop_columns("rated_at"), timed(repeats)).tolist())
        for at in by_cell[cell]
        if new[row] != NO_TIME and (was_here[at] or _is_misread(old[at], new[row]))
    ]
    value = copies.comparison.values(
        pa.concat_tables([stored.select(repeats.column_names).cast(repeats.schema), repeats])
    )
    moved = {row: at for row, at in pairs if value[at] == value[len(stored) + row]}
    if not is_common(len(moved), int(compared)) or len(moved) < SAME_VALUES * len(dict(pairs)):
        return

    earlier = np.unique(to_numpy(stored["import_id"])[list(moved.values())]).tolist()
    shown = list(moved)[:PROBLEMS_LISTED]
    places = reading.ratings.take(repeats["position"].take(to_arrow(np.array(shown)))).to_pylist()
    raise QuestionError(
        f"{copies.plan.source} has {len(moved):,} ratings that the study has with the same values at other times, as "
        "when a file is read with another --timezone or --date-order. They would count as repeats. If the stored "
        f"times are right, read the file as before, or leave its times out with --ignore. If they are wrong, first "
        f"undo {_imports(earlier)}.",
        "repeats",
        [
            Problem(
                f"{place['rater']} rated item {_cut(place['item'])} at {_when(new[row])}, and in the study at "
                f"{_when(old[moved[row]])}",
                place["file"],
                place["row"],
            )
            for row, place in zip(shown, places, strict=True)
        ],
    )


def check_numbered_rows(copies: Copies, reading: Reading, rows: pa.Table, found: Classified, is_new: Mask) -> None:
    """A sheet with no item column has its items named by file and row, which a new name or a moved row defeats."""
    plan = copies.plan
    if reading.recognised.item or reading.recognised.item_columns or not len(rows):
        return
    revised, compared = (
        np.count_nonzero(found.outcome == Outcome.REVISED),
        len(rows) - np.count_nonzero(found.outcome == Outcome.NEW),
    )
    if (
        "revisions" not in plan.confirmed
        and is_common(int(revised), int(compared))
        and revised > MOST_REVISED * compared
    ):
        raise QuestionError(
            f"{plan.source} has no item column, so its rows are matched by their numbers, and {revised:,} of the "
            f"{compared:,} ratings then differ from the study's. If it holds other items, give it another name. If "
            "its rows have moved, put them back in their order, with new rows at the end.",
            "revisions",
            [Problem(str(each)) for each in changes_of(copies.connection, copies.study, found, PROBLEMS_LISTED)],
        )
    if "new-items" in plan.confirmed:
        return
    sheets: dict[str, dict[str, int]] = defaultdict(dict)
    item_ids = np.zeros(len(is_new), np.int64)
    item_ids[to_numpy(whole(reading.ratings["item"]).indices)] = to_numpy(rows["item_id"])
    for key, item_id, new in zip(reading.items["item"].to_pylist(), item_ids.tolist(), is_new.tolist(), strict=True):
        sheet, _, number = key.rpartition(" ")
        if new and len(sheets[sheet]) < ROWS_COMPARED:
            sheets[sheet][number] = item_id
    for sheet, numbered in sheets.items():
        if earlier := _copied_sheet(copies, rows, numbered, sheet):
            raise QuestionError(
                f"{plan.source} has no item column, so its items are named by file and row. Its ratings are much like "
                f"those of the items {earlier + ' 2'!r} and on, which would be stored a second time. If it is a later "
                "copy, give it the earlier file's name: then only what is new or changed is stored.",
                "new-items",
                [],
            )


def _copied_sheet(copies: Copies, rows: pa.Table, numbered: dict[str, int], own: str) -> str | None:
    """The start of the names of stored items whose ratings these rows have, row for row."""
    connection, comparison = copies.connection, copies.comparison
    keys = items.keys_ending(connection, copies.study.id, [f" {number}" for number in list(numbered)[:EXAMPLES]])
    own_ids = np.array(list(numbered.values()))
    rows = rows.filter(to_arrow(np.isin(to_numpy(rows["item_id"]), own_ids)))
    for sheet in sorted({key.rpartition(" ")[0] for key in keys} - {own}):
        ids = filled(items.by_keys(connection, copies.study.id, strings(f"{sheet} {n}" for n in numbered))["id"])
        stored = ratings.of_items(connection, ids[ids > 0].tolist()).select(rows.column_names).cast(rows.schema)
        stored = with_column(stored, "item_id", own_ids[positions_in(to_numpy(stored["item_id"]), ids)])
        match = matching_rows(comparison.cells(rows), comparison.cells(stored))
        shared = rows.filter(to_arrow(match >= 0))
        values = comparison.values(pa.concat_tables([shared, stored.take(to_arrow(match[match >= 0]))]))
        if _beyond_chance(shared, *np.split(values, 2)):
            return sheet
    return None


def _beyond_chance(rows: pa.Table, one: Floats, other: Floats) -> bool:
    """Whether they are the same throughout, or have a kappa of 0.5 that is three standard errors from none."""
    if not is_common(len(rows), len(rows)):
        return False
    differing, by_chance = np.count_nonzero(one != other), 0.0
    for variable_id in np.unique(variable := to_numpy(rows["variable_id"])):
        own = variable == variable_id
        _, counts = np.unique(np.append(one[own], other[own]), return_counts=True)
        by_chance += own.sum() * (1 - ((counts / counts.sum()) ** 2).sum())
    item_count = len(np.unique(to_numpy(rows["item_id"])))
    return bool(differing == 0 or 1 - differing / by_chance >= max(0.5, 3 / np.sqrt(item_count)))


def _is_misread(old: int, new: int) -> bool:
    """Whether they differ as two zones do, as a time and its date do, or by an exchange of day and month."""
    apart = abs(new - old)
    if apart < DAY:
        return (apart + MINUTE) % ZONE_STEP < 2 * MINUTE or (old % ZONE_STEP == 0) != (new % ZONE_STEP == 0)
    one, other = time_of(old), time_of(new)
    return (one.year, one.month, one.day) == (other.year, other.day, other.month)


def _imports(ids: Sequence[int]) -> str:
    more = f" and {len(ids) - EXAMPLES:,} more" if len(ids) > EXAMPLES else ""
    return f"import{'s' * (len(ids) > 1)} {', '.join(map(str, ids[:EXAMPLES]))}{more}"


def _when(moment: int) -> str:
    return f"{time_of(moment):%Y-%m-%d %H:%M:%S} UTC"


def _cut(text: str) -> str:
    return text if len(text) <= LETTERS_SHOWN else f"{text[:LETTERS_SHOWN]}…"
