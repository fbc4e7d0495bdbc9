"""SELECTs straight to the driver, for the reads behind every answer and every message."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from hemacast.store.direct import execute

_AT_ONCE = 500


def select_among(connection: sa.Connection, sql: str, among: Collection[object]) -> list[Any]:
    """`sql` has `IN ({})` where the values go. There may be any number of them."""
    values, rows = tuple(among), []
    for start in range(0, len(values), _AT_ONCE):
        some = values[start : start + _AT_ONCE]
        rows += execute(connection, sql.format(",".join("?" * len(some))), some)
    return rows
