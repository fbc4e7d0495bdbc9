"""Connections and transactions, alike on SQLite and PostgreSQL."""

import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from hemacast.errors import InvalidInput, NotFound, Unavailable
from hemacast.store import direct, outages
from hemacast.store.sqlite import sqlite_engine
from hemacast.store.writers import Writers

Record = dict[str, Any]

_T = TypeVar("_T")

_STATEMENT_SECONDS = 30
_LOCK_SECONDS = 10
_LOG_PAGES = 1000  # A checkpoint delays the writer who does it, so each is kept short.


class Database:
    def __init__(self, url: str, long_statements: bool = False, is_alone: bool = False) -> None:
        """`long_statements` lifts the limit on a statement's time, for migrations and backups.

        `is_alone` shuts others out of a SQLite file, which then opens even on a full disk.
        """
        self.engine = _engine(url, None if long_statements else _STATEMENT_SECONDS, is_alone)

    def read(self) -> AbstractContextManager[sa.Connection]:
        return self._connection(writing=False)

    def write(self) -> AbstractContextManager[sa.Connection]:
        """A transaction, committed when the block ends."""
        return self._connection(writing=True)

    @contextmanager
    def _connection(self, writing: bool) -> Iterator[sa.Connection]:
        try:
            with (
                self.engine.connect() as connection,
                transaction(connection) if writing else nullcontext(),
            ):
                yield connection
        except sa.exc.SQLAlchemyError as error:
            if refusal := outages.refusal_for(error):
                raise refusal from error
            raise

    def close(self) -> None:
        self.engine.dispose()


@contextmanager
def transaction(connection: sa.Connection) -> Iterator[None]:
    """Start writing on a connection from `read`. It is committed when the block ends."""
    if connection.dialect.name != "sqlite":
        yield
        _commit(connection)
        return
    writers, asked = connection.get_execution_options()["writers"], time.monotonic()
    if not writers.enter(_LOCK_SECONDS):
        raise outages.nothing_done("it is busy")
    try:
        _begin_within(connection, _LOCK_SECONDS - int(time.monotonic() - asked))
        yield
        _commit(connection)
    finally:
        writers.leave()
    _checkpoint_if_due(connection)


def _checkpoint_if_due(connection: sa.Connection) -> None:
    """SQLite would do this inside a commit, with the other writers still waiting in line."""
    with suppress(sa.exc.DBAPIError):  # The commit stands, and the next one tries again.
        ((_, pages, _),) = direct.execute(connection, "PRAGMA wal_checkpoint(NOOP)")
        if pages > _LOG_PAGES:
            direct.execute(connection, "PRAGMA wal_checkpoint(PASSIVE)")


def _begin_within(connection: sa.Connection, seconds: int) -> None:
    """Another process may be writing. A wait in this one's line counts towards the limit."""
    run, is_shortened = partial(direct.execute, connection), seconds < _LOCK_SECONDS
    if not connection.in_transaction():
        connection.begin()  # SQLAlchemy commits only what it knows to have begun.
    try:
        if is_shortened:
            run(f"PRAGMA busy_timeout={1000 * seconds}")
        # A transaction that reads and then writes would fail at once when busy.
        run("BEGIN IMMEDIATE")
    finally:
        if is_shortened:
            run(f"PRAGMA busy_timeout={1000 * _LOCK_SECONDS}")


def _commit(connection: sa.Connection) -> None:
    if attempt := _ATTEMPT.get():
        attempt.begin_commit()
    try:
        connection.commit()
    except sa.exc.DBAPIError as error:
        if outages.may_have_committed(error, connection.engine.url):
            raise outages.commit_unknown() from error
        raise


class Attempt:
    """Work in another thread that its caller may give up on. It then commits nothing more."""

    def __init__(self) -> None:
        self._deciding = threading.Lock()
        self._is_abandoned = self._has_begun_commit = False

    def run(self, work: Callable[..., _T], *arguments: Any) -> _T:
        token = _ATTEMPT.set(self)
        try:
            return work(*arguments)
        finally:
            _ATTEMPT.reset(token)

    def abandon(self) -> Unavailable:
        """The refusal that is true of the work, whatever its thread does next."""
        with self._deciding:
            self._is_abandoned = True
        if self._has_begun_commit:
            return outages.commit_unknown()
        return outages.nothing_done("it is not answering")

    def begin_commit(self) -> None:
        with self._deciding:
            if self._is_abandoned:
                raise Unavailable("database_unavailable", "The caller has stopped waiting.")
            self._has_begun_commit = True


_ATTEMPT: ContextVar[Attempt | None] = ContextVar("attempt", default=None)


def _engine(url: str, statement_seconds: int | None, is_alone: bool) -> sa.Engine:
    shared: dict[str, Any] = {"hide_parameters": True, "pool_timeout": 3, "max_overflow": 15}
    scheme, _, rest = url.partition("://")
    if scheme.startswith("postgres"):
        from hemacast.store.postgres import postgres_engine  # SQLite sites skip the import.

        return postgres_engine(rest, statement_seconds, _LOCK_SECONDS, **shared)
    if scheme != "sqlite":
        message = "HEMACAST_DATABASE_URL must start with postgresql:// or sqlite:///."
        raise InvalidInput("bad_setting", message)
    line = {"writers": Writers()}
    return sqlite_engine(url, _LOCK_SECONDS, is_alone, execution_options=line, **shared)


def lock(connection: sa.Connection, name: str) -> None:
    """Wait for other transactions that hold `name`. A SQLite writer is alone already."""
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(zlib.crc32(name.encode()))))


def upsert(connection: sa.Connection, table: sa.Table, row: Record) -> None:
    statement = dialect_insert(connection.dialect.name, table).values(row)
    connection.execute(statement.on_conflict_do_update(index_elements=table.primary_key, set_=row))


def dialect_insert(dialect: str, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that can say what to do on a conflict."""
    return postgresql.insert(table) if dialect == "postgresql" else sqlite.insert(table)


def columns_except(table: sa.Table, *names: str) -> list[sa.Column[Any]]:
    return [column for column in table.c if column.name not in names]


def all_records(connection: sa.Connection, query: sa.Executable) -> list[Record]:
    return [dict(row) for row in connection.execute(query).mappings()]


def one_record(connection: sa.Connection, query: sa.Executable, what: str) -> Record:
    row = connection.execute(query).mappings().first()
    if row is None:
        raise NotFound(f"unknown_{what}", f"There is no such {what}.")
    return dict(row)
