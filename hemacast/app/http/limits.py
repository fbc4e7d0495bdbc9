"""The largest requests that are read. app/api/reference/codes.md lists them."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response, params
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser
from starlette.types import Message

from hemacast.app.http.json_body import check_size
from hemacast.app.http.problems import refusal_response
from hemacast.app.http.reading import header
from hemacast.errors import Refusal, TooLarge
from hemacast.intake.tables import MAX_FILE_BYTES

_MIB = 2**20
_BYTES_A_SECOND = 100e6  # of all large bodies together: about what a gigabit link carries

SMALL_BODY = 64 * 1024
MESSAGE_BODY = 10 * _MIB  # FHIR, HL7 v2 and CDS Hooks
BATCH_BODY = 16 * _MIB
BATCH_PANELS = 10_000
MODEL_VALUES = 100_000  # in a body that FastAPI validates, where each fault takes 1.5 KB
UPLOAD_BODY = MAX_FILE_BYTES + 5 * _MIB  # with room for the form's other fields

# An upload stays in memory. Starlette would move it to TMPDIR, which nobody guards or encrypts.
MultiPartParser.spool_max_size = UPLOAD_BODY

Handler = Callable[[Request], Coroutine[Any, Any, Response]]


class LimitedRoute(APIRoute):
    """Keeps `max_body_size` itself: the framework would refuse in plain text, in no standard."""

    def __init__(self, *arguments: Any, max_body_size: int | None = None, **options: Any) -> None:
        self._limit = max_body_size or SMALL_BODY
        super().__init__(*arguments, **options)

    def handler(self) -> Handler:
        handler = super().get_route_handler()
        is_json = self.body_field and not isinstance(self.body_field.field_info, params.Form)
        if not is_json or self._limit > MESSAGE_BODY:
            return handler

        async def counted(request: Request) -> Response:
            check_size(await request.body(), MODEL_VALUES)
            return await handler(request)

        return counted

    def refuse(self, request: Request, refusal: Refusal) -> Response:
        return refusal_response(request, refusal)

    def get_route_handler(self) -> Handler:
        handler = self.handler()
        too_large = f"The body is larger than this route's limit of {self._limit:,} bytes."

        async def limited(request: Request) -> Response:
            declared = header(request, b"content-length")
            try:
                if declared and int(declared) <= min(self._limit, SMALL_BODY):
                    return await handler(request)
                if not declared or int(declared) <= self._limit:
                    return await handler(_metered(request, self._limit))
            except _PastLimit:
                pass
            return self.refuse(request, TooLarge("body_too_large", too_large))

        return limited


class _PastLimit(HTTPException):
    """The one kind of error that FastAPI lets out of its reading of a body."""


class _Pace:
    """Large bodies that came as fast as they could would fill every turn of the event loop."""

    _free_at = 0.0

    async def keep(self, taken: int) -> None:
        now = time.monotonic()
        self._free_at = max(self._free_at, now) + taken / _BYTES_A_SECOND
        await asyncio.sleep(self._free_at - now)


_PACE = _Pace()


def _metered(request: Request, limit: int) -> Request:
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += (taken := len(message.get("body", b"")))
        if received > limit:
            raise _PastLimit(413)
        await _PACE.keep(taken)
        return message

    return Request(request.scope, receive)
