"""Jobs on a cohort. Whatever can be refused is refused now, not after a wait."""

from collections.abc import Mapping
from contextlib import nullcontext, suppress
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic import BaseModel, Field

from hemacast.errors import InvalidInput, Unavailable
from hemacast.models.training.recipe import Recipe
from hemacast.services.cohorts import NewCohort, store_in, written_ahead
from hemacast.services.isolation import run_isolated
from hemacast.services.own_site import with_own_site
from hemacast.services.site import Site
from hemacast.store import activation, audit, cohorts, jobs, versions
from hemacast.store.tasks import get_task

Kind = jobs.Kind

_LARGE_ROWS = 20_000  # Checking more would stop the serving process for a noticeable time.


class Training(NamedTuple):
    method: str | None = None  # by default the task's own
    options: Mapping[str, Any] = {}


class Evaluation(NamedTuple):
    version: int | None = None  # by default the active or suspended one
    against: int | None = None  # to pair it with; by default the active one, if that is another


class Recalibration(NamedTuple):
    version: int | None = None  # the parent; by default the active or suspended one


Work = Training | Evaluation | Recalibration


class Job(BaseModel):
    id: str
    kind: Kind
    task: str
    state: jobs.State
    progress: float = Field(description="0 to 1")
    version: int | None = Field(description="The one that it made, or that it evaluates")
    headline: dict[str, Any] | None
    error: str | None
    cohort_id: str | None
    cohort_name: str | None = Field(description="Null once the cohort is erased")
    method: str | None
    options: dict[str, Any]
    attempts: int
    created_at: datetime
    created_by: str
    heartbeat_at: datetime | None
    finished_at: datetime | None

    @property
    def is_unfinished(self) -> bool:
        return self.state in jobs.UNFINISHED


def submit(site: Site, cohort_id: str, work: Work, actor: str, task: str | None = None) -> Job:
    """Queue a job for a worker. `task`, if given, must be the cohort's."""
    with site.database.read() as connection:
        is_large = cohorts.get_cohort(connection, cohort_id)["rows"] > _LARGE_ROWS
    asked = cohort_id, work, task
    plan: dict[str, Any] = (
        run_isolated(__name__, with_own_site, site.settings, _plan_at, *asked)
        if is_large
        else _plan_at(site, *asked)
    )
    with site.database.write() as connection:
        job = Job(**jobs.get_job(connection, _add(connection, cohort_id, plan, actor)))
    with suppress(Unavailable):  # The job is queued, and a sweep will send it.
        send(site, job.id)
    return job


def add_claimed(site: Site, cohort: NewCohort | str, work: Work, actor: str) -> jobs.Claim:
    """Add a job that this process will run, on a stored cohort's id or on a new cohort.

    If either the cohort or the job is refused, neither stays.
    """
    plan = _plan_at(site, cohort, work, None)
    ahead = nullcontext(cohort) if isinstance(cohort, str) else written_ahead(site, cohort)
    with ahead as rest, site.database.write() as connection:
        cohort_id = rest if isinstance(rest, str) else store_in(connection, rest, actor)
        job_id = _add(connection, cohort_id, plan, actor)
        claim = jobs.claim_job(connection, job_id)  # before any worker can see it
    assert claim is not None
    return claim


def _plan_at(site: Site, cohort: NewCohort | str, work: Work, task: str | None) -> dict[str, Any]:
    with site.database.read() as connection:
        return _plan(connection, cohort, work, task)


def _plan(
    connection: sa.Connection, cohort: NewCohort | str, work: Work, expected_task: str | None
) -> dict[str, Any]:
    """The columns of a job that can be run."""
    task = (
        cohorts.get_cohort(connection, cohort)["task"]
        if isinstance(cohort, str)
        else cohort.task.name
    )
    if expected_task not in (None, task):
        raise InvalidInput("wrong_task", f"The cohort was uploaded for {task}.", "task")
    job: dict[str, Any]
    if isinstance(work, Training):
        recipe = Recipe.of(get_task(connection, task), work.method, work.options)
        recipe.select(
            cohorts.load_cohort(connection, cohort) if isinstance(cohort, str) else cohort.cohort
        )
        job = {"kind": "train", "method": recipe.method.name, "options": recipe.options()}
        return job | {"task": task}
    number = work.version
    if number is None:
        current = activation.current(connection, task)
        number = current["version"] if current else activation.active_version(connection, task)
    job = {"task": task, "method": versions.load_version(connection, task, number).model.method}
    if isinstance(work, Recalibration):
        return job | {"kind": "recalibrate", "options": {"parent": number}}
    against = (
        activation.active_by_task(connection).get(task) if work.against is None else work.against
    )
    if against is None or against == number:
        return job | {"kind": "evaluate", "options": {}, "version": number}
    versions.load_version(connection, task, against)
    return job | {"kind": "evaluate", "options": {"against": against}, "version": number}


def _add(connection: sa.Connection, cohort_id: str, plan: dict[str, Any], actor: str) -> str:
    task = cohorts.lock_cohort(connection, cohort_id)["task"]  # It may have been erased since.
    job_id = jobs.add_job(connection, actor, cohort_id=cohort_id, **plan)
    audit.record(connection, actor, f"job.{plan['kind']}", job=job_id, task=task, cohort=cohort_id)
    return job_id


def send(site: Site, job_id: str) -> bool:
    """Tell a worker of a committed job. If the broker is down, a later sweep does."""
    if not site.broker.send(job_id):
        return False
    with site.database.write() as connection:
        jobs.mark_sent(connection, job_id)
    return True


def sweep(site: Site) -> None:
    """Send again the jobs whose worker died or whose message may be lost."""
    with site.database.write() as connection:
        waiting = jobs.sweep(connection, timedelta(seconds=site.settings.job_lease_seconds))
    for job_id in waiting:
        if not send(site, job_id):
            break


def list_jobs(site: Site, limit: int = 200) -> list[Job]:
    with site.database.read() as connection:
        return [Job(**job) for job in jobs.list_jobs(connection, limit)]


def get_job(site: Site, job_id: str) -> Job:
    with site.database.read() as connection:
        return Job(**jobs.get_job(connection, job_id))


def cancel(site: Site, job_id: str, actor: str) -> Job:
    with site.database.write() as connection:
        cancel_in(connection, job_id, actor)
        return Job(**jobs.get_job(connection, job_id))


def cancel_in(connection: sa.Connection, job_id: str, actor: str) -> None:
    """Cancel a job within a transaction."""
    if jobs.cancel(connection, job_id):
        audit.record(connection, actor, "job.cancel", job=job_id)
