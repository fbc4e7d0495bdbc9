"""uvicorn's HTTP protocol with a limit on a request's head, which it would read without end."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_HEAD_BYTES = 64 * 1024


class BoundedHttp(HttpToolsProtocol):
    _unfinished = 0  # bytes since a head ended or a body grew, so trailers count too

    def data_received(self, data: bytes) -> None:
        self._unfinished += len(data)
        super().data_received(data)
        if self._unfinished > _HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response("The request's URL and headers are past 64 KiB.")

    def on_headers_complete(self) -> None:
        self._unfinished = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._unfinished = 0
        super().on_body(body)
