"""Who is looking at the dashboard."""

from monitor.services.access import OPERATOR, Actor
from monitor.store.database import Database


def current_actor(database: Database) -> Actor:
    return OPERATOR
