"""Telling whether a loaded version is still the stored one, without loading it again."""

import sqlalchemy as sa

from hemacast.store import direct

Stamp = tuple[object, ...]
_STAMP = (
    "SELECT version, created_at, erased_at, (SELECT max(id) FROM validations x "
    "WHERE x.task = v.task AND x.version = v.version) "
    "FROM versions v WHERE task = ? AND version = ?"
)


def version_stamp(connection: sa.Connection, task: str, version: int) -> Stamp:
    """When it was made, to the microsecond; when it was erased; and its latest validation."""
    if not 0 <= version < 2**31:
        return ()
    return tuple(*direct.execute(connection, _STAMP, (task, version)))
