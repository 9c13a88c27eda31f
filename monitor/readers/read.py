"""The ways in: files, frames and records all go sheet -> layout -> cells -> reading."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from monitor.errors import UserError
from monitor.readers.assemble import assemble
from monitor.readers.cells import unfold
from monitor.readers.codebook import Codebook
from monitor.readers.formats import Source, load
from monitor.readers.options import ReadOptions
from monitor.readers.reading import Reading
from monitor.readers.records import from_frame, from_records
from monitor.readers.references import recognise_references
from monitor.readers.sheet import Sheet, counted, listed
from monitor.readers.tabs import cells_of_file, main_sheet
from monitor.readers.tools import label_studio, raterwatch, settled, with_tool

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
    loaded = [
        [with_tool(sheet, options, codebook) for sheet in sheets]
        for source in sources
        for _, sheets in groupby(load(source, options), lambda sheet: sheet.file)
    ]
    loaded = settled(loaded, options, codebook)
    options = raterwatch.options_for([sheet for sheets in loaded for sheet in sheets], options)
    files = [cells_of_file(sheets, options, codebook, alone=len(loaded) == 1) for sheets in loaded]
    reading = assemble(files, options, codebook, rated=True)
    if not len(reading.ratings):
        left_out = counted(reading.left_out)
        why = "It has no rows below the header."
        if left_out:
            why = f"Left out: {left_out}. If it has been filled in, check --value and --missing."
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
    config: str | None = None,
) -> Reading:
    """`config` is the project's labelling configuration, where it is known."""
    sheet = label_studio.from_tasks(name, tasks, range(1, len(tasks) + 1), options, config)
    return _read_sheet(sheet, options, codebook)


def read_references(source: Source, options: ReadOptions = _NO_OPTIONS, codebook: Codebook = _NO_CODEBOOK) -> Reading:
    """A file of items with reference values or texts, and no raters."""
    sheet = main_sheet(load(source, options))
    cells = unfold(replace(sheet, blanks_are_missing=True), recognise_references(sheet, options, codebook), options)
    return replace(assemble([[cells]], replace(options, blank_means=None), codebook, rated=False), options=options)


def preview(source: Source, options: ReadOptions = _NO_OPTIONS) -> Preview:
    """The columns that options can name, and the first rows, whether or not they can be read as ratings."""
    sheets = load(source, replace(options, sheet=()), lenient=True)
    tabs = [sheet.tab for sheet in sheets if sheet.tab]
    sheet = main_sheet([sheet for sheet in sheets if sheet.tab in options.sheet] or sheets)
    sheet = with_tool(sheet, options, _NO_CODEBOOK)
    columns = [column[:PREVIEW_ROWS].to_pylist() for column in sheet.cells.values()]
    return Preview(sheet.names, [list(row) for row in zip(*columns, strict=True)], tabs)


def _read_sheet(sheet: Sheet, options: ReadOptions, codebook: Codebook) -> Reading:
    [[sheet]] = settled([[with_tool(sheet, options, codebook)]], options, codebook)
    options = raterwatch.options_for([sheet], options)
    return assemble([cells_of_file([sheet], options, codebook, alone=True)], options, codebook, rated=True)
