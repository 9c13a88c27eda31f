"""The ways in: files, frames and records all go sheet -> layout -> cells -> reading."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import PurePath
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from monitor.errors import UserError
from monitor.readers import names
from monitor.readers.assemble import assemble
from monitor.readers.cells import Cells, unfold
from monitor.readers.codebook import Codebook
from monitor.readers.formats import Source, load
from monitor.readers.layout import NoRatingsError, recognise, recognise_references
from monitor.readers.options import ReadOptions
from monitor.readers.reading import Reading
from monitor.readers.records import from_frame, from_records
from monitor.readers.sheet import Sheet, listed
from monitor.readers.tools import label_studio, with_tool

if TYPE_CHECKING:
    import pandas as pd

__all__ = [
    "Preview",
    "Source",
    "preview",
    "read_files",
    "read_frame",
    "read_label_studio",
    "read_records",
    "read_references",
]

PREVIEW_ROWS = 20
_NO_OPTIONS = ReadOptions()
_NO_CODEBOOK: Codebook = MappingProxyType({})


@dataclass(frozen=True)
class Preview:
    columns: list[str]
    rows: list[list[str]]
    sheets: list[str]  # empty unless the file is a workbook of several


def read_files(
    sources: Sequence[Source], options: ReadOptions = _NO_OPTIONS, codebook: Codebook = _NO_CODEBOOK
) -> Reading:
    if not sources:
        raise UserError("Give at least one file of ratings.")
    files = [
        _cells_of_file(list(sheets), options, codebook, alone=len(sources) == 1)
        for source in sources
        for _, sheets in groupby(load(source, options), lambda sheet: sheet.file)
    ]
    reading = assemble(files, options, codebook, rated=True)
    if not len(reading.ratings):
        left_out = ", ".join(f"{count:,} {reason}" for reason, count in reading.left_out.items())
        why = f"Left out: {left_out}. Check --value and --missing." if left_out else "It has no rows below the header."
        raise UserError(f"There are no ratings in {listed(source.name for source in sources)}. {why}")
    return reading


def read_frame(frame: "pd.DataFrame", options: ReadOptions = _NO_OPTIONS, codebook: Codebook = _NO_CODEBOOK) -> Reading:
    return _read_sheet(from_frame("DataFrame", frame), options, codebook)


def read_records(
    records: Sequence[Mapping[str, Any]],
    options: ReadOptions = _NO_OPTIONS,
    codebook: Codebook = _NO_CODEBOOK,
    *,
    name: str,
) -> Reading:
    """Problems carry the record's number, from 1, as their row. No records give a reading with no ratings."""
    return _read_sheet(from_records(name, records, range(1, len(records) + 1)), options, codebook)


def read_label_studio(
    tasks: Sequence[Mapping[str, Any]],
    options: ReadOptions = _NO_OPTIONS,
    codebook: Codebook = _NO_CODEBOOK,
    *,
    name: str,
) -> Reading:
    return _read_sheet(label_studio.from_tasks(name, tasks, range(1, len(tasks) + 1), options), options, codebook)


def read_references(source: Source, options: ReadOptions = _NO_OPTIONS, codebook: Codebook = _NO_CODEBOOK) -> Reading:
    """A file of items with reference values or texts, and no raters."""
    sheet = _main_sheet(load(source, options))
    cells = unfold(replace(sheet, blanks_are_missing=True), recognise_references(sheet, options, codebook), options)
    return replace(assemble([[cells]], replace(options, blank_means=None), codebook, rated=False), options=options)


def preview(source: Source, options: ReadOptions = _NO_OPTIONS) -> Preview:
    """The columns that options can name, and the first rows, whether or not they can be read as ratings."""
    sheets = load(source, replace(options, sheet=()), lenient=True)
    tabs = [sheet.tab for sheet in sheets if sheet.tab]
    sheet = _main_sheet([sheet for sheet in sheets if sheet.tab in options.sheet] or sheets)
    sheet = with_tool(sheet, options, _NO_CODEBOOK)
    columns = [column[:PREVIEW_ROWS].to_pylist() for column in sheet.cells.values()]
    return Preview(sheet.names, [list(row) for row in zip(*columns, strict=True)], tabs)


