"""Queries on what is waiting to be told."""

from collections.abc import Sequence
from datetime import datetime

import sqlalchemy as sa

from monitor.store.records import Row
from monitor.store.schema.alerts import alerts
from monitor.store.schema.notifications import outbox, targets


def studies_with_news(connection: sa.Connection, now: datetime) -> set[int]:
    """Those with a target, and an alert not yet told or a digest due."""
    untold = sa.exists().where(alerts.c.study_id == targets.c.study_id, alerts.c.notified_at.is_(None))
    return set(connection.scalars(sa.select(targets.c.study_id).where(untold | (targets.c.next_digest_at <= now))))


def unsent(connection: sa.Connection) -> Sequence[Row]:
    """Messages with their target's URL, oldest first."""
    query = sa.select(outbox, targets.c.url).join(targets).where(outbox.c.sent_at.is_(None))
    return connection.execute(query.order_by(outbox.c.id)).all()
