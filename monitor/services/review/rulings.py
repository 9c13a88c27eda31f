"""What the lead decided an item's value is."""

from datetime import datetime

from monitor.services.access import Study
from monitor.store import rulings as stored


def standing_rulings(study: Study, until: datetime | None = None) -> dict[int, dict[int, str]]:
    """By variable id, then item id, spelled as ratings are stored. With `until`, as they stood at that time."""
    found: dict[int, dict[int, str]] = {}
    with study.reading() as connection:
        for row in stored.standing(connection, study.id, until=until):
            found.setdefault(row.variable_id, {})[row.item_id] = row.value
    return found
