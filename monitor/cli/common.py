"""Options and output that the commands share."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import click

from monitor.errors import UserError

Command = Callable[..., None]

files_argument = click.argument(
    "files", nargs=-1, required=True, metavar="FILE...", type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
study_name_option = click.option("--study", "study_name", metavar="NAME", required=True, help="The study's name.")
_db_option = click.option(
    "--db",
    metavar="URL|PATH",
    help="A PostgreSQL URL or a SQLite file.  [default: RATERWATCH_DB, else a file in your data folder]",
)


def with_database(command: Command) -> Command:
    """Adds --db. The command gets `database`."""

    @_db_option
    @wraps(command)
    def opened(db: str | None, **given: Any) -> None:
        from monitor.services.studies import open_database

        context = click.get_current_context()
        database = open_database(db or context.find_root().params.get("db"))
        context.call_on_close(database.close)
        command(database=database, **given)

    return opened


def with_study(command: Command) -> Command:
    """Adds --study and --db. The command gets `study`."""

    @study_name_option
    @with_database
    @wraps(command)
    def opened(database: Any, study_name: str, **given: Any) -> None:
        from monitor.services.access import OPERATOR
        from monitor.services.studies import open_study

        command(study=open_study(database, OPERATOR, study_name), **given)

    return opened


def say(text: str, *, err: bool = False) -> None:
    """Names and labels may hold terminal control codes, which are shown as spaces."""
    click.echo("".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text), err=err)


def write_file(path: Path, content: bytes) -> None:
    """Whole or not at all. `-` is standard output."""
    try:
        with click.open_file(str(path), "wb", atomic=str(path) != "-") as file:
            file.write(content)
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}. Close it, or name another with -o.") from None


def print_json(result: object) -> None:
    click.echo(json.dumps(result, allow_nan=False, default=lambda time: time.isoformat()))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from tabulate import tabulate

    say(tabulate(list(rows), headers, disable_numparse=True))
