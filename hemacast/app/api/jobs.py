"""Training, evaluation and recalibration jobs."""

from typing import Any

from pydantic import Field

from hemacast.app.http.access import TheCaller, guarded_router
from hemacast.app.http.large_work import READS_MANY
from hemacast.app.http.parameters import Body, Limit
from hemacast.app.http.state import TheSite
from hemacast.errors import InvalidInput
from hemacast.services import jobs

router = guarded_router("admin", "Jobs")

_OF_SOME_KINDS = ("method", "options", "version", "against")


class JobRequest(Body):
    model_config = Body.model_config | {
        "json_schema_extra": {"examples": [{"cohort_id": "the id from POST /v1/cohorts"}]}
    }

    cohort_id: str
    kind: jobs.Kind = "train"
    task: str | None = Field(None, description="If given, it must be the cohort's task")
    method: str | None = Field(None, description="To train; by default the task's own")
    options: dict[str, Any] = Field({}, description="To train; GET /v1/tasks/{task} lists them")
    version: int | None = Field(
        None, description="To evaluate or recalibrate; by default the active one"
    )
    against: int | None = Field(
        None, description="To pair an evaluation with; by default the active one"
    )


@router.post("/v1/jobs", status_code=202, dependencies=[READS_MANY])
def submit_job(job: JobRequest, site: TheSite, caller: TheCaller) -> jobs.Job:
    """Training and recalibration make a version, but do not activate it. Evaluation adds to one."""
    kinds: dict[str, jobs.Work] = {
        "train": jobs.Training(job.method, job.options),
        "evaluate": jobs.Evaluation(job.version, job.against),
        "recalibrate": jobs.Recalibration(job.version),
    }
    work = kinds[job.kind]
    given = {name for name in _OF_SOME_KINDS if getattr(job, name) not in (None, {})}
    if not given <= set(work._fields):
        message = (
            "method and options are for training, version is for the kinds evaluate and "
            "recalibrate, and against is for evaluate."
        )
        raise InvalidInput("wrong_kind", message, "kind")
    return jobs.submit(site, job.cohort_id, work, caller.name, job.task)


@router.get("/v1/jobs")
def list_jobs(site: TheSite, limit: Limit = 200) -> list[jobs.Job]:
    return jobs.list_jobs(site, limit)


@router.get("/v1/jobs/{id}")
def get_job(id: str, site: TheSite) -> jobs.Job:
    return jobs.get_job(site, id)


@router.post("/v1/jobs/{id}/cancel")
def cancel_job(id: str, site: TheSite, caller: TheCaller) -> jobs.Job:
    return jobs.cancel(site, id, caller.name)
