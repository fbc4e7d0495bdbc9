"""Scoring a table for someone who wants it back with the answers."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from hemacast.errors import Conflict
from hemacast.intake.tables import ImportReport, Survey, TableFile, TableOptions, survey
from hemacast.models.inference.version import AnyVersion
from hemacast.models.tasks.declaration import Task
from hemacast.services import versions
from hemacast.services.isolation import read_isolated
from hemacast.services.site import Site
from hemacast.services.site_limits import limits_in_force
from hemacast.services.table_scoring import AssessedTable, Scoring
from hemacast.store import audit, patients

_T = TypeVar("_T")
_IDS_AT_ONCE = 1000


def preview(task: Task, file: TableFile, options: TableOptions) -> Survey:
    """How the file would be read."""
    return read_isolated(len(file.content), partial(survey, is_cohort=False), task, [file], options)


def score(
    site: Site,
    task: Task,
    file: TableFile,
    options: TableOptions,
    actor: str,
    render: Callable[[AssessedTable], _T],
    *,
    number: int | None = None,
    with_source: bool = False,
) -> tuple[AnyVersion | None, ImportReport, _T]:
    """Score it with a version, by default the active one. Only the run goes on record.

    `render` runs in the reader's process, so that no row's objects come into this one.
    """
    limits = limits_in_force(site)
    try:
        answerer = versions.answerer(site, task, number)
        scoring = Scoring(answerer.task, answerer, limits, with_source)
    except Conflict as obstacle:
        scoring = Scoring(task, obstacle, limits, with_source)
    report, named, rendered = read_isolated(len(file.content), scoring.score, file, options, render)
    version = scoring.version
    with site.database.write() as connection:
        run = {"task": task.name, "version": version and version.number, "rows": report.rows}
        run["limits_version"] = limits.version
        event_id = audit.record(connection, actor, "table.predict", **run)
    _file_under_patients(site, event_id, named)
    return version, report, rendered


def _file_under_patients(site: Site, event_id: str, patient_ids: Sequence[str]) -> None:
    """A table names no authority, so this is each patient on record with one of these ids."""
    for start in range(0, len(patient_ids), _IDS_AT_ONCE):
        with site.database.read() as connection:
            found = patients.with_values(connection, {*patient_ids[start : start + _IDS_AT_ONCE]})
        if found:
            with site.database.write() as connection:
                audit.add_patients(connection, event_id, [record.id for record in found])
