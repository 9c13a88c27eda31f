"""Deleting a study for good."""

from monitor.services.access import Study
from monitor.services.audit import record
from monitor.store import ownership


def delete_study(study: Study) -> None:
    """Its ratings, items, members, tokens and audit trail all go. The server's trail keeps its name."""
    study.actor.require_admin()
    with study.writing() as connection:
        ownership.delete_study(connection, study.id)
        record(connection, study.actor, "deleted a study", study.name)
    study.database.erase_deleted()
