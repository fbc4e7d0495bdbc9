"""Cohorts, from files or from the patients on record."""

from datetime import date, datetime
from typing import Annotated, Any

from fastapi import File, Form, UploadFile
from pydantic import BaseModel, Field, ValidationError

from hemacast.app.http.access import TheCaller, guarded_router
from hemacast.app.http.large_work import MAKES_COHORT, TAKES_FILES, table_in
from hemacast.app.http.parameters import TASK_NAMES, Body, Limit, TheTask
from hemacast.app.http.problems import invalid_fields
from hemacast.app.http.state import TheSite
from hemacast.intake.tables import TableOptions
from hemacast.models.inference.model import Evidence
from hemacast.services import cohorts, recorded_cohorts
from hemacast.services.baselines import Period
from hemacast.services.site_tasks import task_of

router = guarded_router("admin", "Cohorts")

_READING = "JSON that settles how columns are read. " + " ".join(
    f"`{name}`: {(field.description or '').rstrip('.')}."
    for name, field in TableOptions.model_fields.items()
)
Reading = Annotated[str, Form(description=_READING)]


class CohortSummary(BaseModel):
    id: str
    task: str
    name: str
    evidence: Evidence
    rows: int
    fingerprint: str
    created_at: datetime
    created_by: str


class StoredCohort(CohortSummary):
    report: dict[str, Any]


class FromRecord(Body):
    since: date | None = Field(None, description="Patients assessed from this day")
    until: date | None = Field(None, description="And up to this day")
    fair_sample: bool = Field(False, description="Those with an outcome are like those without")


def options_in(reading: str) -> TableOptions:
    try:
        return TableOptions.model_validate_json(reading)
    except ValidationError as error:
        located = [{**cause, "loc": ("reading",)} for cause in error.errors()]
        raise invalid_fields(located) from None


@router.post(
    "/v1/monitoring/{task}/cohort",
    status_code=201,
    response_model=StoredCohort,
    dependencies=[MAKES_COHORT],
)
def make_cohort(
    task: TheTask, site: TheSite, caller: TheCaller, which: FromRecord | None = None
) -> dict[str, Any]:
    """A cohort of the patients on record who have an outcome, each with their baseline values."""
    which = which or FromRecord()
    period = Period(which.since, which.until)
    return recorded_cohorts.make_cohort(site, task, period, caller.name, which.fair_sample)


@router.post("/v1/cohorts", status_code=201, response_model=StoredCohort, **TAKES_FILES)
def upload_cohort(
    site: TheSite,
    caller: TheCaller,
    task: Annotated[str, Form(json_schema_extra=TASK_NAMES)],
    file: Annotated[
        list[UploadFile],
        File(description="CSV, TSV, Excel, SPSS, Stata or SAS; several are combined"),
    ],
    name: Annotated[str, Form(max_length=cohorts.MAX_NAME_LENGTH)] = "",
    reading: Reading = "{}",
) -> dict[str, Any]:
    """The reply's `report` shows how each column was read and what was set aside."""
    options = options_in(reading)
    files = [table_in(upload) for upload in file]
    new = cohorts.read_files(task_of(site, task), files, options, name)
    return cohorts.store_cohort(site, new, caller.name)


@router.get("/v1/cohorts", response_model=list[CohortSummary])
def list_cohorts(site: TheSite, limit: Limit = 200) -> list[dict[str, Any]]:
    return cohorts.list_cohorts(site, limit)


@router.get("/v1/cohorts/{id}", response_model=StoredCohort)
def get_cohort(id: str, site: TheSite) -> dict[str, Any]:
    return cohorts.get_cohort(site, id)
