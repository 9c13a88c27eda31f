"""Commands that keep running: the dashboard, the scheduler and the demo."""

import logging
import signal
import tempfile
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from monitor.cli.common import say, with_database

if TYPE_CHECKING:
    from monitor.store.database import Database

LOOPBACK, EVERY = "127.0.0.1", 10.0
_port_option = click.option("--port", type=click.IntRange(1, 65535), default=8501, show_default=True)
_every_option = click.option(
    "--every",
    metavar="SECONDS",
    type=click.FloatRange(0.1, 86_400),
    default=EVERY,
    show_default=True,
    help="How often the scheduler looks for work.",
)


@click.command()
@click.option("--host", default=LOOPBACK, show_default=True, help="The address to listen on.")
@_port_option
@_every_option
@with_database
def serve(host: str, port: int, every: float, database: "Database") -> None:
    """Run the dashboard, the API and the scheduler."""
    _serve(database, host, port, every)


@click.command()
@_every_option
@with_database
def worker(every: float, database: "Database") -> None:
    """Run the scheduler alone."""
    from monitor.server.scheduler import running_scheduler

    _start_logging()
    say(f"Watching {database} every {every:g} s. Stop with Ctrl+C.", err=True)
    with running_scheduler(database, every):
        signal.pause()


@click.command()
@_port_option
def demo(port: int) -> None:
    """Serve a simulated study, in a database of its own that is deleted afterwards."""
    from monitor.services.demo.study import build_demo
    from monitor.services.studies import open_database

    say("Simulating six months of ratings...", err=True)
    with tempfile.TemporaryDirectory() as folder, closing(open_database(Path(folder) / "demo.db")) as database:
        build_demo(database)
        _serve(database, LOOPBACK, port, EVERY)


def _serve(database: "Database", host: str, port: int, every: float) -> None:
    from monitor.server.app import serve

    _start_logging()
    say(f"Open http://{host}:{port} in a browser. Stop with Ctrl+C.", err=True)
    serve(database, host, port, every)


def _start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("monitor").setLevel(logging.INFO)


COMMANDS = [demo, serve, worker]
