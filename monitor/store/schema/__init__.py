"""Every table. Importing this package fills `metadata`."""

from monitor.store.schema import accounts, alerts, calibration, derived, ratings, review, studies
from monitor.store.schema.base import metadata

__all__ = ["accounts", "alerts", "calibration", "derived", "metadata", "ratings", "review", "studies"]
