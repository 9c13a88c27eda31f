"""What the tables have in common."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


class UtcTime(sa.TypeDecorator[datetime]):
    """Stored as UTC without a zone, and read back zone-aware, whatever the database's own zone is."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def identity() -> sa.Column[int]:
    return sa.Column("id", sa.Integer, primary_key=True)


def owner(name: str, table: str, *, nullable: bool = False, **options: Any) -> sa.Column[int]:
    """The row that this one belongs to, and is deleted with."""
    return sa.Column(name, sa.Integer, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=nullable, **options)


def short_key(key: sa.ColumnElement[str]) -> sa.ColumnElement[str]:
    """What PostgreSQL indexes of a name: 500 characters and a digest of any more, since an entry holds 2,700 bytes."""
    one, last, following, nothing = (sa.literal_column(text, sa.Text) for text in ("1", "500", "501", "''"))
    rest = sa.func.nullif(sa.func.substr(key, following), nothing)
    return sa.func.substr(key, one, last).concat(sa.func.coalesce(sa.func.md5(rest), nothing))


def one_of_each_key(table: sa.Table, on_sqlite: sa.Index | sa.UniqueConstraint) -> None:
    """No study has a name twice, however long it is."""
    table.append_constraint(on_sqlite)
    index = sa.Index(f"ix_{table.name}_short_key", table.c.study_id, short_key(table.c.key), unique=True)
    on_sqlite.info["dialect"], index.info["dialect"] = "sqlite", "postgresql"


def required(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)
