"""Every table. Importing this package fills `metadata`."""

from monitor.store.schema import accounts, alerts, calibration, derived, intake, notifications, ratings, review, studies
from monitor.store.schema.base import metadata

__all__ = [
    "accounts",
    "alerts",
    "calibration",
    "derived",
    "intake",
    "metadata",
    "notifications",
    "ratings",
    "review",
    "studies",
]
