"""The audit trail."""

from datetime import date, datetime
from typing import Annotated, Any

from fastapi import Query, Request, Response
from pydantic import BaseModel

from hemacast.app.http.access import TheCaller, guarded_router
from hemacast.app.http.downloads import audit_file
from hemacast.app.http.parameters import Before, Limit
from hemacast.app.http.state import TheSite
from hemacast.services import audit

router = guarded_router("admin", "Audit")

Day = Annotated[date | None, Query(description="A day in UTC, which is included")]


class AuditEvent(BaseModel):
    id: str
    created_at: datetime
    actor: str
    action: str
    details: dict[str, Any]


@router.get("/v1/audit", response_model=list[AuditEvent])
def list_actions(
    site: TheSite,
    *,
    actor: Annotated[str | None, Query(description="A name, or an EHR's user")] = None,
    action: Annotated[str | None, Query(description="`patient.view`, or just `patient`")] = None,
    patient: Annotated[str | None, Query(description="An id from /v1/patients/search")] = None,
    cohort: Annotated[str | None, Query(description="A cohort's id or name")] = None,
    since: Day = None,
    until: Day = None,
    limit: Limit = 200,
    before: Before = None,
) -> list[dict[str, Any]]:
    """Who did and saw what, newest first. `GET /v1/predictions` lists the predictions."""
    search = audit.Search(actor, action, patient, cohort, since, until)
    return audit.list_events(site, limit, before, search)


@router.get(
    "/v1/audit/export", response_class=Response, responses={200: {"content": {"text/csv": {}}}}
)
def export_trail(
    request: Request, site: TheSite, caller: TheCaller, since: Day = None, until: Day = None
) -> Response:
    """Actions, and predictions with their inputs, oldest first. It holds patient data."""
    return audit_file(request, audit.export_trail(site, caller.name, since, until))
