"""A request's headers and body, at a fifth of what Starlette's general forms cost."""

import asyncio
import time
from io import BytesIO

from starlette.requests import ClientDisconnect, Request

_BYTES_A_SECOND = 100e6  # about what a gigabit link carries


class _Pace:
    """Large bodies that came as fast as they could would fill every turn of the event loop."""

    _free_at = 0.0

    async def keep(self, taken: int) -> None:
        now = time.monotonic()
        self._free_at = max(self._free_at, now) + taken / _BYTES_A_SECOND
        await asyncio.sleep(self._free_at - now)


_PACE = _Pace()


def header(request: Request, name: bytes) -> str:
    """The first with this name, which is in lower case. Empty if there is none."""
    for sent, value in request.scope["headers"]:
        if sent == name:
            text: str = value.decode("latin-1")
            return text
    return ""


async def take_body(request: Request) -> bytes:
    """The whole body, which cannot be read again."""
    body = BytesIO()  # Joining a large one's pieces at the end would stall the event loop.
    while (message := await request.receive())["type"] == "http.request":
        taken = body.write(message.get("body", b""))
        if not message.get("more_body"):
            return body.getvalue()
        await _PACE.keep(taken)
    raise ClientDisconnect
