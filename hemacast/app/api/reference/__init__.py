"""The reference that is too long for a route's docstring, as Markdown for the OpenAPI page."""

from pathlib import Path
from typing import Any

_FOLDER = Path(__file__).parent
_PAGES = {
    "POST /v1/tasks": "site_tasks",
    "PUT /v1/authorities": "authorities",
    "POST /v1/panels/read": "panels",
    "PUT /v1/code-maps": "code_maps",
    "POST /fhir/$predict": "fhir",
    "POST /hl7v2": "hl7v2",
    "POST /cds-services/{task}": "cds",
    "PUT /v1/diagnosis-codes/{task}": "diagnosis_codes",
    "GET /v1/models/{task}/versions/{n}/card": "card",
    "POST /v1/cohorts": "cohorts",
    "POST /v1/jobs": "jobs",
    "GET /v1/monitoring/{task}": "monitoring",
    "POST /v1/outcomes/{task}": "outcomes",
    "PUT /v1/limits": "limits",
    "GET /v1/audit": "audit",
    "POST /v1/erasures": "erasure",
}


def add_reference(document: dict[str, Any]) -> None:
    _extend(document["info"], "codes")
    for route, page in _PAGES.items():
        method, path = route.split()
        _extend(document["paths"][path][method.lower()], page)


def _extend(described: dict[str, Any], page: str) -> None:
    text = (_FOLDER / f"{page}.md").read_text(encoding="utf-8")
    described["description"] = f"{described.get('description', '')}\n\n{text}".strip()
