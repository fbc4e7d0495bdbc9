"""SQL straight to the driver, for the statements behind every answer.

SQLAlchemy's handling of each row's parameters costs more than the database's insert.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa


def insert_sql(table: sa.Table, columns: Sequence[str]) -> str:
    return (
        f"INSERT INTO {table.name} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
    )


def execute_many(connection: sa.Connection, sql: str, rows: list[Any]) -> None:
    """`sql` marks its parameters with `?`, and each row is a tuple."""
    if rows:
        is_sqlite = connection.dialect.name == "sqlite"
        connection.exec_driver_sql(sql if is_sqlite else sql.replace("?", "%s"), rows)


def stored_time(connection: sa.Connection, time: datetime) -> datetime | str:
    """A UTC time in the form that SQLAlchemy gives the driver."""
    is_sqlite = connection.dialect.name == "sqlite"
    return time.isoformat(" ", "microseconds")[:26] if is_sqlite else time
