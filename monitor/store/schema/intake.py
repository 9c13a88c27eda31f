"""How ratings arrive unattended: API tokens, and sources that the scheduler polls."""

import sqlalchemy as sa

from monitor.store.schema.base import UtcTime, identity, metadata, owner, required

tokens = sa.Table(
    "tokens",
    metadata,
    identity(),
    owner("study_id", "studies"),
    required("name", sa.Text),
    required("digest", sa.Text, unique=True),  # SHA-256; the token itself is never stored
    required("access", sa.Text),  # read, write or read-write
    required("author", sa.Text),
    required("created_at", UtcTime),
    sa.Column("expires_at", UtcTime),
    sa.Column("used_at", UtcTime),
    sa.UniqueConstraint("study_id", "name"),
)

sources = sa.Table(
    "sources",
    metadata,
    identity(),
    owner("study_id", "studies"),
    required("name", sa.Text),
    required("kind", sa.Text),  # folder, sql or label-studio
    required("location", sa.Text),  # fit to show: it holds no password
    required("selection", sa.Text),  # a pattern of file names, a query or a project's number
    required("secret", sa.Text),  # a database's whole URL, or Label Studio's token
    required("read_options", sa.JSON),
    required("every_seconds", sa.Double),
    required("paused", sa.Boolean, default=False),
    required("created_at", UtcTime),
    sa.Column("polled_at", UtcTime),
    sa.Column("error", sa.Text),  # why the last poll could not reach it
    sa.UniqueConstraint("study_id", "name"),
    sqlite_autoincrement=True,
)

# A folder has a part for each file; a query or a project is one part.
source_parts = sa.Table(
    "source_parts",
    metadata,
    identity(),
    owner("source_id", "sources"),
    required("name", sa.Text),  # also what the history calls its imports
    required("stamp", sa.Text),  # changes when its content does
    required("stamped_at", UtcTime),
    required("state", sa.Text),  # waiting, imported, failed or held
    required("message", sa.Text, default=""),
    required("problems", sa.JSON, default=list),
    sa.Column("failed_with", sa.Text),  # a digest of the codebook and mapping; null: try again at the next poll
    sa.Column("released_at", UtcTime),  # imports undone before this no longer hold it back
    sa.Column("question", sa.Text),  # if it stopped to ask: the answers given, and last the one that it lacks
    sa.UniqueConstraint("source_id", "name"),
)
