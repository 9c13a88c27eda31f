"""Reading files for a study: with its codebook, and with the mapping that its last file used."""

from collections.abc import Sequence
from dataclasses import replace

from monitor.errors import UserError
from monitor.readers.codebook import Codebook
from monitor.readers.coding import rater_key
from monitor.readers.options import ReadOptions
from monitor.readers.read import Source, read_files, read_references
from monitor.readers.reading import Reading
from monitor.readers.sheet import listed
from monitor.services.access import Study
from monitor.services.calibration.returned import read_returned
from monitor.services.codebook import codebook_of
from monitor.services.importing.mapping import names_columns, remembered_options
from monitor.services.raters import list_raters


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
        # The next ordinary file is read as before: by the study's mapping, or by the caller's own.
        return replace(sheets, options=(remembered or sheets.options) if recall else options)
    if remembered is None or remembered == ReadOptions() or names_columns(options):
        reading = read_files(sources, options, declared)
        # Left out by choice, so the next file need not ask about them.
        return replace(reading, options=replace(reading.options, ignore=reading.options.ignore + reading.passed_over))
    overrides = {name: value for name, value in vars(options).items() if value}
    overrides["ignore"] = tuple(dict.fromkeys(remembered.ignore + options.ignore))
    try:
        reading = read_files(sources, replace(remembered, **overrides), declared)
    except UserError as error:
        if error.problems:  # the mapping fits, and the rows are at fault
            raise
        try:
            return read_files(sources, options, declared)
        except UserError:
            raise UserError(f"{error} (The file was read as this study's last one was.)") from None
    if reading.passed_over:
        raise UserError(
            f"The study's last file had the raters {listed(remembered.rater_columns)}, and this one also has "
            f"{listed(reading.passed_over)} on the same scale. Name all raters' columns with --rater-columns, "
            "or leave a column out with --ignore."
        )
    if reading.is_own_export:  # what was remembered, such as --missing, is about the team's own files
        return reading if remembered == options else read_files(sources, options, declared)
    if study and remembered.rater_from_file and not options.rater_from_file:
        reading = _by_its_own_raters(study, sources, reading, declared)
    return replace(reading, understood=("Read as this study's last file was.", *reading.understood))


def _by_its_own_raters(study: Study, sources: Sequence[Source], by_file: Reading, codebook: Codebook) -> Reading:
    """The last file was one rater's, but one with a rater column must not become a new rater named after it."""

    def raters(reading: Reading) -> set[str]:
        return set(map(rater_key, reading.ratings["rater"].unique().to_pylist()))

    known = {rater_key(rater.name) for rater in list_raters(study)}
    if raters(by_file) <= known:
        return by_file
    try:
        by_column = read_files(sources, replace(by_file.options, rater_from_file=False), codebook)
    except UserError:
        return by_file
    if raters(by_column) <= known or raters(by_column) == raters(by_file) or len(raters(by_column)) > len(sources):
        return by_column
    raise UserError(
        f"{sources[0].name} has a rater column, and this study's last file was named after its rater. "
        "Say which holds now, with --rater or --rater-from-file."
    )
