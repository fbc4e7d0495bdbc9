"""SQL straight to the driver, for the statements behind every answer.

SQLAlchemy's handling of each row's parameters costs more than the database's insert.
"""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from itertools import chain
from typing import Any

import sqlalchemy as sa

_ROWS_A_STATEMENT = (64, 8)  # few sizes, so that their statements stay prepared
_ROW = re.compile(r"(?<=VALUES )\([?, ]+\)")


def insert_sql(table: sa.Table, columns: Sequence[str]) -> str:
    return (
        f"INSERT INTO {table.name} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
    )


def execute(connection: sa.Connection, sql: str, parameters: Any) -> sa.CursorResult[Any]:
    """`sql` marks its parameters with `?`, and they are a tuple."""
    is_sqlite = connection.dialect.name == "sqlite"
    return connection.exec_driver_sql(sql if is_sqlite else sql.replace("?", "%s"), parameters)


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
