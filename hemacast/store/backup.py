"""Backup and restore. A backup is one SQLite file, whichever database it came from or goes to."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import sqlalchemy as sa

from hemacast.errors import Conflict, InvalidInput, NotFound
from hemacast.migrations import REVISION_TABLE
from hemacast.store import audit, direct, tables
from hemacast.store.database import Database, lock
from hemacast.store.presence import require_sole_use
from hemacast.store.schema import migrate, stored_revision
from hemacast.store.sqlite import driver
from hemacast.store.tables.columns import UtcTime

_ROWS_AT_ONCE = 200
_BYTES_AT_ONCE = 2**22


def copy_to_file(database: Database, path: Path, scratch_folder: Path) -> None:
    """Copy one moment of a database that may be in use. It is not migrated first."""
    with database.read() as source, _built_unseen(path, scratch_folder) as target:
        _begin_snapshot(source)
        revision = stored_revision(source)
        if revision is None:
            message = "This database is empty. Check HEMACAST_DATABASE_URL or HEMACAST_DATA_DIR."
            raise NotFound("empty_database", message)
        migrate(target, revision)
        _copy(_schema(target), source, target)


@contextmanager
def restoring(database: Database, path: Path, replace: bool) -> Iterator[sa.Connection]:
    """The transaction that fills the database from a backup and migrates it to this release."""
    require_sole_use(database)
    with _file(path, "immutable=1") as source:
        revision, schema = _sound_revision(source), _schema(source)
        require_sole_use(database, watch_seconds=0)  # Checking a large file takes minutes.
        with database.write() as target:
            lock(target, "setup")
            if _holds_data(target) and not replace:
                message = "This database holds data, which a restore would destroy. To do so, use "
                raise Conflict("database_in_use", message + "--replace.")
            present, ours = sa.MetaData(), _own_tables()
            present.reflect(target, only=lambda name, _: name in ours)
            present.drop_all(target)
            migrate(target, revision)
            _copy(schema, source, target)
            migrate(target)
            yield target


@contextmanager
def _built_unseen(path: Path, folder: Path) -> Iterator[sa.Connection]:
    """A new SQLite file whose bytes end up in `path`. No kill can leave its rows in `folder`."""
    descriptor, name = tempfile.mkstemp(prefix=".hemacast-", dir=folder)
    with os.fdopen(descriptor, "r+b") as scratch:
        try:
            with _file(Path(name), "mode=rw") as connection:
                Path(name).unlink()  # SQLite needs a name only to open it.
                for pragma in ("journal_mode=MEMORY", "synchronous=OFF", "temp_store=MEMORY"):
                    connection.exec_driver_sql(f"PRAGMA {pragma}")
                yield connection
        finally:
            Path(name).unlink(missing_ok=True)
        _move(scratch, path)


def _move(source: BinaryIO, path: Path) -> None:
    """From the end backwards, shortening the source, so that it needs no room for a second copy."""
    with path.open("r+b") as target:
        for start in reversed(range(0, source.seek(0, os.SEEK_END), _BYTES_AT_ONCE)):
            began = time.monotonic()
            source.seek(start)
            target.seek(start)
            target.write(source.read())
            target.flush()
            os.fsync(target.fileno())  # One sync of it all would hold up the database's commits.
            source.truncate(start)
            time.sleep(time.monotonic() - began)  # It leaves them half of the disk's time.


@contextmanager
def _file(path: Path, mode: str) -> Iterator[sa.Connection]:
    address = f"{path.resolve().as_uri()}?{mode}"
    engine = sa.create_engine(
        "sqlite://",
        creator=lambda: driver.connect(address, uri=True),
        module=driver,
        poolclass=sa.NullPool,
        hide_parameters=True,
    )
    try:
        with engine.begin() as connection:
            yield connection
    except sa.exc.OperationalError as error:
        raise Conflict("backup_failed", f"The backup file cannot be used: {error.orig}.") from None


def _begin_snapshot(connection: sa.Connection) -> None:
    is_sqlite = connection.dialect.name == "sqlite"
    begin = "BEGIN" if is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
    connection.exec_driver_sql(begin)


def _sound_revision(backup: sa.Connection) -> str:
    try:
        is_sound = backup.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
        revision = stored_revision(backup) if is_sound else None
    except sa.exc.DatabaseError:
        revision = None
    if revision is None:
        message = "The file is damaged or is not a Hemacast backup, so nothing was restored."
        raise InvalidInput("bad_backup", message)
    return revision


def _schema(backup: sa.Connection) -> sa.MetaData:
    """The tables as of the backup's own revision, in types that both databases take."""
    schema = sa.MetaData()
    schema.reflect(backup, only=lambda name, _: name != REVISION_TABLE)
    for table in schema.tables.values():
        for column in table.c:
            if isinstance(column.type, sa.DateTime):
                column.type = UtcTime()
            elif isinstance(column.type, sa.JSON):
                column.type = sa.JSON(none_as_null=bool(column.nullable))
            else:
                column.type = column.type.as_generic()
    return schema


def _own_tables() -> list[str]:
    """A database may hold other programs' tables too."""
    with sa.create_engine("sqlite://", poolclass=sa.NullPool).begin() as scratch:
        migrate(scratch)
        return sa.inspect(scratch).get_table_names()


def _copy(schema: sa.MetaData, source: sa.Connection, target: sa.Connection) -> None:
    is_alike = source.dialect.name == target.dialect.name
    for table in schema.sorted_tables:
        (_copy_as_stored if is_alike else _convert)(table, source, target)


def _copy_as_stored(table: sa.Table, source: sa.Connection, target: sa.Connection) -> None:
    columns = list(map(source.dialect.identifier_preparer.quote, table.c.keys()))
    rows = source.exec_driver_sql(f"SELECT {', '.join(columns)} FROM {table.name}")
    for page in rows.partitions(_ROWS_AT_ONCE):
        direct.execute(target, direct.insert_sql(table, columns), list(map(tuple, page)))


def _convert(table: sa.Table, source: sa.Connection, target: sa.Connection) -> None:
    rows = source.execute(table.select().execution_options(yield_per=_ROWS_AT_ONCE))
    for page in rows.mappings().partitions():
        target.execute(table.insert(), [dict(row) for row in page])


def _holds_data(connection: sa.Connection) -> bool:
    """More than what a first start installs."""
    if stored_revision(connection) is None:
        return False
    events, predictions = tables.audit_events, tables.predictions
    by_people = sa.select(events.c.id).where(events.c.actor != audit.INSTALLER)
    queries = by_people, sa.select(predictions.c.id)
    return any(connection.scalar(query.limit(1)) for query in queries)
