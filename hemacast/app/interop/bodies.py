"""Reading a message's body, and describing its route in the OpenAPI document."""

import sys
from collections.abc import Mapping
from typing import Any

from fastapi import Request

from hemacast.app import limits
from hemacast.app.api.parameters import TASK_NAMES
from hemacast.models.errors import TooLarge

# For `max_body_size`: the framework would refuse in plain text, so `message_body` keeps the limit.
LIMITED_ON_READING = sys.maxsize
TASK_PARAMETER = {
    "name": "task",
    "in": "query",
    "required": True,
    "schema": {"type": "string", **TASK_NAMES},
}
AN_OBJECT = {"schema": {"type": "object"}}
TEXT = {"schema": {"type": "string"}}


async def message_body(request: Request) -> bytes:
    declared, body = int(request.headers.get("content-length") or 0), bytearray()
    if declared <= limits.MESSAGE_BODY:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limits.MESSAGE_BODY:
                break
    if max(declared, len(body)) > limits.MESSAGE_BODY:
        raise TooLarge("body_too_large", f"A message is at most {limits.MESSAGE_BODY >> 20} MiB.")
    return bytes(body)


def takes(content: Mapping[str, Any], *parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": content}, "parameters": list(parameters)}


def refusals_as(content: Mapping[str, Any]) -> dict[int | str, dict[str, Any]]:
    return {
        status: {"content": dict(content)} for status in (401, 403, 404, 409, 413, 422, 429, 503)
    }
