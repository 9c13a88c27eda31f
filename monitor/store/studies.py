"""Queries on studies and their codebooks."""

from collections.abc import Sequence
from contextlib import suppress

import sqlalchemy as sa

from monitor.store.records import Row
from monitor.store.schema.studies import categories, studies, variables


def lock(connection: sa.Connection, study_id: int) -> Row | None:
    """The study, held against other writers until the transaction ends."""
    return connection.execute(studies.select().filter_by(id=study_id).with_for_update(key_share=True)).first()


def mark_changed(connection: sa.Connection, study_id: int, *, only_added: bool = False) -> None:
    """Make the next refresh take this study: from where it stopped if ratings were only added, else afresh."""
    epoch = studies.c.epoch + int(not only_added)
    connection.execute(studies.update().filter_by(id=study_id).values(version=studies.c.version + 1, epoch=epoch))


def stale_ids(connection: sa.Connection) -> Sequence[int]:
    query = sa.select(studies.c.id).where(studies.c.version != studies.c.refreshed_version)
    return connection.scalars(query.order_by(studies.c.id)).all()


def declared_categories(connection: sa.Connection, study_id: int) -> Sequence[Row]:
    query = categories.select().join(variables).where(variables.c.study_id == study_id)
    return connection.execute(query.order_by(categories.c.position)).all()


def add_unless_present(connection: sa.Connection, **values: object) -> None:
    """Two first imports may race to create one study; both then use the winner's."""
    with suppress(sa.exc.IntegrityError), connection.begin_nested():
        connection.execute(studies.insert().values(**values))
