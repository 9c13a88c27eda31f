"""Bringing a database to this release's schema. Alembic is the only way that tables come to exist."""

import sqlite3
from contextlib import closing
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

import sqlalchemy as sa

from monitor.errors import UserError
from monitor.store.database import Database

if TYPE_CHECKING:
    from alembic.config import Config

HEAD = "0001"  # named here so that opening a current database need not import Alembic


def migrate(database: Database) -> None:
    if database.file:
        database.file.parent.mkdir(parents=True, exist_ok=True)
        if not database.file.exists():
            database.file.touch(mode=0o600)
    if revision(database) != HEAD:
        with database.exclusive("migrate", wait=True):
            _upgrade(database)


def revision(database: Database) -> str | None:
    with database.reading() as connection:
        if not sa.inspect(connection).has_table("alembic_version"):
            return None
        return connection.scalar(sa.select(sa.column("version_num", sa.Text)).select_from(sa.table("alembic_version")))


def alembic_config(connection: sa.Connection | None = None) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(files("monitor.migrations")).replace("%", "%%"))
    return config


def copy_sqlite(source: Path, target: Path) -> None:
    """A consistent copy, even while others write."""
    target.touch(mode=0o600)
    with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(target)) as copy:
        original.backup(copy)


def _upgrade(database: Database) -> None:
    from alembic import command
    from alembic.script import ScriptDirectory

    found = revision(database)
    if found == HEAD:
        return
    if found and found not in {
        step.revision for step in ScriptDirectory.from_config(alembic_config()).walk_revisions()
    }:
        raise UserError(
            f"{database} has schema {found}, from a newer raterwatch or another program; this release knows up to "
            f"{HEAD}. Upgrade raterwatch, or name another database with --db. Nothing was changed."
        )
    if database.file:
        if found:
            copy_sqlite(database.file, database.file.with_name(f"{database.file.name}.schema-{found}.bak"))
        with database.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
    with database.writing() as connection:
        command.upgrade(alembic_config(connection), HEAD)
