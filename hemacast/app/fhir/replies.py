"""What is sent back: RiskAssessment, OperationOutcome and CapabilityStatement."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from importlib.metadata import version
from typing import Any

from hemacast.app.rendering.answer_text import (
    as_markdown,
    describe_input,
    describe_model,
    summary_and_warnings,
)
from hemacast.clock import now
from hemacast.errors import Cause
from hemacast.intake.fhir.elements import Element
from hemacast.intake.fhir.patient import Subject
from hemacast.intake.results.reconcile import Reconciled
from hemacast.labs.catalogue import ANALYTES
from hemacast.models.inference.answer import Answer, InputRead
from hemacast.models.tasks import all_tasks
from hemacast.models.tasks.declaration import DEATH
from hemacast.models.tasks.findings import Tone
from hemacast.models.tasks.options import EVEN_ODDS

_RISK_SYSTEM = "http://terminology.hl7.org/CodeSystem/risk-probability"
_UNLIKELY = 0.1
_DAYS_A_MONTH = 365.25 / 12
_IS_REFERENCE = re.compile(r"\S+[/:]\S+").fullmatch
_ISSUE_BY_STATUS = {
    401: "login",
    403: "forbidden",
    404: "not-found",
    405: "not-supported",
    413: "too-costly",
    429: "throttled",
    500: "exception",
    503: "transient",
}
_ISSUE_BY_CODE = {
    **dict.fromkeys(
        ["malformed_body", "malformed_resource", "duplicate_field", "too_deep"], "structure"
    ),
    **dict.fromkeys(["missing_input", "too_many_missing", "unit_needed"], "required"),
    **dict.fromkeys(["impossible_value", "not_a_number", "malformed_value"], "value"),
    **dict.fromkeys(["unknown_unit", "unknown_level"], "code-invalid"),
}


def _concept(kind: str, code: str, text: str, **more: str) -> Element:
    return {"coding": [{"system": f"urn:hemacast:{kind}", "code": code, **more}], "text": text}


def _extension(name: str, **value: Any) -> Element:
    return {"url": f"urn:hemacast:extension:{name}", **value}


def _instant(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")


def risk_assessment(answer: Answer, reconciled: Reconciled, subject: Subject) -> Element:
    model = answer.trust.model
    is_preliminary = any(one.source.status == "preliminary" for one in reconciled.used.values())
    method = describe_model(answer)
    extensions = [_extension("result", valueCode=answer.result)]
    if answer.estimate.likelihood_ratio is not None:
        extensions.append(
            _extension("likelihood-ratio", valueDecimal=answer.estimate.likelihood_ratio)
        )
    extensions += [
        _extension("warning", valueCodeableConcept=_concept("warning", one["code"], one["message"]))
        for one in answer.warnings
    ]
    extensions += _workup(answer)
    extensions.append(_extension("limits-version", valueInteger=answer.trust.limits_version))
    return {
        "resourceType": "RiskAssessment",
        "id": answer.id,
        "extension": extensions,
        "status": "preliminary" if is_preliminary else "final",
        "method": _concept("method", model["method"], method, version=str(model["version"])),
        "code": _concept("task", answer.task, answer.title),
        "subject": _reference(subject.reference, subject.id or "Not identified"),
        "occurrenceDateTime": _instant(now()),
        "basis": [_basis(name, read, reconciled) for name, read in answer.inputs.items()],
        "prediction": _predictions(answer, reconciled),
        "note": [{"text": as_markdown(text)} for text in summary_and_warnings(answer)],
    }


def _workup(answer: Answer) -> list[Element]:
    causes = [
        _extension(
            "workup",
            extension=[
                {"url": "cause", "valueCode": one["cause"]},
                {"url": "status", "valueCode": one["status"]},
                {"url": "because", "valueString": one["because"]},
                {"url": "source", "valueString": one["source"]},
            ],
        )
        for one in answer.rules.workup or ()
    ]
    return causes + [_extension("next-test", valueString=t) for t in answer.rules.next_tests or ()]


def _reference(reference: str, display: str) -> Element:
    return ({"reference": reference} if _IS_REFERENCE(reference) else {}) | {"display": display}


def _basis(name: str, read: InputRead, reconciled: Reconciled) -> Element:
    result = reconciled.used.get(name)
    return _reference(result.source.where if result else "", describe_input(name, read))


def _predictions(answer: Answer, reconciled: Reconciled) -> list[Element]:
    """The answer's own outcome first, then each class, or each other period of the curve."""
    estimate = answer.estimate
    start = reconciled.collected.start if reconciled.collected else now()
    period = _period(start, estimate.horizon_months or 0)
    first: Element = {"outcome": {"text": estimate.outcome}, **period, "rationale": answer.summary}
    if estimate.probability is None:
        return [first]
    first["probabilityDecimal"] = estimate.probability * 100
    first["rationale"] += f" Probability of {estimate.outcome}: {estimate.probability:.1%}."
    if estimate.horizon_months:
        likelihood = _likelihood(estimate.probability, answer.tone)
        coding = {"system": _RISK_SYSTEM, "code": likelihood}
        first["qualitativeRisk"] = {"coding": [coding], "text": answer.headline}
    classes = [
        {
            "outcome": _concept("result", name, name.replace("_", " ")),
            "probabilityDecimal": probability * 100,
            **period,
            "rationale": f"{probability:.1%}",
        }
        for name, probability in (estimate.probabilities or {}).items()
    ]
    event = answer.declared.event if answer.declared else DEATH
    periods = [
        {
            "outcome": {"text": f"{event} within {point['months']:g} months"},
            "probabilityDecimal": round(point["probability"] * 100, 2),
            **_period(start, point["months"]),
            "rationale": f"95% interval {point['low']:.1%} to {point['high']:.1%}",
        }
        for point in estimate.curve or ()
        if point["months"] != estimate.horizon_months
    ]
    return [first, *classes, *periods]