def _main_sheet(sheets: Sequence[Sheet]) -> Sheet:
    return max(sheets, key=lambda sheet: ("item" in map(names.role_of, sheet.names), len(sheet)))


def _read_sheet(sheet: Sheet, options: ReadOptions, codebook: Codebook) -> Reading:
    return assemble([_cells_of_file([sheet], options, codebook, alone=True)], options, codebook, rated=True)


def _cells(sheet: Sheet, options: ReadOptions, codebook: Codebook, rater: str | None) -> Cells:
    if not len(sheet) and sheet.blanks_are_missing:  # an export with no rows may lack its columns too
        blank = from_records(sheet.file, [dict.fromkeys(("item", "rater", "value"))], [1])
        sheet, options = replace(blank, left_out=sheet.left_out, notes=sheet.notes), _NO_OPTIONS
    return unfold(sheet, recognise(sheet, options, codebook, rater=rater), options)


def _cells_of_file(sheets: Sequence[Sheet], options: ReadOptions, codebook: Codebook, *, alone: bool) -> list[Cells]:
    """Reads each sheet that is a table of ratings. Notes and summaries are passed over, and named."""
    sheets = [with_tool(sheet, options, codebook) for sheet in sheets]
    by_tab = options.rater_from_sheet or ((alone or not options.rater_from_file) and _tabs_are_raters(sheets, options))
    parts, skipped, faults = [], [], {}
    for at, sheet in enumerate(sheets):
        if by_tab and not sheet.tab:
            raise UserError(f"{sheet.file} is not a workbook, so it has no sheets for --rater-from-sheet.")
        from_name = sheet.tab if by_tab else PurePath(sheet.file).stem if options.rater_from_file else None
        if sheet.tab and not options.sheet and sheets[1:] and names.is_summary(sheet.tab) and (by_tab or from_name):
            skipped.append(sheet)
            continue
        if from_name and not names.COMPUTED.isdisjoint(names.words(from_name)):
            raise UserError(f"{sheet.place} is worked out from the ratings and would inflate agreement. Leave it out.")
        try:
            parts.append(_cells(sheet, options, codebook, from_name))
        except UserError as error:
            faults[at] = error
            skipped.append(sheet)
    for at in sorted(faults, key=lambda at: (isinstance(faults[at], NoRatingsError), -len(sheets[at]))):
        if options.sheet or not parts or any(_same_table(sheets[at], part.sheet) for part in parts):
            raise faults[at]
    if not parts:
        raise UserError(f"The sheets of {sheets[0].file} are named like summaries. Choose the raters' with --sheet.")
    if skipped:
        note = f"Sheets not read, as they hold no rater's ratings: {listed(sheet.tab or '' for sheet in skipped)}."
        parts[0] = replace(parts[0], sheet=parts[0].sheet.noting(note))
    return parts


def _tabs_are_raters(sheets: Sequence[Sheet], options: ReadOptions) -> bool:
    tables = [
        sheet for sheet in sheets if sheet.tab and not names.is_summary(sheet.tab) and not names.is_note(sheet.tab)
    ]
    people = [sheet for sheet in tables if names.may_be_rater(sheet.tab or "")]
    has_raters = any(names.role_of(name) == "rater" or names.says_rater(name) for one in people for name in one.names)
    if options.rater or options.rater_columns or has_raters or len(people) < 2:
        return False
    return 2 * len(people) > sum(_same_table(sheet, people[0]) for sheet in tables)


def _same_table(one: Sheet, other: Sheet) -> bool:
    """Near enough in their columns that passing one over would lose ratings."""
    ours, theirs = set(map(names.squeeze, one.names)), set(map(names.squeeze, other.names))
    return len(ours) >= len(theirs) and 2 * len(ours & theirs) >= len(theirs)
