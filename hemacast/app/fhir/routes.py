"""The FHIR routes."""

from collections.abc import Mapping, Sequence

import orjson
from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from hemacast.app.fhir.replies import capability_statement, operation_outcome, risk_assessment
from hemacast.app.http import bodies, limits
from hemacast.app.http.access import caller_of, guarded_router
from hemacast.app.http.json_body import parse_json
from hemacast.app.http.problems import headers_for, status_of
from hemacast.app.http.state import site_of
from hemacast.callers import Caller
from hemacast.clock import now
from hemacast.errors import Cause, InvalidInput, Refusal
from hemacast.intake.fhir.patient import Subject, subject_of
from hemacast.intake.fhir.reader import read_fhir
from hemacast.intake.fhir.resources import FHIR_JSON, gather, parameter_values
from hemacast.intake.results.cautions import RESULTS_WITHHELD
from hemacast.intake.results.reconcile import Reconciled
from hemacast.models.tasks.declaration import Task
from hemacast.services import assessing
from hemacast.services.large_messages import apart_if_large
from hemacast.services.site import Site
from hemacast.services.site_tasks import task_of

_CONTENT = {FHIR_JSON: bodies.AN_OBJECT}
# FHIR's clients may add these to any request.
_GENERAL = [
    {"name": name, "in": "query", "description": "The reply is always compact JSON", **bodies.TEXT}
    for name in ("_format", "_pretty")
]
_STARTED = now()


class FhirResponse(Response):
    media_type = FHIR_JSON


def error_response(
    status: int, causes: Sequence[Cause], headers: Mapping[str, str] | None = None
) -> Response:
    body = orjson.dumps(operation_outcome(status, causes))
    return FhirResponse(body, status, {**headers_for(status), **(headers or {})})


def _refuse(_request: Request, refusal: Refusal) -> Response:
    return error_response(status_of(refusal), refusal.causes)


router = guarded_router("client", "FHIR", refuse=_refuse)
open_router = APIRouter(tags=["FHIR"])


def _read(site: Site, named: list[str], body: bytes) -> tuple[Task, Reconciled, Subject]:
    document = parse_json(body)
    names = {*named, *parameter_values(document, "task")}
    if len(names) > 1:
        raise InvalidInput("several_tasks", "The request names more than one task.", "task")
    task = task_of(site, next(iter(names), ""))
    resources = gather([document])
    subject = subject_of(resources)
    return task, assessing.report_reader(site, task).read(read_fhir(resources, subject)), subject


@router.post(
    "/fhir/$predict",
    summary="Assess a Bundle",
    response_class=Response,
    responses={200: {"content": _CONTENT}, **bodies.refusals_as(_CONTENT)},
    openapi_extra=bodies.takes(_CONTENT, bodies.TASK_PARAMETER | {"required": False}, *_GENERAL),
    max_body_size=limits.MESSAGE_BODY,
)
async def predict_from_fhir(request: Request) -> Response:
    """One patient's results in; a RiskAssessment or an OperationOutcome out.

    The task is named in the URL, or by the parameter `task` of a `Parameters` body.
    """
    site, caller, body = site_of(request), caller_of(request), await request.body()
    named = request.query_params.getlist("task")
    return FhirResponse(
        await apart_if_large(site, caller.id, len(body), _answer, caller, named, body)
    )


async def _answer(site: Site, caller: Caller, named: list[str], body: bytes) -> bytes:
    task, reconciled, subject = await run_in_threadpool(_read, site, named, body)
    try:
        answer = await assessing.assess_report(site, task, reconciled, caller, "fhir")
    except InvalidInput as refusal:
        # What the model misses may be just what was withheld.
        withheld = (one for one in reconciled.panel.warnings if one["code"] == RESULTS_WITHHELD)
        raise InvalidInput.of([*refusal.causes, *(Cause(**one) for one in withheld)]) from None
    return orjson.dumps(risk_assessment(answer, reconciled, subject))


@open_router.get(
    "/fhir/metadata",
    summary="The CapabilityStatement",
    response_class=Response,
    responses={200: {"content": _CONTENT}},
    openapi_extra={"security": []},
)
async def describe_fhir() -> Response:
    return FhirResponse(orjson.dumps(capability_statement(_STARTED)))
