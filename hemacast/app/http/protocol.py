"""uvicorn's HTTP protocol, with what httptools lacks: a limit on heads, and declining upgrades."""

import asyncio
import re
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_HEAD_BYTES = 64 * 1024
_UPGRADE = b"\nupgrade"
_UPGRADE_NAMES = re.compile(_UPGRADE + b"(?=:)", re.IGNORECASE).finditer
_TOO_LONG = b"The request's URL and headers are past 64 KiB."
_REFUSAL = (
    b"HTTP/1.1 400 Bad Request\r\ncontent-type: text/plain\r\nconnection: close\r\n"
    b"content-length: %d\r\n\r\n%b" % (len(_TOO_LONG), _TOO_LONG)
)


class _OneSend:
    """A transport that holds a response's head for its body, until the event loop's turn ends.

    Sent apart, they cost two packets, and wake the client twice.
    """

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._head = transport, b""
        self._soon = asyncio.get_running_loop().call_soon
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if self.is_closing():
            return  # Of pipelined requests, uvicorn tells only the last that the client has left.
        if self._head:
            head, self._head = self._head, b""
            self._transport.writelines((head, data))
        elif data.startswith(b"HTTP/1.1 200 "):
            self._head = data
            self._soon(self._flush)
        else:
            self._transport.write(data)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        if self._head:
            self.write(b"")


class BoundedHttp(HttpToolsProtocol):
    """It adds only to asyncio's and httptools' documented callbacks."""

    _unfinished = 0  # bytes since a head ended or a body grew, so trailers count too
    _is_in_head = False
    _last_bytes = b""  # in which a header's name may have begun

    def connection_made(self, transport: Any) -> None:
        self._peer = cast(asyncio.Transport, _OneSend(transport))
        super().connection_made(self._peer)

    def data_received(self, data: bytes) -> None:
        self._unfinished += len(data)
        self._parse_without_upgrades(data)
        if self._unfinished > _HEAD_BYTES and not self._peer.is_closing():
            self._peer.write(_REFUSAL)
            self._peer.close()

    def _parse_without_upgrades(self, data: bytes) -> None:
        """Java's client and `curl --http2` offer HTTP/2 with `Upgrade`, and still send the body.

        httptools would not read that as a body, so the header gets another name.
        """
        seen, parsed = self._last_bytes + data, len(self._last_bytes)
        self._last_bytes = seen[-len(_UPGRADE) :]
        for name in _UPGRADE_NAMES(seen):
            super().data_received(seen[parsed : name.end()])
            parsed = name.end()
            if self._is_in_head:
                super().data_received(b"-declined")
        super().data_received(seen[parsed:])

    def on_message_begin(self) -> None:
        self._is_in_head = True
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._unfinished, self._is_in_head = 0, False
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._unfinished = 0
        super().on_body(body)
