"""SQLite connections, on a build of SQLite that cannot corrupt its write-ahead log.

Open a live database only through `driver`. Two copies of SQLite in one process do not see each
other's locks, and one of them would delete the log that the other is writing.
"""

import errno
import os
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from hemacast.errors import InvalidInput

if TYPE_CHECKING or sys.platform != "linux":
    import sqlite3 as driver
else:
    from pysqlite3 import dbapi2 as driver

__all__ = ["driver", "is_out_of_room", "journal_mode", "sqlite_engine"]

_PRAGMAS = (
    "synchronous=EXTRA",  # The same as FULL, except that a rollback journal is as durable too.
    "foreign_keys=ON",
    "secure_delete=ON",
    "temp_store=MEMORY",  # Sorts and savepoints would spill patients' rows into TMPDIR.
    "journal_size_limit=67108864",
    "wal_autocheckpoint=10000",  # `database.transaction` checkpoints sooner.
)


def journal_mode(version: tuple[int, ...]) -> str:
    """Before 3.51.3, a commit beside a checkpoint can corrupt a database that is in WAL mode."""
    return "WAL" if version >= (3, 51, 3) else "DELETE"


def sqlite_engine(url: str, lock_seconds: int, is_alone: bool, **options: Any) -> sa.Engine:
    _create_private(sa.make_url(url).database or "")
    arguments = {"timeout": lock_seconds, "isolation_level": None}
    engine = sa.create_engine(url, module=driver, connect_args=arguments, **options)
    sa.event.listen(engine, "connect", partial(_configure, is_alone))
    return engine


def is_out_of_room(url: sa.URL) -> bool:
    """Whether the database's log cannot grow, for want of space or of quota."""
    log = Path(f"{url.database}-wal")
    try:
        with tempfile.TemporaryFile(dir=log.parent) as trial:
            os.pwrite(trial.fileno(), b"0", log.stat().st_size)
    except OSError as error:
        return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return False


def _create_private(path: str) -> None:
    """SQLite would make the file readable by all. Its journals take the file's mode."""
    try:
        Path(path).touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        pass
    except OSError as error:
        message = f"The database file cannot be created: {error.strerror}."
        raise InvalidInput("bad_setting", message) from None


def _configure(is_alone: bool, connection: driver.Connection, _record: object) -> None:
    if is_alone:
        connection.execute("PRAGMA locking_mode=EXCLUSIVE")
    connection.execute(f"PRAGMA journal_mode={journal_mode(driver.sqlite_version_info)}")
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
