"""What imports bring. Rows are added, and only an undo removes them or hands them to a later import."""

import sqlalchemy as sa

from monitor.store.schema.base import UtcTime, identity, metadata, owner, required

imports = sa.Table(
    "imports",
    metadata,
    identity(),
    owner("study_id", "studies", index=True),
    required("source", sa.Text),
    required("author", sa.Text),
    required("imported_at", UtcTime),
    required("stored", sa.Integer),  # its rows in `ratings`
    required("summary", sa.JSON),
    sa.Column("before", sa.JSON),  # what it changed besides ratings and items, so that it can be undone
    required("epoch", sa.Integer),  # the study's, just before it
    sa.Column("declared", sa.JSON(none_as_null=True)),  # the codebook, roles and settings then; null if as before
    sa.Column("undone_at", UtcTime),
    sa.Column("polled_from", sa.Integer),  # the id of its source, which may since have been removed
    sa.Column("accepts_import", sa.Integer),  # whose revisions it accepts as entry errors
    required("is_idle", sa.Boolean, server_default=sa.false()),  # the study had all that it read
    sqlite_autoincrement=True,
)

# What an import read, duplicates included: the ratings of one file, or all its references or items' details.
import_inputs = sa.Table(
    "import_inputs",
    metadata,
    identity(),
    owner("import_id", "imports", index=True),
    required("kind", sa.Text),  # ratings, references or details
    sa.Column("digest", sa.Text, index=True),  # of its file's name; null where it has none
    required("start", sa.Integer),  # its first row's position in the import
    required("size", sa.Integer),
    required("is_complete", sa.Boolean),  # schema 0001 kept no duplicates
    sa.Column("previous_id", sa.Integer),  # the input of that name which its `changed` rows differ from
    sa.Column("base_id", sa.Integer),  # the input that `runs` copies rows from
    required("depth", sa.Integer),  # how many copies of these rows came before it
    sa.Column("runs", sa.LargeBinary),
    sa.Column("content", sa.LargeBinary),  # its other rows; null where it is just what the import stored
)

# Foreign keys here would triple the time of an import. Every writer holds the study's lock instead.
ratings = sa.Table(
    "ratings",
    metadata,
    sa.Column("import_id", sa.Integer, primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),  # among the rows that the import read
    required("variable_id", sa.Integer),
    required("item_id", sa.Integer, index=True),
    required("rater_id", sa.Integer),
    required("value", sa.Text),
    sa.Column("rated_at", sa.BigInteger),  # microseconds since 1970, UTC
    sa.Column("round_id", sa.Integer),
    sa.Column("source_id", sa.Text),
    required("kind", sa.SmallInteger),  # a `columns.Kind`
    sqlite_with_rowid=False,
)

reference_values = sa.Table(
    "reference_values",
    metadata,
    owner("variable_id", "variables", primary_key=True),
    sa.Column("item_id", sa.Integer, primary_key=True),
    owner("import_id", "imports", primary_key=True),  # the latest import's value stands
    required("value", sa.Text),
)

item_changes = sa.Table(
    "item_changes",
    metadata,
    owner("import_id", "imports", primary_key=True),
    sa.Column("item_id", sa.Integer, primary_key=True),
    sa.Column("field", sa.Text, primary_key=True),
    sa.Column("before", sa.Text),
)
