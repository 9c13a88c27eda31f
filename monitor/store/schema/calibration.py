"""Who is asked to score a calibration round, and the answers that they have not handed in yet."""

import sqlalchemy as sa

from monitor.store.schema.base import UtcTime, metadata, owner, required

round_raters = sa.Table(
    "round_raters",
    metadata,
    owner("round_id", "rounds", primary_key=True),
    owner("rater_id", "raters", primary_key=True),
)

round_variables = sa.Table(
    "round_variables",
    metadata,
    owner("round_id", "rounds", primary_key=True),
    owner("variable_id", "variables", primary_key=True),
)

drafts = sa.Table(
    "drafts",
    metadata,
    owner("round_id", "rounds", primary_key=True),
    owner("rater_id", "raters", primary_key=True),
    sa.Column("item_id", sa.Integer, primary_key=True),
    owner("variable_id", "variables", primary_key=True),
    required("value", sa.Text),
    required("saved_at", UtcTime),
)
