"""The built-in tasks. A module of this package that defines `TASK` is one."""

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache

from hemacast.errors import NotFound
from hemacast.models.tasks.declaration import Task


@cache
def all_tasks() -> dict[str, Task]:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    modules = [importlib.import_module(f"{__name__}.{name}") for name in names]
    return {module.TASK.name: module.TASK for module in modules if hasattr(module, "TASK")}


def task_named(name: str) -> Task:
    """A built-in task. `services.site_tasks` also finds a site's own."""
    return task_among(all_tasks(), name)


def task_among(tasks: Mapping[str, Task], name: str) -> Task:
    if name not in tasks:
        fault = "There is no such task" if name else "The parameter `task` is missing or empty"
        message = f"{fault}. The tasks are: {', '.join(tasks)}."
        raise NotFound("unknown_task", message, "task")
    return tasks[name]
