"""The options of every command that reads files, and the report of what was read."""

import csv
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from monitor.cli.common import EXISTING_FILE
from monitor.cli.output import say
from monitor.readers.options import ReadOptions

if TYPE_CHECKING:
    from monitor.readers.reading import Reading

CONFLICTS_SHOWN = 5


def _comma_list(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    """`a,b,"c, d"`, and the option may be repeated."""
    rows = csv.reader((" ".join(text.splitlines()) for text in given), skipinitialspace=True)
    return tuple(part.strip() for row in rows for part in row if part.strip())


def _column(name: str, meaning: str, *, multiple: bool = False) -> Callable[[Any], Any]:
    return click.option(name, metavar="COL", multiple=multiple, help=meaning)


def _list(name: str, meaning: str) -> Callable[[Any], Any]:
    return click.option(name, metavar="A,B", multiple=True, callback=_comma_list, help=meaning)


_OPTIONS = (
    _column("--item", "What was rated. Repeat it for a key of several columns.", multiple=True),
    _column("--rater", "Who rated it."),
    _column("--value", "The rating. Repeat it for several variables, each named after its column.", multiple=True),
    _column("--variable", "Which variable each row is about."),
    _column("--time", "When it was rated."),
    _column("--round", "The round or wave."),
    _column("--reference", "The item's reference (gold) value."),
    _column("--text", "The item's text."),
    _column("--link", "A link to the item."),
    _column("--cluster", "What the item is part of, such as its video or patient."),
    _column("--group", "A property of items to slice by, such as the site. Repeatable.", multiple=True),
    _column("--ignore", "A column to pass over, whatever its name suggests. Repeatable.", multiple=True),
    _list("--rater-columns", "A wide sheet: the raters' columns, or the raters in columns such as tone_A."),
    _list("--item-columns", "A row per rater: the items' columns, or a pattern such as 'Q*'."),
    _list("--count-columns", "A table of counts: a column for each category, with how many raters chose it."),
    click.option("--no-header", is_flag=True, help="The first row is data. Columns go by their numbers, from 1."),
    click.option("--rater-from-file", is_flag=True, help="One file per rater, named after the rater."),
    click.option("--rater-from-sheet", is_flag=True, help="One sheet per rater, named after the rater."),
    click.option("--sheet", metavar="NAME", multiple=True, help="Read only this sheet of a workbook. Repeatable."),
    click.option(
        "--level",
        type=click.Choice(["nominal", "ordinal", "interval", "ratio", "multilabel"]),
        help="The scale of the values.",
    ),
    _list("--categories", "The allowed values, lowest first."),
    click.option(
        "--codebook",
        "codebook_file",
        type=EXISTING_FILE,
        help="A table of each variable's level, categories and definitions.",
    ),
    _list("--missing", "Further values that mean 'not rated'."),
    click.option("--blank-means", metavar="VALUE", help="What a blank means in a tick-box sheet, or 'missing'."),
    click.option("--separator", metavar="TEXT", help="What stands between the labels of a multi-label cell."),
    click.option("--decimal", type=click.Choice(["point", "comma"]), help="The decimal mark, where it is unclear."),
    click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="Day or month first, where it is unclear."),
    click.option("--timezone", metavar="ZONE", help="Of times that name none, such as Europe/Oslo.  [default: UTC]"),
    click.option("--encoding", metavar="NAME", help="Of text that is not UTF-8, UTF-16 or Windows-1252."),
)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the file options. The command gets `options: ReadOptions` and `codebook_file: Path | None`."""

    @wraps(command)
    def with_options(*arguments: Any, **given: Any) -> None:
        options = ReadOptions(**{field.name: given.pop(field.name) for field in fields(ReadOptions)})
        command(*arguments, options=options, **given)

    for option in reversed(_OPTIONS):
        option(with_options)
    return with_options


def report_reading(reading: "Reading") -> None:
    """Says on standard error what was understood, and what is in conflict."""
    lines = list(reading.understood)
    if reading.conflicts:
        count = reading.ratings["conflict"].chunk(0).true_count
        lines.append(f"Ratings in conflict with an earlier row: {count:,}. All are kept, and the first row counts.")
        lines += [f"  {problem}" for problem in reading.conflicts[:CONFLICTS_SHOWN]]
    for line in lines:
        say(line.replace("\n", " "), err=True)
