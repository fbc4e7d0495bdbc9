"""Whether a model still holds, and bringing in the outcomes that show it."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import Annotated

from fastapi import Form, Query, Request, Response
from pydantic import BeforeValidator

from hemacast.app.console import trends
from hemacast.app.console.guard import Typed, console_router
from hemacast.app.console.pages import page, redirect
from hemacast.app.console.uploads import ChosenFiles, options_for
from hemacast.app.http.access import TheCaller
from hemacast.app.http.large_work import MAKES_COHORT, READS_MANY, TAKES_FILES
from hemacast.app.http.parameters import TheTask
from hemacast.app.http.state import TheSite
from hemacast.clock import now
from hemacast.errors import InvalidInput, Refusal
from hemacast.services import monitoring, outcome_files, recorded_cohorts, tasks, versions
from hemacast.services.baselines import Period
from hemacast.services.site_tasks import tasks_of

router = console_router("admin")

_Day = Annotated[date | None, BeforeValidator(lambda text: text or None)]  # An empty box is sent.


@router.get("/monitoring")
def most_pressing(site: TheSite) -> Response:
    described = tasks.describe_tasks(site)
    first = min(described, key=lambda task: (not task.review, not task.model))
    return redirect(f"/monitoring/{first.task}")


@router.get("/monitoring/{task}", dependencies=[READS_MANY])
def show_monitoring(
    request: Request,
    task: TheTask,
    site: TheSite,
    days: Annotated[int, Query(ge=1, le=365)] = 30,
    version: int | None = None,
    since: _Day = None,
    until: _Day = None,
) -> Response:
    figures = monitoring.monitor(site, task, days, version, Period(since, until))
    made = versions.list_versions(site, task)
    dates = [now().date() - timedelta(back) for back in reversed(range(days))]
    return page(
        request,
        "monitoring",
        task=task,
        declared=task,
        figures=figures,
        daily=[(day, figures.by_day.get(day, 0)) for day in dates],
        made=made,
        judged=next((one for one in made if one["version"] == figures.version), None),
        reviewed=[name for name in tasks_of(site) if monitoring.review_of(site, name)],
        trends=trends,
    )


@router.post("/monitoring/{task}/cohort", dependencies=[MAKES_COHORT])
def make_cohort(
    request: Request,
    task: TheTask,
    site: TheSite,
    caller: TheCaller,
    since: Annotated[_Day, Form()] = None,
    until: Annotated[_Day, Form()] = None,
    fair_sample: Annotated[bool, Form()] = False,
) -> Response:
    period = Period(since, until)
    try:
        stored = recorded_cohorts.make_cohort(site, task, period, caller.name, fair_sample)
    except InvalidInput as refusal:
        return page(request, "recorded_cohort", refusal, task=task, period=period)
    return redirect(f"/cohorts/{stored['id']}")


@router.get("/outcomes/{task}")
def outcomes_form(request: Request, task: TheTask) -> Response:
    return page(request, "outcomes", task=task, typed={}, done=None)


@router.post("/outcomes/{task}", **TAKES_FILES)
def upload_outcomes(
    request: Request,
    task: TheTask,
    typed: Typed,
    files: ChosenFiles,
    site: TheSite,
    caller: TheCaller,
) -> Response:
    try:
        options = options_for(files, _with_mapped_columns(typed))
        authority = typed.get("authority") or None
        done = outcome_files.record_file(site, task, files[0], options, authority, caller.name)
    except Refusal as refusal:
        return page(request, "outcomes", refusal, task=task, typed=typed, done=None)
    return page(request, "outcomes", task=task, typed=typed, done=done)


def _with_mapped_columns(typed: Mapping[str, str]) -> dict[str, str]:
    """This form asks for each name's header, where a cohort's asks for each header's name."""
    named = (key.partition(":") for key in typed if key.startswith("header:") and typed[key])
    return {**typed, **{f"column:{typed[''.join(key)]}": key[2] for key in named}}
