"""Cohorts: reading them from a site's files, storing them and listing them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import sqlalchemy as sa

from hemacast.errors import Conflict
from hemacast.intake.tables import Survey, TableFile, TableOptions, read_cohort, survey
from hemacast.intake.tables.report import ImportReport
from hemacast.labs.cohort import Cohort
from hemacast.models.inference.model import Evidence
from hemacast.models.tasks.declaration import Task
from hemacast.models.tasks.synthetic import synthetic_cohort
from hemacast.services.isolation import read_isolated
from hemacast.services.site import Site
from hemacast.store import audit, cohorts, mappings, tasks, versions
from hemacast.store.cohorts import PackedCohort
from hemacast.store.database import Record

MAX_NAME_LENGTH = 200


class NewCohort(NamedTuple):
    """A cohort that is ready to be stored."""

    task: Task
    name: str
    cohort: Cohort
    packed: PackedCohort
    report: ImportReport | None
    evidence: Evidence = "site-cohort"


def preview_files(
    site: Site, task: Task, files: Sequence[TableFile], options: TableOptions, recall: bool
) -> Survey:
    """How the files would be read. With `recall`, the last mapping of their layout is added."""
    with site.database.read() as connection:
        remembered = mappings.mappings_for(connection, task.name) if recall else {}
    found = read_isolated(_size(files), survey, task, files, options, remembered)
    found.notes += notes_on_repeat(site, task, found.fingerprint or "")
    return found


def notes_on_repeat(site: Site, task: Task, fingerprint: str) -> list[str]:
    """A note, if a cohort with these very rows is stored already."""
    with site.database.read() as connection:
        return _notes_on_repeat(connection, task.name, fingerprint)


def _notes_on_repeat(connection: sa.Connection, task: str, fingerprint: str) -> list[str]:
    earlier = cohorts.first_with_fingerprint(connection, task, fingerprint)
    if earlier is None:
        return []
    when = f"{earlier['created_at']:%Y-%m-%d %H:%M} UTC"
    return [f"The same rows were uploaded before, at {when}, and are still stored."]


def read_files(
    task: Task, files: Sequence[TableFile], options: TableOptions, name: str | None = None
) -> NewCohort:
    """With no name, it takes the files' names."""
    name = name or " + ".join(file.name for file in files)
    cohort, report = read_isolated(_size(files), read_cohort, task, files, options)
    return NewCohort(task, name, cohort, PackedCohort.of(cohort), report)


def _size(files: Sequence[TableFile]) -> int:
    return sum(len(file.content) for file in files)


def make_synthetic(task: Task, name: str, patients: int) -> NewCohort:
    cohort = synthetic_cohort(task, patients, seed=0)
    return NewCohort(task, name, cohort, PackedCohort.of(cohort), None, "synthetic")


def store_cohort(site: Site, new: NewCohort, actor: str) -> Record:
    with written_ahead(site, new) as rest, site.database.write() as connection:
        return cohorts.get_cohort(connection, store_in(connection, rest, actor))


@contextmanager
def written_ahead(site: Site, new: NewCohort) -> Iterator[NewCohort]:
    """Gives what is left for `store_in`, which is little enough for one transaction."""
    with cohorts.written_ahead(site.database, new.packed) as rest:
        yield new._replace(packed=rest)


def store_in(connection: sa.Connection, new: NewCohort, actor: str) -> str:
    """Store a cohort within a transaction, and remember how it was read. Returns its id."""
    task, name = new.task.name, "".join(filter(str.isprintable, new.name[:MAX_NAME_LENGTH]))
    if new.task.definition:
        tasks.lock_tasks(connection)
        if tasks.get_task(connection, task).definition != new.task.definition:
            message = f"{task} was defined again while the files were read. Send them again."
            raise Conflict("task_changed", message)
    report = new.report.model_dump(mode="json") if new.report else {}
    if new.report and new.report.layout:
        report["notes"] += _notes_on_repeat(connection, task, new.packed.fingerprint)
        mappings.set_mapping(connection, task, new.report.layout, new.report.mapping)
    cohort_id = cohorts.add_cohort(
        connection, task, name or "unnamed", new.packed, report, actor, new.evidence
    )
    audit.record(connection, actor, "cohort.add", cohort=cohort_id, task=task, rows=len(new.cohort))
    return cohort_id


def list_cohorts(site: Site, limit: int = 200) -> list[Record]:
    with site.database.read() as connection:
        return cohorts.list_cohorts(connection, limit)


def get_cohort(site: Site, cohort_id: str) -> Record:
    """Everything but the patients' values."""
    with site.database.read() as connection:
        return cohorts.get_cohort(connection, cohort_id)


def versions_holding(site: Site, cohort: Record) -> list[Record]:
    """The versions whose artifacts may contain this cohort's rows."""
    with site.database.read() as connection:
        return versions.versions_holding(connection, cohort)
