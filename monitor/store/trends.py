"""Reading what trends are made of: the stored series and windows, groups of items, and what happened lately."""

from collections.abc import Collection, Sequence
from datetime import datetime

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from monitor.store import bulk
from monitor.store.records import Row
from monitor.store.schema.alerts import alert_changes, alerts
from monitor.store.schema.derived import series, summaries, window_points
from monitor.store.schema.ratings import imports
from monitor.store.schema.studies import items


def headline_statistic(connection: sa.Connection, variable_id: int) -> str | None:
    statistic = summaries.c.content[("headline", "statistic")].as_string()
    return connection.execute(sa.select(statistic).where(summaries.c.variable_id == variable_id)).scalar()


def find_series(connection: sa.Connection, variable_id: int, scope: str, **equal: int) -> Sequence[Row]:
    """Each with the figures of its last window, prefixed `latest_`; null where it has no window."""
    others = window_points.alias()
    last = sa.select(sa.func.max(others.c.number)).where(others.c.series_id == series.c.id).correlate(series)
    is_last = sa.and_(window_points.c.series_id == series.c.id, window_points.c.number == last.scalar_subquery())
    query = sa.select(series, *(column.label(f"latest_{column.name}") for column in window_points.c))
    matching = (series.c[name] == value for name, value in (equal | {"variable_id": variable_id}).items())
    query = query.outerjoin_from(series, window_points, is_last).where(series.c.scope == scope, *matching)
    return connection.execute(query.order_by(series.c.id)).all()


def windows(connection: sa.Connection, series_id: int, numbers: Collection[int]) -> Sequence[Row]:
    query = window_points.select().filter_by(series_id=series_id).where(window_points.c.number.in_(numbers))
    return connection.execute(query.order_by(window_points.c.number)).all()


def ratings_imported_since(connection: sa.Connection, study_id: int, since: datetime) -> int:
    total = sa.select(sa.func.sum(imports.c.stored)).where(imports.c.study_id == study_id)
    return int(connection.scalar(total.where(imports.c.undone_at.is_(None), imports.c.imported_at >= since)) or 0)


def alerts_resolved_since(connection: sa.Connection, study_id: int, since: datetime) -> set[int]:
    resolved = sa.select(alerts.c.id).join(alert_changes).where(alerts.c.study_id == study_id)
    recently = (alerts.c.state == "resolved", alert_changes.c.state == "resolved", alert_changes.c.changed_at >= since)
    return set(connection.scalars(resolved.where(*recently)))


def team_window(connection: sa.Connection, variable_id: int, until: int) -> Row | None:
    """The team's last window that had ended by that moment."""
    query = sa.select(window_points).join(series).where(series.c.variable_id == variable_id, series.c.scope == "team")
    query = query.where(window_points.c.last_moment <= until).order_by(window_points.c.number.desc())
    return connection.execute(query.limit(1)).first()


def group_combinations(connection: sa.Connection, study_id: int) -> Sequence[str]:
    return connection.scalars(sa.select(items.c.groups).distinct().where(_grouped(study_id))).all()


def items_with_groups(connection: sa.Connection, study_id: int, combinations: Sequence[str]) -> NDArray[np.int64]:
    query = sa.select(items.c.id).where(_grouped(study_id))
    parts = (query.where(items.c.groups.in_(part)) for part in bulk.chunks(combinations))
    return np.concatenate([bulk.fetch(connection, part, [("id", np.int64)])["id"] for part in parts])


def _grouped(study_id: int) -> sa.ColumnElement[bool]:
    # `+ 0`: reading the table in order is several times as fast as visiting a large study's rows through its index.
    return sa.and_(items.c.study_id + 0 == study_id, items.c.groups.is_not(None))
