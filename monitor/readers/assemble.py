"""The cells of every sheet to one reading, by the data rules."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from monitor.arrow import end_to_end, to_arrow
from monitor.readers.cells import Cells
from monitor.readers.codebook import Codebook
from monitor.readers.coding import match_key, rater_key
from monitor.readers.column import Column, distinct_rows
from monitor.readers.keys import require_keys
from monitor.readers.notes import near_misses, sheet_notes
from monitor.readers.options import ReadOptions
from monitor.readers.places import Places
from monitor.readers.reading import ITEMS_SCHEMA, RATINGS_SCHEMA, REFERENCES_SCHEMA, Reading
from monitor.readers.repeats import find_repeats
from monitor.readers.times import NO_TIME
from monitor.readers.timing import rating_times
from monitor.readers.tools.raterwatch import MARKS
from monitor.readers.variables import clean_variables
from monitor.readers.wide import passed_over
from monitor.stats.ratings import Ints, Mask

Columns = Mapping[str, Column]


def assemble(files: Sequence[Sequence[Cells]], options: ReadOptions, codebook: Codebook, *, rated: bool) -> Reading:
    """`files` holds the sheets of each file. `rated` is false for a file of items and references alone."""
    parts = [part for sheets in files for part in sheets]
    cells, places = _joined(files)
    written = cells["value"] if rated else cells.get("reference", cells["value"])
    named = require_keys(written, cells, options, places, rated=rated)
    notes = sheet_notes(parts)
    times, date_order = rating_times(parts, notes)
    variables = clean_variables(cells, parts, options, codebook, places)
    cells, entries = cells | variables.columns, variables.entries

    left_out = sum((Counter(part.left_out) for part in parts), Counter[str]())
    has_value = cells["value"].filled & named
    if rated:
        left_out["missing"] = int(np.count_nonzero(~has_value))
    has_reference = cells["reference"].filled if "reference" in cells else np.zeros_like(has_value)
    cells["item"] = _only_items_with(has_value | has_reference | (not rated), cells["item"]).compact()
    items, references = _items(cells, places), _references(cells, has_reference, places)

    if not has_value.all():
        cells = {role: column.take(has_value) for role, column in cells.items()}
        times, places = times[has_value], places.take(has_value)
    cells["rater"] = cells["rater"].fold(rater_key)
    if "round" in cells:
        cells["round"] = cells["round"].fold(match_key)
    notes += variables.notes + near_misses(cells, entries)
    multilabel = np.array([entry.level == "multilabel" for entry in entries.values()], np.bool_)
    repeats = find_repeats(cells, times, places, multilabel)
    left_out["duplicate"] = int(np.count_nonzero(repeats.duplicate))
    kept = ~(repeats.duplicate | repeats.gathered)
    ratings = _ratings(cells | {"value": repeats.value}, times, repeats.conflict, places, kept)

    used = {*ratings["variable"].chunk(0).dictionary.to_pylist(), *references["variable"].unique().to_pylist()}
    options = replace(options, date_order=options.date_order or date_order)
    return Reading(
        ratings,
        items,
        references,
        {name: entry for name, entry in entries.items() if name in used},
        options,
        tuple(dict.fromkeys(notes)),
        +left_out,
        repeats.problems,
        replace(parts[0].layout.options, date_order=options.date_order),
        tuple(dict.fromkeys(name for part in parts for name in passed_over(part.sheet, part.layout.options)))
        if options.rater_columns
        else (),
    )


def _joined(files: Sequence[Sequence[Cells]]) -> tuple[dict[str, Column], Places]:
    parts = [part for sheets in files for part in sheets]
    roles = dict.fromkeys(role for part in parts for role in part.columns)
    cells = {
        role: Column.concat(
            [part.columns[role] if role in part.columns else Column.repeat("", len(part)) for part in parts]
        )
        for role in roles
    }
    cells["source"] = Column.concat([Column.repeat(str(at), sum(map(len, sheets))) for at, sheets in enumerate(files)])
    file = Column.concat([Column.repeat(part.sheet.place or "input", len(part)) for part in parts])
    return cells, Places(file, end_to_end([part.sheet.rows[part.at] for part in parts]))


def _only_items_with(rows: Mask, item: Column) -> Column:
    return item if rows.all() else item.blanked(item.spread(item.blanked(~rows).first_rows() == len(item), False))


def _items(cells: Columns, places: Places) -> pa.Table:
    item = cells["item"]
    for role, noun in (("cluster", "cluster"), ("groups", "group")):
        if role in cells:
            _require_one_per_item(noun, cells[role], item, places)
    details = [
        cells[role].first_within(item).to_strings() if role in cells else pa.nulls(len(item.texts), pa.string())
        for role in ITEMS_SCHEMA.names[1:]
    ]
    return pa.Table.from_arrays([item.texts, *details], schema=ITEMS_SCHEMA)


def _references(cells: Columns, has_reference: Mask, places: Places) -> pa.Table:
    rows = np.flatnonzero(has_reference & cells["item"].filled)
    variable, item = cells["variable"].take(rows), cells["item"].take(rows)
    value = cells.get("reference", cells["value"]).take(rows)
    first, same = distinct_rows(variable, item)
    places.take(rows).refuse(
        value.codes != value.codes[first][same],
        "another reference value than an earlier row of the same item",
        "Correct it, or name the right column with --reference.",
        lambda at: f"item {item[at]} has {value[at]!r}, but earlier {value[first[same[at]]]!r}",
    )
    columns = [column.take(np.sort(first)).to_strings() for column in (variable, item, value)]
    return pa.Table.from_arrays(columns, schema=REFERENCES_SCHEMA)


def _require_one_per_item(noun: str, column: Column, item: Column, places: Places) -> None:
    fault = f"another {noun} than an earlier row of the same item"
    remedy = f"An item has one {noun}. If that column is part of the item's key, name it with --item too."
    places.refuse(column.differs_within(item), fault, remedy, lambda at: f"item {item[at]} has {column[at]}")


def _ratings(cells: Columns, times: Ints, conflict: Mask, places: Places, kept: Mask) -> pa.Table:
    rows = slice(None) if kept.all() else kept
    blank = Column.repeat("", len(kept))
    times = times[rows]
    arrays = {
        role: cells.get(role, blank).take(rows).compact().to_arrow() for role in ("variable", "rater", "value", "round")
    }
    arrays |= {
        "item": cells["item"].take(rows).to_arrow(),
        "time": to_arrow(times, times != NO_TIME).cast(RATINGS_SCHEMA.field("time").type),
        "source_id": cells.get("source_id", blank).take(rows).to_strings(),
        "conflict": to_arrow(conflict[rows]),
        "file": places.file.take(rows).to_arrow(),
        "row": to_arrow(places.row[rows].astype(np.int32)),
    }
    ratings = pa.Table.from_arrays([arrays[name] for name in RATINGS_SCHEMA.names], schema=RATINGS_SCHEMA)
    for mark in filter(cells.__contains__, MARKS):
        ratings = ratings.append_column(mark, cells[mark].take(rows).compact().to_arrow())
    return ratings
