"""Reading files for a study: with its codebook, and with the mapping that its last file used."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from monitor.errors import UserError
from monitor.readers.codebook import Codebook
from monitor.readers.coding import rater_key
from monitor.readers.options import ReadOptions
from monitor.readers.read import Source, read_files, read_references
from monitor.readers.reading import Reading
from monitor.services.access import Role, Study
from monitor.services.calibration.returned import read_returned
from monitor.services.codebook import codebook_of
from monitor.services.studies import study_row


def remembered_options(study: Study) -> ReadOptions | None:
    with study.reading(Role.LEAD) as connection:
        saved = study_row(connection, study).read_options
    return None if saved is None else saved_options(saved)


def saved_options(saved: Mapping[str, Any]) -> ReadOptions:
    """From the JSON that they are stored as."""
    fields: dict[str, Any] = {name: tuple(value) if isinstance(value, list) else value for name, value in saved.items()}
    return ReadOptions(**fields)


def read_for_study(
    study: Study | None,
    sources: Sequence[Source],
    options: ReadOptions,
    codebook: Codebook | None = None,
    *,
    references: bool = False,
    recall: bool = True,
) -> Reading:
    """`study` is None before its first import. A codebook given here overrides the study's, variable by variable."""
    given = {rater_key(name) for name in codebook or {}}
    declared = {name: e for name, e in (codebook_of(study) if study else {}).items() if rater_key(name) not in given}
    declared |= codebook or {}
    if references:
        if len(sources) > 1:
            raise UserError("Import reference values one file at a time.")
        return read_references(sources[0], options, declared)
    remembered = remembered_options(study) if study and recall else None
    if sheets := read_returned(study, sources):
        return replace(sheets, options=remembered or sheets.options)  # the next ordinary file is read as before
    if remembered is None or options.item or options.value or options.rater or options.rater_columns:
        return read_files(sources, options, declared)
    overrides = {name: value for name, value in vars(options).items() if value}
    try:
        reading = read_files(sources, replace(remembered, **overrides), declared)
    except UserError as error:
        if error.problems:  # the mapping fits, and the rows are at fault
            raise
        try:
            return read_files(sources, options, declared)
        except UserError:
            raise UserError(f"{error} (The file was read as this study's last one was.)") from None
    if reading.is_own_export:  # what was remembered, such as --missing, is about the team's own files
        return reading if remembered == options else read_files(sources, options, declared)
    return replace(reading, understood=("Read as this study's last file was.", *reading.understood))
