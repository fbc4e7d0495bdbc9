"""Starting jobs on a stored cohort, watching them and cancelling them."""

from collections.abc import Mapping
from typing import Annotated, Any

from fastapi import Form, Request, Response

from hemacast.app.console.guard import Typed, console_router
from hemacast.app.console.pages import page, redirect
from hemacast.app.http.access import TheCaller
from hemacast.app.http.large_work import READS_MANY
from hemacast.app.http.state import TheSite, site_of
from hemacast.errors import InvalidInput, Refusal
from hemacast.services import cohorts, jobs, versions
from hemacast.services.site import Site
from hemacast.services.site_tasks import task_of

router = console_router("admin")


@router.get("/cohorts/{id}")
def show_cohort(request: Request, id: str, method: str | None = None) -> Response:
    return _cohort_page(request, id, method, {})


@router.post("/cohorts/{id}/train", dependencies=[READS_MANY])
def train(request: Request, id: str, typed: Typed, site: TheSite, caller: TheCaller) -> Response:
    method = typed.get("method")
    options = {name: text for name, text in typed.items() if name != "method" and text}
    try:
        job = jobs.submit(site, id, jobs.Training(method, options), caller.name)
    except InvalidInput as refusal:
        return _cohort_page(request, id, method, typed, refusal)
    return redirect(f"/jobs/{job.id}")


@router.post("/cohorts/{id}/validate")
def validate(
    id: str, version: Annotated[int, Form()], site: TheSite, caller: TheCaller
) -> Response:
    job = jobs.submit(site, id, jobs.Evaluation(version), caller.name)
    return redirect(f"/jobs/{job.id}")


@router.post("/cohorts/{id}/recalibrate")
def recalibrate(
    id: str, version: Annotated[int, Form()], site: TheSite, caller: TheCaller
) -> Response:
    job = jobs.submit(site, id, jobs.Recalibration(version), caller.name)
    return redirect(f"/jobs/{job.id}")


@router.get("/jobs")
def list_jobs(request: Request, site: TheSite) -> Response:
    listed = jobs.list_jobs(site)
    made = {name: _by_number(site, name) for name in {job.task for job in listed}}
    return page(request, "jobs", jobs=listed, made=made)


@router.get("/jobs/{id}")
def show_job(request: Request, id: str, site: TheSite) -> Response:
    job = jobs.get_job(site, id)
    its_version = None if job.version is None else _by_number(site, job.task)[job.version]
    return page(request, "job", job=job, is_unfinished=job.is_unfinished, its_version=its_version)


@router.post("/jobs/{id}/cancel")
def cancel_job(id: str, site: TheSite, caller: TheCaller) -> Response:
    jobs.cancel(site, id, caller.name)
    return redirect(f"/jobs/{id}")


def _by_number(site: Site, task: str) -> dict[int, dict[str, Any]]:
    return {one["version"]: one for one in versions.list_versions(site, task_of(site, task))}


def _cohort_page(
    request: Request,
    cohort_id: str,
    method_name: str | None,
    typed: Mapping[str, str],
    refusal: Refusal | None = None,
) -> Response:
    site = site_of(request)
    cohort = cohorts.get_cohort(site, cohort_id)
    task = task_of(site, cohort["task"])
    method = task.method(method_name)
    return page(
        request,
        "cohort",
        refusal,
        cohort=cohort,
        task=task,
        method=method,
        options=task.option_schemas(method),
        typed=typed,
        made=versions.list_versions(site, task),
        holding=cohorts.versions_holding(site, cohort),
    )
