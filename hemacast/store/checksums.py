"""Telling whether a loaded version is still the stored one, without loading it again."""

import sqlalchemy as sa

from hemacast.store import direct

Stamp = tuple[object, ...]
_STAMP = (
    "SELECT version, created_at, length(artifact), (SELECT max(id) FROM validations x "
    "WHERE x.task = v.task AND x.version = v.version) "
    "FROM versions v WHERE task = ? AND version = ?"
)


def version_stamp(connection: sa.Connection, task: str, version: int) -> Stamp:
    """The microsecond that it was made, its size and its latest validation. No blob is read."""
    if not 0 <= version < 2**31:
        return ()
    return tuple(*direct.execute(connection, _STAMP, (task, version)))
