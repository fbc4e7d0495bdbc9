"""Runs inside the caller's transaction, which holds the lock against other starting processes."""

from alembic import context

from hemacast.store.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
