"""Where a study's news goes, and the messages on their way there."""

import sqlalchemy as sa

from monitor.store.schema.base import UtcTime, identity, metadata, owner, required

targets = sa.Table(
    "notification_targets",
    metadata,
    identity(),
    owner("study_id", "studies", index=True),
    required("name", sa.Text),
    required("service", sa.Text),  # such as "Slack": all that is ever shown of the URL
    required("url", sa.Text),
    sa.Column("next_digest_at", UtcTime),  # null: no weekly digest
)

outbox = sa.Table(
    "outbox",
    metadata,
    identity(),
    owner("target_id", "notification_targets", index=True),
    required("title", sa.Text),
    required("body", sa.Text),
    required("created_at", UtcTime),
    required("attempts", sa.Integer, default=0),
    required("next_attempt_at", UtcTime),
    sa.Column("sent_at", UtcTime, index=True),
)
