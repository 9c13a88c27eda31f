"""Every table. Importing this package fills `metadata`."""

from monitor.store.schema import alerts, derived, ratings, review, studies
from monitor.store.schema.base import metadata

__all__ = ["alerts", "derived", "metadata", "ratings", "review", "studies"]
