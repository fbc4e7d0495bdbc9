"""A typed route, and a batch route, for each task."""

import hashlib
from collections.abc import AsyncIterator
from functools import cache
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field, create_model
from starlette.responses import StreamingResponse
from starlette.routing import BaseRoute

from hemacast.app.api.panel_schema import input_table, panel_reference
from hemacast.app.http import limits
from hemacast.app.http.access import caller_of, guarded_router
from hemacast.app.http.json_body import parse_json
from hemacast.app.http.problems import Problem, problem_document, status_of
from hemacast.app.http.reading import header, take_body
from hemacast.app.http.state import site_of
from hemacast.app.rendering.answer_text import as_markdown
from hemacast.errors import InvalidInput
from hemacast.labs.panel import panel_or_refusal
from hemacast.models.inference.answer import answer_schema
from hemacast.models.tasks import all_tasks
from hemacast.models.tasks.declaration import Task
from hemacast.services import assessing
from hemacast.services.batch_slices import Batch
from hemacast.services.recording import AssessmentRequest, Receipt, Recorded, Replies
from hemacast.services.site_tasks import find_answering

router = guarded_router("client", "Predict")
batch_router = guarded_router("client", "Predict in batches")
# A site's tasks come and go, so two routes serve them all. `documented` describes each one.
own_router = guarded_router("client", "Predict", include_in_schema=False)

_ROWS_A_PIECE = 200
_JSON = "application/json"
# In place of a generated example, which a clinician could take for the patient's answer.
_NOT_AN_ANSWER = {"summary": "Your answer appears under Server response. Schema lists its fields."}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Leave empty, unless you are a program that retries. Not your API key.",
    "schema": {"type": "string"},
}


class RefusedRow(BaseModel):
    error: Problem


@cache
def _batch_schema(task: Task) -> type[BaseModel]:
    row: Any = answer_schema(task) | RefusedRow
    results = (list[row], Field(description="One for each panel, in order"))
    name = f"{answer_schema(task).__name__}Batch"
    return create_model(name, answered=int, refused=int, results=results)


def _receipt(request: Request, body: bytes) -> Receipt | None:
    key = header(request, b"idempotency-key")
    if not key:
        return None
    scope = orjson.dumps([caller_of(request).id, key])
    sent = request.scope["path"].encode() + b"\n" + body
    return Receipt(hashlib.sha256(scope).hexdigest(), hashlib.sha256(sent).hexdigest())


def _parse_batch(body: bytes) -> tuple[list[object], bool]:
    batch = parse_json(body, limits.BATCH_PANELS)
    if isinstance(batch, list):
        batch = {"panels": batch}
    is_sound = isinstance(batch, dict) and batch.keys() <= {"panels", "factors"}
    if not is_sound or not isinstance(batch.get("panels"), list):
        raise InvalidInput("malformed_body", 'A batch is {"panels": [...]}.', "panels")
    if not isinstance(explain := batch.get("factors", True), bool):
        raise InvalidInput("malformed_body", "factors must be true or false.", "factors")
    return batch["panels"], explain


async def _write_batch(replies: Replies) -> AsyncIterator[bytes]:
    """In pieces, so that a large reply is not held in memory a second time."""
    answered = sum(isinstance(reply, Recorded) for reply in replies)
    yield b'{"answered":%d,"refused":%d,"results":[' % (answered, len(replies) - answered)
    for start in range(0, len(replies), _ROWS_A_PIECE):
        rows = [
            reply.json
            if isinstance(reply, Recorded)
            else orjson.dumps({"error": problem_document(status_of(reply), reply.causes)})
            for reply in replies[start : start + _ROWS_A_PIECE]
        ]
        yield b"," * (start > 0) + b",".join(rows)
    yield b"]}"


def _documented(schema: dict[str, Any], example: dict[str, Any]) -> dict[str, Any]:
    content = {_JSON: {"schema": schema, "example": example}}
    return {"requestBody": {"required": True, "content": content}, "parameters": [_IDEMPOTENCY_KEY]}


async def _predict(request: Request, task: Task) -> Response:
    body = await take_body(request)
    panels, receipt = [panel_or_refusal(parse_json(body), task.own)], _receipt(request, body)
    wanted = AssessmentRequest(task.name, panels, caller_of(request), "json", True, receipt)
    reply = await assessing.assess_one(site_of(request), wanted)
    return Response(reply.json, media_type=_JSON)


async def _predict_batch(request: Request, task: Task) -> Response:
    body = await take_body(request)
    batch = Batch(task, caller_of(request), body, _parse_batch, _receipt(request, body))
    replies = await site_of(request).batches.assess(batch)
    return StreamingResponse(_write_batch(replies), media_type=_JSON)


def _add_routes(task: Task, router: APIRouter, batch_router: APIRouter) -> None:
    path = f"/v1/predict/{task.name}"
    panels = {"type": "array", "items": panel_reference(task), "maxItems": limits.BATCH_PANELS}
    factors = {"type": "boolean", "default": True, "description": "False is faster"}
    batch = {
        "type": "object",
        "properties": {"panels": panels, "factors": factors},
        "required": ["panels"],
        "additionalProperties": False,
    }

    @router.post(
        path,
        summary=task.title,
        description=f"{as_markdown(task.description)}\n\n{input_table(task)}",
        response_model=answer_schema(task),
        responses={200: {"content": {_JSON: {"example": _NOT_AN_ANSWER}}}},
        openapi_extra=_documented(panel_reference(task), {"patient_id": "A-1042", **task.example}),
    )
    async def predict(request: Request) -> Response:
        return await _predict(request, task)

    @batch_router.post(
        f"{path}/batch",
        summary=task.title,
        description=f"Up to {limits.BATCH_PANELS:,} panels. A bad panel fails alone.",
        response_model=_batch_schema(task),
        openapi_extra=_documented({"anyOf": [batch, panels]}, {"panels": [task.example]}),
        max_body_size=limits.BATCH_BODY,
    )
    async def predict_batch(request: Request) -> Response:
        return await _predict_batch(request, task)


def documented(task: Task) -> list[BaseRoute]:
    """The typed routes of a site's task, for the OpenAPI document alone."""
    one, batch = APIRouter(tags=router.tags), guarded_router("client", "Predict in batches")
    _add_routes(task, one, batch)
    return [*one.routes, *batch.routes]


@own_router.post("/v1/predict/{task}")
async def predict_own(request: Request) -> Response:
    task = await find_answering(site_of(request), request.path_params["task"])
    return await _predict(request, task)


@own_router.post("/v1/predict/{task}/batch", max_body_size=limits.BATCH_BODY)
async def predict_own_batch(request: Request) -> Response:
    task = await find_answering(site_of(request), request.path_params["task"])
    return await _predict_batch(request, task)


for _task in all_tasks().values():
    _add_routes(_task, router, batch_router)
