"""Writing a long job in short transactions, so that no other writer waits for all of it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from hemacast.store.database import Database

PAUSE_SECONDS = 0.11  # between two slices: longer than a waiting SQLite writer sleeps


@contextmanager
def write_slice(database: Database) -> Iterator[sa.Connection]:
    """A transaction, and then a pause in which a writer of another process gets in.

    SQLite has such a writer sleep between its tries, for up to twice as long as it has waited.
    """
    with database.write() as connection:
        began = time.monotonic()
        yield connection
    if connection.dialect.name == "sqlite":
        time.sleep(min(2 * (time.monotonic() - began), PAUSE_SECONDS))
