"""What the disagreement meeting produces: rulings, and the codebook's rules, examples and versions."""

import sqlalchemy as sa

from monitor.store.schema.base import UtcTime, identity, metadata, owner, required

# Rows are only ever added. The latest of a variable and item stands.
rulings = sa.Table(
    "rulings",
    metadata,
    identity(),
    owner("variable_id", "variables"),
    required("item_id", sa.Integer),
    sa.Column("value", sa.Text),  # spelled as a rating is; null withdraws the ruling before it
    required("reason", sa.Text),
    required("author", sa.Text),
    required("ruled_at", UtcTime),
    sa.Index("ix_rulings_item", "variable_id", "item_id"),
)

decision_rules = sa.Table(
    "decision_rules",
    metadata,
    identity(),
    owner("variable_id", "variables", index=True),
    required("categories", sa.JSON),  # those it is about; none for the whole variable
    required("text", sa.Text),
    required("author", sa.Text),
    required("added_at", UtcTime),
)

examples = sa.Table(
    "examples",
    metadata,
    identity(),
    owner("variable_id", "variables", index=True),
    sa.Column("item_id", sa.Integer),  # where it was promoted from a ruling
    required("value", sa.Text),
    required("text", sa.Text),
    required("link", sa.Text),
    required("reason", sa.Text),
    sa.Column("image", sa.LargeBinary),
    required("author", sa.Text),
    required("added_at", UtcTime),
)

codebook_versions = sa.Table(
    "codebook_versions",
    metadata,
    identity(),
    owner("study_id", "studies"),
    required("number", sa.Integer),
    required("note", sa.Text),
    required("content", sa.JSON),  # the codebook as it stood
    required("author", sa.Text),
    required("issued_at", UtcTime),
    sa.UniqueConstraint("study_id", "number"),
)
