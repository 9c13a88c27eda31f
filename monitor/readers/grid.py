"""Rows of cells, as people lay them out, to a sheet: the header may stand below a title."""

from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest
from statistics import median_low

import pyarrow as pa

from monitor.readers import limits
from monitor.readers.arrays import strings
from monitor.readers.coding import rater_key
from monitor.readers.names import role_of, says_rater
from monitor.readers.options import ReadOptions
from monitor.readers.sheet import Sheet

HEAD_ROWS = 40
BATCH_CELLS = 200_000


def header_evidence(row: Sequence[str], options: ReadOptions) -> tuple[int, int]:
    """How many cells are columns that the options name, and how many roles the cells name by themselves."""
    named = (*options.item, *options.value, *options.rater_columns, options.rater, options.variable, options.time)
    cells = [cell.strip() for cell in row[: limits.COLUMNS] if 0 < len(cell) < 1000]
    given = set(map(rater_key, cells)) & {rater_key(name) for name in named if name}
    roles = {role_of(cell) or (says_rater(cell) and "rater") for cell in cells[:100] if not cell.endswith(":")}
    roles -= {None, False}
    return len(given), len(roles) if len(roles) > 1 else 0


def find_header(head: Sequence[Sequence[str]], options: ReadOptions) -> int:
    """The first row that best names the columns, or else the first that is as full as the rows of data."""
    filled = [sum(1 for cell in row if cell.strip()) for row in head]
    if not any(filled):
        return 0
    counts = [count for count in filled if count]
    usual = median_low(counts[len(counts) // 2 :])
    # A table's corner cell may be empty.
    full = [count >= min(2, usual) and count + (not row[0].strip()) >= usual for row, count in zip(head, filled)]  # noqa: B905
    first_full = full.index(True)
    evidence = [header_evidence(row, options) if count > 1 else (0, 0) for row, count in zip(head, filled, strict=True)]
    best = evidence.index(max(evidence))
    if any(evidence[best]):
        return best
    naming_items = (at for at in range(len(head)) if filled[at] >= max(2, usual) and role_of(head[at][0]) == "item")
    return next(naming_items, first_full) if role_of(head[first_full][0]) != "item" else first_full


def to_columns(place: str, rows: Iterable[Sequence[str]], width: int) -> list[pa.ChunkedArray]:
    """Short rows are padded and long ones cut. Works in batches, to keep few Python strings alive."""
    limits.check(place, width, limits.COLUMNS, "columns")
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    remaining, cells = iter(rows), 0
    while batch := list(islice(remaining, max(100, BATCH_CELLS // max(width, 1)))):
        cells += len(batch) * width
        limits.check(place, cells, limits.TABLE_CELLS, "cells or more")
        columns = list(islice(zip_longest(*batch, fillvalue=""), width))
        blank = strings([""] * len(batch))
        for at, chunk in enumerate(chunks):
            chunk.append(strings(columns[at]) if at < len(columns) else blank)
    return [pa.chunked_array(chunk, pa.string()) for chunk in chunks]


def below_header(place: str, header: Sequence[str], columns: Sequence[pa.ChunkedArray], header_at: int) -> Sheet:
    sheet = Sheet.of(place, [*header, *[""] * (len(columns) - len(header))], columns, header_at + 2)
    return sheet.noting(f"The header is on row {header_at + 1}.") if header_at else sheet
