"""What clients do on a connection, against uvicorn and an application that echoes the body."""

import asyncio
import logging
import socket
import threading

import pytest
import uvicorn
from starlette.requests import Request
from starlette.responses import Response

from hemacast.app.http.protocol import BoundedHttp
from tests.support.servers import wait_for

H2C = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n"


def post(body, headers=b"", path=b"/"):
    return b"POST %b HTTP/1.1\r\n%bContent-Length: %d\r\n\r\n%b" % (path, headers, len(body), body)


class Echo:
    def __init__(self):
        self.began, self.ended = threading.Event(), threading.Event()

    async def __call__(self, scope, receive, send):
        body = await Request(scope, receive).body()
        self.began.set()
        while scope["path"] == "/until-closed" and self.connections:
            await asyncio.sleep(0.01)
        try:
            await Response(b"<%b>" % body)(scope, receive, send)
        finally:
            self.ended.set()


@pytest.fixture
def echo():
    app = Echo()
    config = uvicorn.Config(app, http=BoundedHttp, ws="none", lifespan="off", log_config=None)
    server = uvicorn.Server(config)
    app.connections = server.server_state.connections
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        app.connect = lambda: socket.create_connection(address, 20)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield app
        server.should_exit = True
        thread.join()


@pytest.mark.parametrize("piece", [1, 10_000])
def test_an_offer_of_another_protocol_is_declined_and_the_body_is_read(echo, caplog, piece):
    like_a_request = post(b"inner", H2C)
    sent = (
        post(b"first", H2C)
        + post(like_a_request, H2C)
        + b"POST / HTTP/1.1\r\n%bTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n0\r\n\r\n" % H2C
        + post(b"plain")
        + post(b"last", b"Connection: close, upgrade\r\nUpgrade: websocket\r\n")
    )
    with echo.connect() as connection, connection.makefile("rb") as replies:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for start in range(0, len(sent), piece):
            connection.sendall(sent[start : start + piece])
        bodies = [part.partition(b">")[0] for part in replies.read().split(b"<")[1:]]
    assert bodies == [b"first", like_a_request, b"abc", b"plain", b"last"]
    assert not [line for line in caplog.records if line.levelno >= logging.WARNING]


def test_a_request_for_a_tunnel_is_refused(echo):
    with echo.connect() as connection:
        connection.sendall(b"CONNECT localhost:1 HTTP/1.1\r\n%b\r\n" % H2C)
        assert connection.recv(100).split()[1] == b"400"


def test_a_client_that_leaves_its_pipelined_requests_is_no_error(echo, caplog):
    with echo.connect() as connection:
        connection.sendall(post(b"first", path=b"/until-closed") + post(b"second"))
        assert echo.began.wait(20)
    assert wait_for(echo.ended.is_set)
    assert not [line for line in caplog.records if line.levelno >= logging.WARNING]