def _period(start: datetime, months: float) -> Element:
    """With no period a risk would be for life, so a finding about the present gets an instant."""
    end = start + timedelta(days=round(months * _DAYS_A_MONTH))
    return {"whenPeriod": {"start": _instant(start), "end": _instant(end)}}


def _likelihood(probability: float, tone: Tone) -> str:
    """In FHIR's codes `low` is unlikely and `high` more likely than not, whatever our threshold."""
    if probability > EVEN_ODDS:
        return "high"
    return "low" if probability < _UNLIKELY and tone == "reassuring" else "moderate"


def operation_outcome(status: int, causes: Sequence[Cause]) -> Element:
    issues = [
        {
            "severity": "error",
            "code": _ISSUE_BY_CODE.get(cause.code, _ISSUE_BY_STATUS.get(status, "business-rule")),
            "details": _concept("problem", cause.code, cause.message),
            **({"expression": [path]} if (path := _expression(cause.field)) else {}),
        }
        for cause in causes
    ]
    return {"resourceType": "OperationOutcome", "issue": issues}


def _expression(field: str | None) -> str | None:
    if field in ("age", "sex"):
        return "Patient.birthDate" if field == "age" else "Patient.gender"
    return "Observation.value" if field in ANALYTES else None


def capability_statement(started: datetime) -> Element:
    parameters = [
        {"name": name, "use": use, "min": 1, "max": "1", "type": kind, "documentation": about}
        for name, use, kind, about in (
            (
                "task",
                "in",
                "code",
                f"Here or in the URL. One of: {', '.join(all_tasks())}, or a site's own",
            ),
            ("resource", "in", "Resource", "The body: one patient's results, usually a Bundle"),
            ("return", "out", "RiskAssessment", "Probabilities are percentages"),
        )
    ]
    operation = {
        "resourceType": "OperationDefinition",
        "id": "predict",
        **{"name": "Predict", "status": "active", "kind": "operation", "code": "predict"},
        **{"affectsState": True, "system": True, "type": False, "instance": False},
        "parameter": parameters,
    }
    return {
        "resourceType": "CapabilityStatement",
        "contained": [operation],
        "status": "active",
        "date": _instant(started),
        "kind": "instance",
        "software": {"name": "Hemacast", "version": version("hemacast")},
        "implementation": {"description": "Clinical decision support from blood panels"},
        "fhirVersion": "4.0.1",
        "format": ["json"],
        "rest": [
            {
                "mode": "server",
                "security": {"description": "An API key, in `Authorization: Bearer KEY`."},
                "operation": [{"name": "predict", "definition": "#predict"}],
            }
        ],
    }
