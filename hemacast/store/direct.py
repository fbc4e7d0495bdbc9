"""SQL straight to the driver, for the statements behind every answer.

SQLAlchemy's handling of a statement costs several times what SQLite's does.
"""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from itertools import chain
from typing import Any

import sqlalchemy as sa

from hemacast.store.sqlite import driver

_ROWS_A_STATEMENT = (64, 8)  # few sizes, so that their statements stay prepared
_ROW = re.compile(r"(?<=VALUES )\([?, ]+\)")


def insert_sql(table: sa.Table, columns: Sequence[str]) -> str:
    return (
        f"INSERT INTO {table.name} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
    )


def execute(connection: sa.Connection, sql: str, parameters: Any = ()) -> list[Any]:
    """The rows that it gives, if any. `sql` marks its parameters with `?`.

    They are a tuple, or a list of tuples to run it once with each.
    """
    if connection.dialect.name != "sqlite":
        result = connection.exec_driver_sql(sql.replace("?", "%s"), parameters)
        return list(result) if result.returns_rows else []
    own: Any = connection.connection.driver_connection
    try:
        run = own.executemany if isinstance(parameters, list) else own.execute
        rows: list[Any] = run(sql, parameters).fetchall()
    except driver.DatabaseError as error:
        # Both follow the DB-API's names.
        raise getattr(sa.exc, type(error).__name__)(sql, None, error) from error
    return rows


def execute_many(connection: sa.Connection, sql: str, rows: list[Any]) -> None:
    """Once for each row, which is a tuple.

    SQLite's driver gives up the interpreter at each statement, and beside a busy thread must wait
    to get it back, with the write lock held. So an INSERT takes many rows at a time.
    """
    if connection.dialect.name == "sqlite" and sql.startswith("INSERT"):
        for size in _ROWS_A_STATEMENT:
            if whole := len(rows) // size * size:
                starts = range(0, whole, size)
                joined = [tuple(chain.from_iterable(rows[at : at + size])) for at in starts]
                execute(connection, _for_rows(sql, size), joined)
                rows = rows[whole:]
    if rows:
        execute(connection, sql, rows)


@cache
def _for_rows(insert: str, count: int) -> str:
    return _ROW.sub(lambda row: ", ".join([row[0]] * count), insert, 1)


def stored_time(connection: sa.Connection, time: datetime) -> datetime | str:
    """A UTC time in the form that SQLAlchemy gives the driver."""
    is_sqlite = connection.dialect.name == "sqlite"
    return time.isoformat(" ", "microseconds")[:26] if is_sqlite else time
