"""Discovery and the service calls."""

from typing import Any

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool

from hemacast.app.cds import relevance
from hemacast.app.cds.calls import Call, Chart, MissingPrefetch, parse_call, read_chart
from hemacast.app.cds.cards import Card, answer_card, could_not_assess
from hemacast.app.cds.discovery import describe_service
from hemacast.app.cds.tokens import cds_client
from hemacast.app.http import bodies, limits
from hemacast.app.http.access import caller_of, guarded_router
from hemacast.app.http.problems import MEDIA_TYPE, problem_response
from hemacast.app.http.state import TheSite, site_of
from hemacast.callers import Caller
from hemacast.errors import Conflict, InvalidInput
from hemacast.intake.fhir.searches import Part, identify_parts, queries
from hemacast.models.tasks.declaration import Task
from hemacast.services import assessing, audit, charts, code_maps, diagnosis_codes
from hemacast.services.cards import card_record
from hemacast.services.large_messages import apart_if_large
from hemacast.services.site import Site
from hemacast.services.site_tasks import find_answering, tasks_of
from hemacast.services.versions import as_answering

router = guarded_router("client", "CDS Hooks", identify=cds_client)


@router.get("/cds-services", summary="Discovery")
def discover_services(site: TheSite) -> dict[str, Any]:
    maps = code_maps.all_maps(site)
    return {
        "services": [
            describe_service(as_answering(site, task), maps) for task in tasks_of(site).values()
        ]
    }


@router.post(
    "/cds-services/{task}",
    summary="Cards for the patient in view",
    responses={
        412: {"description": "A needed part of the chart is missing", "content": {MEDIA_TYPE: {}}}
    },
    openapi_extra=bodies.takes(
        {"application/json": bodies.AN_OBJECT}, bodies.TASK_PARAMETER | {"in": "path"}
    ),
    max_body_size=limits.MESSAGE_BODY,
)
async def call_service(request: Request) -> Response:
    site, caller, body = site_of(request), caller_of(request), await request.body()
    console = site.settings.public_url or str(request.base_url).rstrip("/")
    asked = caller, request.path_params["task"], body, console
    try:
        cards = await apart_if_large(site, caller.id, len(body), _cards, *asked)
    except MissingPrefetch as refusal:
        return problem_response(412, refusal.causes)
    return JSONResponse({"cards": cards})


async def _cards(site: Site, caller: Caller, name: str, body: bytes, console: str) -> list[Card]:
    task = await find_answering(site, name)
    call, parts = await run_in_threadpool(_parse, body)
    if call.fhir_server:
        maps = await run_in_threadpool(code_maps.all_maps, site)
        await charts.complete(site, call.source, queries(task, maps), parts)
    chart = await run_in_threadpool(read_chart, site, task, call.source.patient_id, parts)
    cards = await run_in_threadpool(_without_assessing, site, task, chart)
    prediction = None
    if cards is None:
        cards, prediction = await _assess(site, caller, task, chart, console)
    if cards or prediction:
        seen = call.context.user_id, task.name, prediction, chart.subject.identity
        await run_in_threadpool(audit.record_ehr_view, site, caller, *seen)
    return cards


def _parse(body: bytes) -> tuple[Call, list[Part]]:
    call = parse_call(body)
    return call, identify_parts(call.prefetch or {})


def _without_assessing(site: Site, task: Task, chart: Chart) -> list[Card] | None:
    """The cards for a patient to whom the task does not apply, or None if it does."""
    if chart.subject.has_died:
        return []
    if not task.diagnosis:
        if relevance.has_results_for(task, chart.reconciled):
            return None
    elif diagnosis_codes.is_diagnosed(site, task, chart.diagnoses):
        return None
    else:
        diagnosis_codes.count_passed_over(site, task)
    cause = relevance.why_unseen(task, chart)
    if cause is None:
        return []
    refusal = assessing.with_critical_values(InvalidInput.of([cause]), chart.reconciled)
    return [could_not_assess(task, refusal.causes, chart.reconciled)]


async def _assess(
    site: Site, caller: Caller, task: Task, chart: Chart, console: str
) -> tuple[list[Card], str | None]:
    """The cards, and the id of the prediction if there is one."""
    reconciled = chart.reconciled
    try:
        answer = await assessing.assess_report(site, task, reconciled, caller, "cds-hooks")
    except (InvalidInput, Conflict) as refusal:
        is_normal = relevance.is_normal_refusal(task, refusal.causes, chart)
        return [] if is_normal else [could_not_assess(task, refusal.causes, reconciled)], None
    if relevance.is_normal_answer(task, answer, chart):
        return [], answer.id
    record = await run_in_threadpool(card_record, site, answer)
    if record.is_overridden:
        return [], answer.id
    page = f"patients/{record.patient}" if record.patient else f"assessments/{answer.id}"
    return [answer_card(task, answer, reconciled, f"{console}/{page}")], answer.id
