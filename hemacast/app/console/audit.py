"""The audit trail: filtering it, asking who saw a patient, and exporting it."""

from datetime import date
from typing import Annotated
from urllib.parse import urlencode

from fastapi import Form, Request, Response

from hemacast.app.console.guard import Typed, console_router
from hemacast.app.console.pages import page, redirect
from hemacast.app.http.access import TheCaller
from hemacast.app.http.downloads import audit_file
from hemacast.app.http.parameters import Before
from hemacast.app.http.state import TheSite, site_of
from hemacast.errors import InvalidInput, NotFound, Refusal
from hemacast.services import audit, patients
from hemacast.services.register import Patient

router = console_router("admin")

_PAGE = 100
_Day = Annotated[date | None, Form()]


@router.get("/audit")
def show_audit(
    request: Request,
    *,
    actor: str = "",
    action: str = "",
    patient: str = "",
    cohort: str = "",
    since: str = "",
    until: str = "",
    before: Before = None,
) -> Response:
    try:
        days = _day(since), _day(until)
        search = audit.Search(actor.strip(), action, patient or None, cohort.strip(), *days)
        return _trail_page(request, search, before)
    except InvalidInput as refusal:
        return _trail_page(request, None, refusal=refusal)


@router.post("/audit/patient")
def find_patient(request: Request, typed: Typed, site: TheSite, caller: TheCaller) -> Response:
    """Posted, so that the identifier is in no URL."""
    try:
        found = patients.search(site, typed.get("patient_id", ""), None, caller)
        if not found:
            raise NotFound("unknown_patient", "No patient has exactly that identifier.")
    except (InvalidInput, NotFound) as refusal:
        return _trail_page(request, None, refusal=refusal)
    if len(found) > 1:
        return _trail_page(request, None, namesakes=found)
    return redirect(f"/audit?patient={found[0].id}")


@router.post("/audit/export")
def download_audit(
    request: Request, site: TheSite, caller: TheCaller, since: _Day = None, until: _Day = None
) -> Response:
    return audit_file(request, audit.export_trail(site, caller.name, since, until))


def _day(text: str) -> date | None:
    """A form sends its empty fields too."""
    try:
        return date.fromisoformat(text) if text else None
    except ValueError:
        raise InvalidInput("bad_period", "Write a day as 2026-03-31.") from None


def _trail_page(
    request: Request,
    search: audit.Search | None,
    before: str | None = None,
    refusal: Refusal | None = None,
    namesakes: list[Patient] | None = None,
) -> Response:
    """With no search, it lists nothing that could be taken for the answer to one."""
    site = site_of(request)
    events = audit.list_events(site, _PAGE, before, search) if search else None
    search = search or audit.Search()
    given = {name: value for name, value in search._asdict().items() if value}
    older = events and len(events) == _PAGE and urlencode(given | {"before": events[-1]["id"]})
    context = {"events": events, "given": given, "older": older, "namesakes": namesakes}
    return page(request, "audit", refusal, actions=audit.list_actions(site), **context)
