"""A study and what its lead declares: variables, raters, items, calibration sets, rounds and events."""

import sqlalchemy as sa

from monitor.store.schema.base import UtcTime, identity, metadata, one_of_each_key, owner, required

studies = sa.Table(
    "studies",
    metadata,
    identity(),
    required("name", sa.Text),
    required("key", sa.Text, unique=True),  # the name as it is matched: trimmed and case-folded
    required("settings", sa.JSON),
    sa.Column("read_options", sa.JSON),  # how its last file was read
    required("created_at", UtcTime),
    required("version", sa.Integer, default=0),  # grows with every change that can move a figure
    required("epoch", sa.Integer, default=0),  # grows with those that do more than add ratings
    required("refreshed_version", sa.Integer, default=0),
    sa.Column("refreshed_at", UtcTime),
    sqlite_autoincrement=True,
)

variables = sa.Table(
    "variables",
    metadata,
    identity(),
    owner("study_id", "studies"),
    required("name", sa.Text),
    required("key", sa.Text),
    sa.Column("level", sa.Text),  # null: inferred from the values
    required("description", sa.Text, default=""),
    required("weights", sa.Text, default="linear"),
    required("tolerance", sa.Double, default=0.0),  # measurements further apart than this disagree
    required("aliases", sa.JSON, default=dict),
)
one_of_each_key(variables, sa.UniqueConstraint("study_id", "key"))

categories = sa.Table(
    "categories",
    metadata,
    owner("variable_id", "variables", primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    required("name", sa.Text),
    required("definition", sa.Text, default=""),
)

raters = sa.Table(
    "raters",
    metadata,
    identity(),
    owner("study_id", "studies"),
    required("name", sa.Text),
    required("key", sa.Text),
    required("role", sa.Text, default="coder"),  # coder, master or model
    sa.Column("training_until", UtcTime),
    sa.Column("merged_into", sa.Integer),  # the rater whose misspelling this is
)
one_of_each_key(raters, sa.UniqueConstraint("study_id", "key"))

_CLUSTERED = sa.text("cluster IS NOT NULL")

items = sa.Table(
    "items",
    metadata,
    identity(),
    required("study_id", sa.Integer),  # no foreign key, for the reason given at `ratings`
    required("key", sa.Text),
    sa.Column("text", sa.Text),
    sa.Column("link", sa.Text),
    sa.Column("cluster", sa.Text),
    sa.Column("groups", sa.Text),  # a JSON object
    sa.Index("ix_items_clustered", "study_id", sqlite_where=_CLUSTERED, postgresql_where=_CLUSTERED),
)
one_of_each_key(items, sa.Index("ix_items_key", "study_id", "key", unique=True))

calibration_sets = sa.Table(
    "calibration_sets",
    metadata,
    identity(),
    owner("study_id", "studies"),
    required("name", sa.Text),
    required("key", sa.Text),
    sa.Column("every_days", sa.Integer),  # how often it should be scored again
    sa.Column("retired_at", UtcTime),  # nobody will score it again, so raters may see its references
    required("created_at", UtcTime),
    sa.UniqueConstraint("study_id", "key"),
)

calibration_items = sa.Table(
    "calibration_items",
    metadata,
    owner("set_id", "calibration_sets", primary_key=True),
    sa.Column("item_id", sa.Integer, primary_key=True),
)

rounds = sa.Table(
    "rounds",
    metadata,
    identity(),
    owner("study_id", "studies", index=True),
    owner("set_id", "calibration_sets", nullable=True),  # null: a wave of production
    required("name", sa.Text),
    required("key", sa.Text),
    sa.Column("opened_at", UtcTime),  # null for a round that came with an import
    sa.Column("due_at", UtcTime),
    sa.Column("closed_at", UtcTime),
)

events = sa.Table(
    "events",
    metadata,
    identity(),
    owner("study_id", "studies", index=True),
    required("kind", sa.Text),  # retraining, codebook or other
    owner("rater_id", "raters", nullable=True),  # null: the whole team
    required("happened_at", UtcTime),
    required("after_import_id", sa.Integer),  # places the event in a study whose ratings have no times
    required("resets_baseline", sa.Boolean),
    required("note", sa.Text),
    required("author", sa.Text),
)

audit = sa.Table(
    "audit",
    metadata,
    identity(),
    owner("study_id", "studies", nullable=True, index=True),
    required("happened_at", UtcTime),
    required("author", sa.Text),
    required("action", sa.Text),
    required("detail", sa.Text),
)
