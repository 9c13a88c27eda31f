"""Alerts, what people did about them, and the findings behind them."""

import sqlalchemy as sa

from monitor.store.schema.base import UtcTime, identity, metadata, owner, required

alerts = sa.Table(
    "alerts",
    metadata,
    identity(),
    owner("study_id", "studies", index=True),
    required("kind", sa.Text),
    owner("rater_id", "raters", nullable=True),
    owner("partner_id", "raters", nullable=True),
    owner("round_id", "rounds", nullable=True),
    required("message", sa.Text),
    required("findings", sa.JSON),  # one for each variable, with its period and its sentence
    required("state", sa.Text),  # open, acknowledged, snoozed, resolved, dismissed or withdrawn
    sa.Column("snoozed_until", UtcTime),
    required("raised_at", UtcTime),
    sa.Column("notified_at", UtcTime),
)

alert_changes = sa.Table(
    "alert_changes",
    metadata,
    identity(),
    owner("alert_id", "alerts", index=True),
    required("changed_at", UtcTime),
    sa.Column("author", sa.Text),  # null: refresh
    required("state", sa.Text),
    required("note", sa.Text),
)
