"""Alembic migrations; `monitor.store.migrate` runs them."""
