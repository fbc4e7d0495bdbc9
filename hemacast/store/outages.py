"""What a database's error means for the caller: above all, whether anything was stored."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from hemacast.errors import InvalidInput, Refusal, Unavailable
from hemacast.logs import log_event
from hemacast.store.sqlite import driver, is_out_of_room

_OUTAGES = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError)
_DAMAGED = "its file is damaged"
# By the start of PostgreSQL's SQLSTATE.
_POSTGRES_CAUSES = {
    "25006": "it is read-only",  # a standby, or a managed server that is short of space
    "53100": "its disk is full",
    "53300": "it has too many connections",
    "55P03": "it is busy",
    "57014": "a statement took too long",
    "58": "its disk is full or failing",
}
_SQLITE_CAUSES = {
    driver.SQLITE_BUSY: "it is busy",
    driver.SQLITE_READONLY: "it is read-only",
    driver.SQLITE_IOERR: "its disk is full or failing",
    driver.SQLITE_CORRUPT: _DAMAGED,
    driver.SQLITE_FULL: "its disk is full",
    driver.SQLITE_CANTOPEN: "its file cannot be opened",
    driver.SQLITE_NOTADB: _DAMAGED,
}


def nothing_done(cause: str) -> Unavailable:
    log_event("database_unavailable", "error", cause=cause)
    message = f"The database is unavailable ({cause}), so nothing was done. Try again."
    return Unavailable("database_unavailable", message)


def commit_unknown() -> Unavailable:
    log_event("commit_unknown", "error")
    message = (
        "The database did not confirm the commit, so this may or may not have been stored. Send "
        "it again with the same Idempotency-Key or message id, or look before you repeat it."
    )
    return Unavailable("commit_unknown", message)


@contextmanager
def may_stop_midway(has_begun: bool, state: str) -> Iterator[None]:
    """For one of several commits. After the first, an outage must not say that nothing was done."""
    try:
        yield
    except Unavailable as outage:
        if not has_begun or outage.code != "database_unavailable":
            raise
        message = f"The database became unavailable midway, so {state}."
        raise Unavailable("partly_done", message) from outage


def refusal_for(error: sa.exc.SQLAlchemyError) -> Refusal | None:
    """For an error that left nothing stored. None if the fault is in our own code."""
    if isinstance(error, sa.exc.DataError):
        return InvalidInput("not_storable", "A value holds a NUL or is too large.")
    cause = _cause(error)
    if cause == _DAMAGED:
        log_event("database_unavailable", "error", cause=cause)
        message = "The database file is damaged. Move it aside and restore a backup."
        return Unavailable("database_damaged", message)
    return nothing_done(cause) if cause else None


def may_have_committed(error: sa.exc.DBAPIError, url: sa.URL) -> bool:
    """Whether a COMMIT that raised `error` may have taken effect all the same."""
    code = getattr(error.orig, "sqlite_errorcode", None)
    if code is not None:
        # One code covers a write that a quota refused, and a whole commit whose sync failed.
        return bool(code & 0xFF == driver.SQLITE_IOERR) and not is_out_of_room(url)
    # A server that refuses a commit says so, and stays on the line.
    return error.connection_invalidated or getattr(error.orig, "sqlstate", None) is None


def _cause(error: sa.exc.SQLAlchemyError) -> str | None:
    """In our own words, since a driver's message can quote a row."""
    original = getattr(error, "orig", None)
    if cause := _SQLITE_CAUSES.get(getattr(original, "sqlite_errorcode", 0) & 0xFF):
        return cause
    for start, cause in _POSTGRES_CAUSES.items():
        if (getattr(original, "sqlstate", None) or "").startswith(start):
            return cause
    if isinstance(error, sa.exc.TimeoutError):
        return "every connection is in use"
    return "it is unreachable or not answering" if isinstance(error, _OUTAGES) else None
