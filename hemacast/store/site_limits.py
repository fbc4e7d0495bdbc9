"""The versions of a site's own limits."""

import sqlalchemy as sa

from hemacast.labs.rules.site_limits import Changes
from hemacast.store import direct
from hemacast.store.database import Record, all_records, lock, one_record
from hemacast.store.ids import new_id
from hemacast.store.tables import site_limits

_NEWEST = "SELECT version, id FROM site_limits ORDER BY version DESC LIMIT 1"


def in_force(connection: sa.Connection) -> tuple[int, str]:
    """The newest set's version and id. Version 0 is the general set."""
    for version, set_id in direct.execute(connection, _NEWEST):
        return version, set_id
    return 0, ""


def changes_of(connection: sa.Connection, version: int) -> dict[str, float]:
    if version == 0:
        return {}
    query = site_limits.select().where(site_limits.c.version == min(version, 2**31 - 1))
    changes: dict[str, float] = one_record(connection, query, "version")["changes"]
    return changes


def list_sets(connection: sa.Connection) -> list[Record]:
    """Newest first."""
    return all_records(connection, site_limits.select().order_by(site_limits.c.version.desc()))


def lock_sets(connection: sa.Connection) -> None:
    lock(connection, "site_limits")


def add_set(
    connection: sa.Connection, version: int, changes: Changes, reason: str, actor: str
) -> None:
    row = {"version": version, "changes": changes, "reason": reason, "created_by": actor}
    connection.execute(site_limits.insert().values(id=new_id(), **row))
