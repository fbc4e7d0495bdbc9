"""The files and pages that both the API and the console give out."""

from collections.abc import Iterator
from typing import Any

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, StreamingResponse

from hemacast.app.http.large_work import in_turns
from hemacast.app.rendering.audit_csv import audit_csv
from hemacast.app.rendering.model_card import CONTENT_SECURITY_POLICY, render_card
from hemacast.intake.tables import template
from hemacast.models.tasks.declaration import Task


class CsvResponse(Response):
    media_type = "text/csv"


def card_page(card: dict[str, Any], back: str | None = None) -> Response:
    policy = {"Content-Security-Policy": CONTENT_SECURITY_POLICY}
    return HTMLResponse(render_card(card, back), headers=policy)


def cohort_template(task: Task) -> Response:
    return CsvResponse(template(task), headers=_attachment(f"{task.name}.csv"))


def audit_file(request: Request, trail: Iterator[dict[str, Any]]) -> Response:
    headers = _attachment("audit.csv")
    return StreamingResponse(
        in_turns(request, audit_csv(trail)), headers=headers, media_type="text/csv"
    )


def _attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}
