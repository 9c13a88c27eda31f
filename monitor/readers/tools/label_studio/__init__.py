"""Label Studio: full JSON and its API, and the flat JSON-MIN and CSV."""

from monitor.readers.tools.label_studio.annotations import without_unrated
from monitor.readers.tools.label_studio.table import from_table
from monitor.readers.tools.label_studio.tasks import from_tasks

__all__ = ["from_table", "from_tasks", "without_unrated"]
