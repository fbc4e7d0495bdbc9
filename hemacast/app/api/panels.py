"""Showing how a message is read, without assessing it or storing anything."""

import re
from typing import Any

import orjson
from fastapi import Request, Response
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from hemacast.app.http import limits
from hemacast.app.http.access import caller_of, guarded_router
from hemacast.app.http.bodies import AN_OBJECT, TEXT, takes
from hemacast.app.http.json_body import parse_json
from hemacast.app.http.state import site_of
from hemacast.errors import Cause, InvalidInput, Notice, TooLarge
from hemacast.intake.fhir.reader import read_fhir
from hemacast.intake.fhir.resources import FHIR_JSON, gather
from hemacast.intake.hl7v2.message import ER7, parse_message
from hemacast.intake.hl7v2.reader import read_oru
from hemacast.intake.results.recognition import Result
from hemacast.intake.results.reconcile import reconcile
from hemacast.intake.results.reported import Report
from hemacast.labs.catalogue import ANALYTES
from hemacast.labs.panel import IDENTITY_FIELDS, Panel, read_panel
from hemacast.labs.rules.critical import critical_findings
from hemacast.labs.rules.limits import Limits
from hemacast.labs.values import unknown_field
from hemacast.models.inference.answer import InputRead
from hemacast.services import code_maps
from hemacast.services.large_messages import apart_if_large
from hemacast.services.site import Site
from hemacast.services.site_limits import limits_in_force

router = guarded_router("client", "Laboratory results")

_MAX_FIELDS = 200
_MAX_WHERE = 200
# As /hl7v2 does, this route takes a message under whichever type the client sends by default.
_ER7_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:MSH|FHS|BHS)")
_UNRESOLVED = Cause("unresolved_reference", "The request names this result, but does not hold it.")
_EXAMPLE = {"patient_id": "A-1042", "hemoglobin": {"value": 85, "unit": "g/L"}, "mcv": 70}


class PassedOver(BaseModel):
    where: str
    input: str | None = Field(description="What it was taken for, if anything")
    reason: str
    message: str
    sender: str | None = Field(None, description="With `code`, the key for a map of local codes")
    code: str | None = None
    label: str | None = None
    unit: str | None = None


class PanelRead(BaseModel):
    patient_id: str | None
    collected: str | None = Field(description="When the latest result was collected")
    inputs: dict[str, InputRead]
    passed_over: list[PassedOver]
    warnings: list[Notice]


def _passed_over(where: str, name: str | None, cause: Cause) -> dict[str, Any]:
    entry = {
        "where": where[:_MAX_WHERE],
        "input": name,
        "reason": cause.code,
        "message": cause.message,
    }
    return entry | dict.fromkeys(("sender", "code", "label", "unit"))


def _unused(result: Result, cause: Cause) -> dict[str, Any]:
    source = result.source
    return _passed_over(source.where, result.name, cause) | {
        "sender": source.codes[0].sender,
        "code": source.codes[0].code,
        "label": source.label,
        "unit": source.units[0] if source.units else None,
    }


def _described(panel: Panel) -> dict[str, Any]:
    return {"patient_id": panel.patient_id, "collected": None, "inputs": panel.describe()}


def _from_report(site: Site, report: Report) -> dict[str, Any]:
    reconciled = reconcile(report, code_maps.all_maps(site), limits=limits_in_force(site))
    unused = [(one, one.unused) for one in reconciled.results if one.unused and one.source.codes]
    explained = {cause for _, cause in unused}
    return _described(reconciled.panel) | {
        "collected": reconciled.collected and reconciled.collected.start.isoformat(),
        "passed_over": [
            *(_passed_over("panel", c.field, c) for c in reconciled.problems if c not in explained),
            *(_unused(result, cause) for result, cause in unused),
            *(_passed_over(reference, None, _UNRESOLVED) for reference in report.unresolved),
        ],
        "warnings": [*reconciled.critical, *reconciled.panel.warnings],
    }


def _from_fields(fields: dict[str, Any], limits: Limits) -> dict[str, Any]:
    """The flat JSON form, leaving out each field that a prediction would be refused for."""
    if len(fields) > _MAX_FIELDS:
        raise TooLarge("too_many_fields", f"A panel has at most {_MAX_FIELDS} fields.")
    known = {name: fields[name] for name in fields if name in ANALYTES or name in IDENTITY_FIELDS}
    passed_over = [
        _passed_over(f"field {position}", None, unknown_field(name, position).causes[0])
        for position, name in enumerate(fields, 1)
        if name not in known
    ]
    while True:
        try:
            panel = read_panel(known)
            break
        except InvalidInput as refusal:
            faults = {cause.field: cause for cause in refusal.causes if cause.field in known}
            if not faults:
                raise
            for name, cause in faults.items():
                del known[name]
                passed_over.append(_passed_over(name, name, cause))
    warnings = [*critical_findings(panel, limits), *panel.warnings]
    return _described(panel) | {"passed_over": passed_over, "warnings": warnings}


def _read(site: Site, body: bytes, content_type: str) -> bytes:
    if "hl7" in content_type or content_type.startswith("text/plain") or _ER7_START.match(body):
        return orjson.dumps(_from_report(site, read_oru(parse_message(body, content_type)).report))
    document = parse_json(body)
    if isinstance(document, dict) and "resourceType" not in document and "fhir" not in content_type:
        return orjson.dumps(_from_fields(document, limits_in_force(site)))
    return orjson.dumps(_from_report(site, read_fhir(gather([document]))))


async def _read_in_thread(site: Site, body: bytes, content_type: str) -> bytes:
    return await run_in_threadpool(_read, site, body, content_type)


@router.post(
    "/v1/panels/read",
    summary="Show how a message is read",
    response_model=PanelRead,
    openapi_extra=takes(
        {"application/json": AN_OBJECT | {"example": _EXAMPLE}, FHIR_JSON: AN_OBJECT, ER7: TEXT}
    ),
    max_body_size=limits.MESSAGE_BODY,
)
async def read_message(request: Request) -> Response:
    """JSON, FHIR or HL7 v2, test messages too. Nothing is assessed or stored."""
    body, content_type = await request.body(), request.headers.get("content-type", "")
    site, caller = site_of(request), caller_of(request).id
    read = await apart_if_large(
        site, caller, len(body), _read_in_thread, body, content_type.lower()
    )
    return Response(read, media_type="application/json")
