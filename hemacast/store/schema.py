"""Bringing a database up to this release's schema, once however many processes start."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa

from hemacast import migrations
from hemacast.errors import Conflict
from hemacast.store.database import Database, lock


@contextmanager
def upgrading(url: str, if_empty: Callable[[], None] | None = None) -> Iterator[sa.Connection]:
    """A transaction on the migrated database, while every other starting process waits."""
    with (
        closing(Database(url, long_statements=True)) as database,
        _alone_in_folder(database.engine.url),
        database.write() as connection,
    ):
        lock(connection, "setup")
        revision = stored_revision(connection)
        if revision is None and if_empty:
            if_empty()
        if revision != migrations.latest_revision():
            migrate(connection)
        yield connection


def migrate(connection: sa.Connection, revision: str = "head") -> None:
    from alembic import command, config, util  # A database that is up to date skips the import.

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "hemacast:migrations")
    try:
        command.upgrade(settings, revision)
    except util.CommandError:
        message = "The database was written by a newer release. Upgrade Hemacast."
        raise Conflict("newer_database", message) from None


def stored_revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table(migrations.REVISION_TABLE):
        return None
    revision: str | None = connection.scalar(sa.text(f"SELECT * FROM {migrations.REVISION_TABLE}"))
    return revision


@contextmanager
def _alone_in_folder(url: sa.URL) -> Iterator[None]:
    """Switching a new SQLite file to WAL fails, without waiting, if two processes try at once."""
    if url.get_backend_name() != "sqlite":
        yield
        return
    folder = os.open(Path(url.database or ".").parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)
