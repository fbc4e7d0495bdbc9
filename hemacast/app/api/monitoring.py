"""How a task is doing in use, and the outcomes that show it."""

from datetime import date
from typing import Annotated

from fastapi import File, Form, Query, UploadFile

from hemacast.app.api.cohorts import Reading, options_in
from hemacast.app.http.access import TheCaller, guarded_router
from hemacast.app.http.large_work import READS_MANY, TAKES_FILES, table_in
from hemacast.app.http.parameters import TheTask
from hemacast.app.http.state import TheSite
from hemacast.services import monitoring, outcome_files
from hemacast.services.baselines import Period

router = guarded_router("admin", "Monitoring")


@router.get("/v1/monitoring/{task}", dependencies=[READS_MANY])
def monitor(
    task: TheTask,
    site: TheSite,
    days: Annotated[int, Query(ge=1, le=3660, description="For the counts of volume")] = 30,
    version: Annotated[int | None, Query(description="By default the active one")] = None,
    since: Annotated[date | None, Query(description="Judge patients assessed from then")] = None,
    until: Annotated[date | None, Query(description="And up to this day")] = None,
) -> monitoring.Monitoring:
    """Whether a version still holds: `status`, its `reasons`, and the figures behind them."""
    return monitoring.monitor(site, task, days, version, Period(since, until))


@router.post("/v1/outcomes/{task}", **TAKES_FILES)
def upload_outcomes(
    task: TheTask,
    site: TheSite,
    caller: TheCaller,
    file: Annotated[UploadFile, File(description="A table of patient ids and outcomes")],
    authority: Annotated[str | None, Form(description="Who issued the ids")] = None,
    reading: Reading = "{}",
) -> outcome_files.RecordedOutcomes:
    """Each row replaces its patient's outcome. The reply names every row that was not used."""
    table = table_in(file)
    return outcome_files.record_file(site, task, table, options_in(reading), authority, caller.name)
