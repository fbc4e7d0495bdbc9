"""Finding a site's tasks, and defining its own."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from hemacast.errors import Cause, Conflict, InvalidInput
from hemacast.intake.tables import TableFile, TableOptions
from hemacast.intake.tables.draft import Draft, critical_test_named, draft_task, is_reserved
from hemacast.labs.analyte import Choice, Quantity
from hemacast.labs.catalogue import ANALYTES
from hemacast.labs.loinc import ANY_NAME_BY_CODE, LOOK_ALIKE_BY_CODE
from hemacast.models.tasks import all_tasks
from hemacast.models.tasks.declaration import Task
from hemacast.models.tasks.outcomes import Labelled
from hemacast.models.tasks.site.declare import declared_by
from hemacast.models.tasks.site.definition import Definition, fault, refuse_any
from hemacast.services.isolation import read_isolated
from hemacast.services.site import Site
from hemacast.services.versions import as_answering
from hemacast.store import audit, tasks

MAX_TASKS = 100


class Defined(NamedTuple):
    task: Task
    is_new: bool


def tasks_of(site: Site) -> dict[str, Task]:
    with site.database.read() as connection:
        return tasks.every_task(connection)


def task_of(site: Site, name: str) -> Task:
    """As it is now defined. A built-in task needs no query."""
    if name in all_tasks():
        return all_tasks()[name]
    with site.database.read() as connection:
        return tasks.get_task(connection, name)


async def find_task(site: Site, name: str) -> Task:
    """`task_of`, for the event loop."""
    return all_tasks().get(name) or await asyncio.to_thread(task_of, site, name)


async def find_answering(site: Site, name: str) -> Task:
    """The task as its active version was trained, for the event loop."""
    if name in all_tasks():
        return all_tasks()[name]
    return await asyncio.to_thread(lambda: as_answering(site, task_of(site, name)))


def draft(file: TableFile, options: TableOptions) -> Draft:
    """A definition to start from. Nothing is stored."""
    return read_isolated(len(file.content), draft_task, file, options)


def define(site: Site, given: object, actor: str) -> Defined:
    """Add a task, or define it again. Its stored versions keep their own definitions."""
    task = declared_by(Definition.of(given).stated())
    refuse_any(_clashes(task))
    with site.database.write() as connection:
        tasks.lock_tasks(connection)
        earlier = tasks.revisions_of(connection, task.name)
        last = max(earlier, default=0)
        if earlier and earlier[last] is task:
            return Defined(task, False)
        if not earlier and len(tasks.every_task(connection)) - len(all_tasks()) >= MAX_TASKS:
            raise Conflict("too_many_tasks", f"A site has at most {MAX_TASKS} tasks of its own.")
        if not tasks.is_in_use(connection, task.name):
            tasks.drop_revisions(connection, task.name)
        elif changed := [cause for one in earlier.values() for cause in _changes(one, task)]:
            raise Conflict.of(changed)
        tasks.add_revision(connection, task.definition, last + 1, actor)
        audit.record(connection, actor, "task.define", task=task.name, revision=last + 1)
    return Defined(task, not earlier)


def remove(site: Site, task: Task, actor: str) -> None:
    """Only one that nothing stored refers to."""
    definition_of(task)
    with site.database.write() as connection:
        tasks.lock_tasks(connection)
        if tasks.is_in_use(connection, task.name):
            raise Conflict("task_in_use", f"{task.name} has a cohort or a version, so it stays.")
        tasks.drop_revisions(connection, task.name)
        audit.record(connection, actor, "task.remove", task=task.name)


def definition_of(task: Task) -> dict[str, object]:
    if task.definition is None:
        message = f"{task.name} is built in. To add to it, define a task that is based_on it."
        raise InvalidInput("built_in_task", message, "task")
    return task.definition


def _clashes(task: Task) -> Iterator[Cause]:
    """Checked only when it is defined: a later release may come to know one of these names."""
    if task.name in all_tasks():
        yield fault("name", "is that of a built-in task. To add to one, use based_on")
    target = task.outcome.label.name if isinstance(task.outcome, Labelled) else None
    for name in task.own:
        if name in ANALYTES:
            complaint = "is a known input, which keeps its units and limits. Write {}, or rename it"
            yield fault(f"inputs.{name}", complaint)
        elif is_reserved(name) or name == target:
            yield fault(f"inputs.{name}", "is the name of another field. Rename it")
        elif isinstance(task.own[name], Quantity) and (known := critical_test_named(name)):
            complaint = f"would hide critical values. Write {known} = {{}}, or rename another test"
            yield fault(f"inputs.{name}", complaint)
    if target and (target in ANALYTES or is_reserved(target)):
        yield fault("target", "is the name of another field. Rename it")
    codes = Counter(code for one in task.own.values() for code in one.loinc)
    for name, one in task.own.items():
        if any(
            codes[code] > 1 or code in ANY_NAME_BY_CODE | LOOK_ALIKE_BY_CODE for code in one.loinc
        ):
            yield fault(f"inputs.{name}.loinc", "has the code of another test")


def _changes(old: Task, new: Task) -> Iterator[Cause]:
    """What would give stored values or outcomes another meaning."""
    if _question(old) != _question(new):
        message = (
            f"{new.name} has a cohort or a version, so its outcome, event, classes, target and "
            "based_on cannot change. Give the new task another name."
        )
        yield Cause("task_in_use", message, "outcome")
    for name in old.own.keys() & new.own.keys():
        was, now = old.own[name], new.own[name]
        if isinstance(was, Choice) and isinstance(now, Choice):
            is_kept = was.levels.items() <= now.levels.items()
        else:
            is_kept = (
                isinstance(was, Quantity) and isinstance(now, Quantity) and was.unit == now.unit
            )
        if not is_kept:
            message = (
                f"Values of {name} are stored, so its unit cannot change, and levels can only be "
                "added at the end. Give the changed input another name."
            )
            yield Cause("task_in_use", message, f"inputs.{name}")


def _question(task: Task) -> tuple[object, ...]:
    target = task.outcome.label.name if isinstance(task.outcome, Labelled) else None
    return definition_of(task).get("based_on"), target, task.outcome.classes, task.event
