"""Who may sign in, and what they may do in each study."""

import sqlalchemy as sa

from monitor.store.schema.base import UtcTime, identity, metadata, owner, required

accounts = sa.Table(
    "accounts",
    metadata,
    identity(),
    required("name", sa.Text),
    required("key", sa.Text, unique=True),
    required("password_hash", sa.Text),
    required("is_admin", sa.Boolean),
    required("created_at", UtcTime),
)

members = sa.Table(
    "members",
    metadata,
    owner("account_id", "accounts", primary_key=True),
    owner("study_id", "studies", primary_key=True),
    required("role", sa.SmallInteger),  # an `access.Role`
    owner("rater_id", "raters", nullable=True),
)

sessions = sa.Table(
    "sessions",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),  # of the secret in the browser's cookie
    owner("account_id", "accounts", index=True),
    required("expires_at", UtcTime),
)

sign_in_attempts = sa.Table(
    "sign_in_attempts",
    metadata,
    identity(),
    required("name_digest", sa.Text),  # people type passwords into the name field
    required("address", sa.Text),
    required("attempted_at", UtcTime),
)

# Lets a file that still has a pseudonymised rater's name be imported again without making a second rater.
former_names = sa.Table(
    "former_names",
    metadata,
    owner("rater_id", "raters", primary_key=True),
    sa.Column("digest", sa.Text, primary_key=True),
)
