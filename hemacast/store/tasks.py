"""A site's tasks: the built-in ones, and its own, which are read each time so no process lags."""

from typing import Any

import orjson
import sqlalchemy as sa

from hemacast.labs.analyte import Choice
from hemacast.models.tasks import all_tasks, task_among
from hemacast.models.tasks.declaration import Task
from hemacast.models.tasks.site.declare import declared_from
from hemacast.store import direct
from hemacast.store.database import lock
from hemacast.store.tables import cohorts, jobs, site_tasks, versions

_OTHER = site_tasks.alias()
_LAST = sa.select(sa.func.max(_OTHER.c.revision)).where(_OTHER.c.name == site_tasks.c.name)
_NEWEST = sa.select(site_tasks.c.definition).where(site_tasks.c.revision == _LAST.scalar_subquery())
_ALL = str(_NEWEST.order_by(site_tasks.c.name))
_ONE = _NEWEST.where(site_tasks.c.name == sa.bindparam("name"))


def every_task(connection: sa.Connection) -> dict[str, Task]:
    own = [declared_from(stored) for (stored,) in direct.execute(connection, _ALL, ())]
    return all_tasks() | {task.name: task for task in own}


def get_task(connection: sa.Connection, name: str) -> Task:
    if name in all_tasks():
        return all_tasks()[name]
    stored = name.isprintable() and connection.scalar(_ONE, {"name": name})
    return declared_from(stored) if stored else task_among(every_task(connection), name)


def lock_tasks(connection: sa.Connection) -> None:
    lock(connection, "site_tasks")


def revisions_of(connection: sa.Connection, name: str) -> dict[int, Task]:
    """Oldest first."""
    columns = site_tasks.c.revision, site_tasks.c.definition
    query = sa.select(*columns).where(site_tasks.c.name == name).order_by(columns[0])
    return {number: declared_from(stored) for number, stored in connection.execute(query)}


def choices_ever(connection: sa.Connection, task: Task) -> dict[str, Choice]:
    """Every choice that its stored answers may hold. A level keeps its code in each revision."""
    revisions = revisions_of(connection, task.name).values() if task.definition else [task]
    analytes = (analyte for one in revisions for analyte in one.analytes.values())
    return {one.name: one for one in analytes if isinstance(one, Choice)}


def add_revision(connection: sa.Connection, stated: Any, revision: int, actor: str) -> None:
    row = {"name": stated["name"], "revision": revision, "created_by": actor}
    connection.execute(site_tasks.insert().values(definition=orjson.dumps(stated).decode(), **row))


def drop_revisions(connection: sa.Connection, name: str) -> None:
    connection.execute(site_tasks.delete().where(site_tasks.c.name == name))


def is_in_use(connection: sa.Connection, name: str) -> bool:
    """Whether a cohort, a job or a version of it is stored. Every answer has a version."""
    queries = (
        sa.select(sa.exists().where(table.c.task == name)) for table in (cohorts, jobs, versions)
    )
    return any(map(connection.scalar, queries))
