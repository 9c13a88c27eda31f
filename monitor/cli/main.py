"""The `raterwatch` command."""

import gc
import os
import sys
from importlib import import_module

import click

from monitor.cli.common import say
from monitor.errors import UserError

PROBLEMS_SHOWN = 10
COMMAND_MODULES = (
    "imports",
    "results",
    "alert_actions",
    "calibration",
    "planner",
    "export",
    "report",
    "review",
    "table",
    "serving",
    "study",
    "sources",
    "tokens",
    "users",
    "maintenance",
    "notify",
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="raterwatch")
@click.option("--db", hidden=True)  # also accepted before the command; `with_database` looks here
def cli(db: str | None) -> None:
    """Watch agreement in a coding study: who drifted, since when, in what way, and what to recode.

    New here? Try `raterwatch demo`.
    """


for _module in COMMAND_MODULES:
    for _command in import_module(f"monitor.cli.{_module}").COMMANDS:
        cli.add_command(_command)


def main() -> None:
    # Arrow's own allocator claims memory far ahead, and most objects of a command are imported code, not garbage.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    gc.set_threshold(50_000)
    try:
        cli()
    except UserError as error:
        say(f"Error: {error}", err=True)
        for problem in error.problems[:PROBLEMS_SHOWN]:
            say(f"  {problem}", err=True)
        if len(error.problems) > PROBLEMS_SHOWN:
            say(f"  and {len(error.problems) - PROBLEMS_SHOWN:,} more", err=True)
        sys.exit(1)
