"""uvicorn's HTTP protocol, with what httptools lacks: a limit on heads, and declining upgrades."""

import asyncio
from typing import Any, cast

from httptools import HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_HEAD_BYTES = 64 * 1024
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


class _Unparsed(Exception):
    """Carries the bytes after a head that offers another protocol, which uvicorn would drop."""


class _Parser(HttpRequestParser):
    def feed_data(self, data: Any) -> None:
        try:
            super().feed_data(data)
        except HttpParserUpgrade as offer:
            raise _Unparsed(data[offer.args[0] :]) from None


class BoundedHttp(HttpToolsProtocol):
    """Java's client and `curl --http2` offer HTTP/2 with `Upgrade`, and send the body all the same.

    httptools stops reading at such a head, so the request is parsed again without that header.
    """

    _unfinished = 0  # bytes since a head ended or a body grew, so trailers count too
    _declined = b""  # the head to parse again

    def connection_made(self, transport: Any) -> None:
        self._peer = cast(asyncio.Transport, _OneSend(transport))
        super().connection_made(self._peer)
        self._start_parsing()

    def _start_parsing(self) -> None:
        self.parser = _Parser(self)
        self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # as uvicorn's own

    def data_received(self, data: bytes) -> None:
        self._unfinished += len(data)
        while data:
            try:
                super().data_received(data)
                break
            except _Unparsed as rest:
                # With no head to parse again, it was a CONNECT, and what follows is not HTTP.
                data, self._declined = self._declined and self._declined + rest.args[0], b""
                self._start_parsing()
        if self._unfinished > _HEAD_BYTES and not self._peer.is_closing():
            self._peer.write(_REFUSAL)
            self._peer.close()

    def on_headers_complete(self) -> None:
        self._unfinished = 0
        if self.parser.should_upgrade() and b"upgrade" in dict(self.headers):
            version = f"HTTP/{self.parser.get_http_version()}".encode()
            kept = (b"%b: %b" % header for header in self.headers if header[0] != b"upgrade")
            first = b" ".join((self.parser.get_method(), self.url, version))
            self._declined = b"\r\n".join((first, *kept, b"\r\n"))
        else:
            super().on_headers_complete()

    def on_message_complete(self) -> None:
        if not self._declined:
            super().on_message_complete()

    def on_body(self, body: bytes) -> None:
        self._unfinished = 0
        super().on_body(body)
