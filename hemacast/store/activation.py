"""Which version answers for each task, or is suspended."""

import sqlalchemy as sa

from hemacast.errors import Conflict
from hemacast.store import direct
from hemacast.store.database import Record, all_records, upsert
from hemacast.store.tables import active_versions
from hemacast.store.tables.models import suspensions

_ACTIVE = str(sa.select(active_versions.c.task, active_versions.c.version))


def active_by_task(connection: sa.Connection) -> dict[str, int]:
    return dict(direct.execute(connection, _ACTIVE))


def no_active_model(task: str) -> Conflict:
    message = (
        f"No model is active for {task}, so it cannot assess anyone yet. An admin trains one on "
        f"this site's patients with `hemacast train {task} FILE --activate`, or in the console."
    )
    return Conflict("no_active_model", message)


def active_version(connection: sa.Connection, task: str) -> int:
    version = active_by_task(connection).get(task)
    if version is not None:
        return version
    if suspension := suspension_of(connection, task):
        raise Conflict("no_active_model", about_suspension(suspension))
    raise no_active_model(task)


def suspension_of(connection: sa.Connection, task: str) -> Record | None:
    return _row(connection, suspensions, task)


def about_suspension(suspension: Record) -> str:
    reason = suspension["reason"].rstrip(".")
    return f"An admin has suspended the model, so it gives no estimate. The reason: {reason}."


def current(connection: sa.Connection, task: str) -> Record | None:
    """The active or else the suspended `version`, and the `previous` one that answered."""
    return _row(connection, active_versions, task) or suspension_of(connection, task)


def _row(connection: sa.Connection, table: sa.Table, task: str) -> Record | None:
    return next(iter(all_records(connection, table.select().where(table.c.task == task))), None)


def set_active(
    connection: sa.Connection, task: str, version: int, forced_reason: str | None
) -> None:
    """Ends any suspension. A rollback never leads to a version that was suspended."""
    before = current(connection, task) or {"version": version, "previous": None}
    takes_over = before["version"] != version and not suspension_of(connection, task)
    previous = before["version" if takes_over else "previous"]
    connection.execute(suspensions.delete().where(suspensions.c.task == task))
    row = {"task": task, "version": version, "forced_reason": forced_reason}
    upsert(
        connection, active_versions, row | {"previous": None if previous == version else previous}
    )


def suspend(connection: sa.Connection, task: str, reason: str) -> int:
    """Stop the active version, or restate why it is stopped. Returns its number."""
    if (before := current(connection, task)) is None:
        raise Conflict("no_active_model", f"No model is active for {task}, so none was suspended.")
    connection.execute(active_versions.delete().where(active_versions.c.task == task))
    row = {name: before[name] for name in ("task", "version", "previous")}
    upsert(connection, suspensions, row | {"reason": reason})
    return int(before["version"])
