"""Exports of annotation and survey tools, each turned into a sheet that says what its columns mean."""

from collections.abc import Sequence

from monitor.readers.codebook import Codebook
from monitor.readers.options import ReadOptions
from monitor.readers.records import Record, from_records
from monitor.readers.sheet import Sheet


def sheet_of_records(file: str, records: Sequence[Record], rows: Sequence[int], options: ReadOptions) -> Sheet:
    return from_records(file, records, rows)


def with_tool(sheet: Sheet, options: ReadOptions, codebook: Codebook) -> Sheet:
    return sheet
