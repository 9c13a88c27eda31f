"""The audit trail: who changed what, and when. A study's entries are written by `Study.record`."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from monitor.services.access import Actor, Role, Study, now
from monitor.store import records
from monitor.store.database import Database
from monitor.store.schema.studies import audit


@dataclass(frozen=True)
class Entry:
    happened_at: datetime
    author: str
    action: str
    detail: str


def study_trail(study: Study, limit: int = records.LARGEST_ID) -> list[Entry]:
    """Newest first."""
    with study.reading(Role.LEAD) as connection:
        return _latest(connection, study.id, limit)


def server_trail(database: Database, actor: Actor, limit: int = records.LARGEST_ID) -> list[Entry]:
    """What belongs to no study: accounts, sign-ins, deleted studies and restores. Newest first."""
    actor.require_admin()
    with database.reading() as connection:
        return _latest(connection, None, limit)


def record(connection: Connection, actor: Actor, action: str, detail: str, study_id: int | None = None) -> None:
    """Add to the server's trail or a study's, in the transaction that makes the change."""
    entry = {"happened_at": now(), "author": actor.name, "action": action, "detail": detail}
    records.add(connection, audit, study_id=study_id, **entry)


def _latest(connection: Connection, study_id: int | None, limit: int) -> list[Entry]:
    rows = records.latest(connection, audit, limit, study_id=study_id)
    return [Entry(row.happened_at, row.author, row.action, row.detail) for row in rows]
