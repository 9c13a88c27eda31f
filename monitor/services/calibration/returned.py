"""Reading rating sheets that come back filled in. They go to their round or are refused, never into production."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import pyarrow as pa

from monitor.errors import UserError
from monitor.readers.coding import match_key, rater_key
from monitor.readers.options import ReadOptions
from monitor.readers.read import Preview, Source, preview, read_files
from monitor.readers.reading import ITEMS_SCHEMA, REFERENCES_SCHEMA, Reading
from monitor.readers.sheet import listed
from monitor.readers.variables import BLANK_IS_MISSING
from monitor.services.access import Role, Study
from monitor.services.calibration.rounds import open_row
from monitor.services.calibration.scoring import asked_rater
from monitor.services.codebook import codebook_of
from monitor.services.ingest import ImportPlan, ImportSummary, ingest
from monitor.store import calibration, records
from monitor.store.schema.studies import rounds

MARK = "raterwatch calibration set"  # the header of the column that tells these sheets from any other file
RATINGS_TAB = "Ratings"
NO_LABEL = "[]"
LARGEST_WORKBOOK = 20_000_000


def upload_sheets(study: Study, sources: Sequence[Source]) -> list[ImportSummary]:
    """A lead may bring anyone's sheet, and a rater their own. None is stored unless all can be read."""
    readings = []
    for source in sources:
        if (reading := read_returned(study, [source])) is None:
            raise UserError(f"{source.name} is not a rating sheet of a round. Download the sheet, and fill that in.")
        readings.append((reading, ImportPlan(source.name)))
    return [ingest(study.unrestricted(), reading, plan) for reading, plan in readings]


def read_returned(study: Study | None, sources: Sequence[Source]) -> Reading | None:
    """None where these are other files. A sheet brings ratings alone, whatever columns were added to it."""
    sheets = [(source, seen) for source in sources if (seen := _as_sheet(source))]
    if not sheets:
        return None
    name, seen = sheets[0][0].name, sheets[0][1]
    if study is None:
        raise UserError(f"{name} is a rating sheet of a calibration round. Import it into the study that it came from.")
    if len(sheets) < len(sources):
        raise UserError(f"{name} is a rating sheet of a calibration round. Import such sheets apart from other files.")
    codebook = codebook_of(study)
    variables = [column for column in seen.columns if rater_key(column) in map(rater_key, codebook)]
    if not variables:
        raise UserError(f"{name} is a rating sheet with none of this study's variables. Check the study's name.")
    needed = {"item", "rater", "round", *variables}
    options = ReadOptions(
        item=("item",),
        value=tuple(variables),
        rater="rater",
        round="round",
        sheet=(RATINGS_TAB,) if all(RATINGS_TAB in each.sheets for _, each in sheets) else (),
        ignore=tuple({column for _, each in sheets for column in each.columns} - needed),
        blank_means=BLANK_IS_MISSING,
    )
    reading = read_files(sources, options, codebook)
    rated = pa.Table.from_pylist([{"item": key} for key in reading.items["item"].to_pylist()], ITEMS_SCHEMA)
    understood = tuple(_checked_rounds(study, reading))
    return replace(
        reading, items=rated, references=REFERENCES_SCHEMA.empty_table(), options=ReadOptions(), understood=understood
    )


def _as_sheet(source: Source) -> Preview | None:
    """Looks inside only where that is cheap, since every import passes here."""
    content = source.content
    if not isinstance(content, bytes) and not content.is_file():
        return None  # a pipe can be read only once
    if PurePath(source.name).suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods", ".zip"):
        if (len(content) if isinstance(content, bytes) else content.stat().st_size) > LARGEST_WORKBOOK:
            return None
    elif MARK.encode() not in _head(source).replace(b"\0", b""):
        return None
    try:
        seen = preview(source)
    except UserError:  # the ordinary reading, with the user's options, will say what is wrong
        return None
    return seen if MARK in seen.columns else None


def _head(source: Source, size: int = 65_536) -> bytes:
    if isinstance(source.content, bytes):
        return source.content[:size]
    with source.content.open("rb") as stream:
        return stream.read(size)


def _checked_rounds(study: Study, reading: Reading) -> list[str]:
    """Refuses what would not land in an open round. Says whose sheets these are."""
    columns = (reading.ratings[name].to_pylist() for name in ("file", "round", "rater", "item"))
    scored: dict[tuple[str, str | None, str], set[str]] = {}
    for file, round_name, rater, item in zip(*columns, strict=True):
        scored.setdefault((file, round_name, rater), set()).add(item)
    said = []
    with study.reading(Role.RATER) as connection:
        opened = {row.key: row.id for row in records.find(connection, rounds, study_id=study.id) if row.opened_at}
        for (file, round_name, rater), keys in scored.items():
            try:
                if (round_id := opened.get(match_key(round_name or ""))) is None:
                    raise UserError(f"This study has no round {round_name or ''!r}. Check the study, and that column.")
                round_ = open_row(connection, study, round_id)
                asked_rater(connection, study, round_, rater)
                if strays := keys - {row.key for row in calibration.items_of_set(connection, round_.set_id)}:
                    raise UserError(f"{round_.name!r} has no item {listed(sorted(strays), 'or')}. Restore that column.")
            except UserError as error:
                raise type(error)(f"{file}: {error}") from None
            said.append(f"{file} is {rater}'s rating sheet for the calibration round {round_.name!r}.")
    return said
