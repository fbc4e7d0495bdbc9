"""Alembic migrations. `store.setup.open_database` runs them."""
