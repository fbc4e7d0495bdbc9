"""The MLLP listener. MLLP has no authentication, so peers are known by address or certificate."""

import asyncio
import ipaddress
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from time import monotonic
from typing import Any

from hemacast.app.hl7v2 import replies
from hemacast.app.hl7v2.mllp import framed, read_frame
from hemacast.app.hl7v2.tls import listening_context
from hemacast.app.http.limits import MESSAGE_BODY
from hemacast.errors import Refusal, TooLarge
from hemacast.intake.hl7v2.message import MAX_HEADER, header_of
from hemacast.logs import log_event
from hemacast.services.feed.receiving import Delivery, Feed, Received
from hemacast.settings import Settings

_HANDSHAKE_SECONDS = 10


class Listener:
    def __init__(self, feed: Feed, settings: Settings) -> None:
        self._feed, self._settings, self._tls = feed, settings, listening_context(settings)
        self._conversations: set[asyncio.Task[None]] = set()
        self._idle_since: dict[asyncio.Task[Any] | None, float] = {}

    @asynccontextmanager
    async def listening(self, bound: socket.socket) -> AsyncIterator[None]:
        server = await asyncio.start_server(
            self._accept,
            sock=bound,
            limit=MESSAGE_BODY,
            ssl=self._tls,
            ssl_handshake_timeout=_HANDSHAKE_SECONDS if self._tls else None,
        )
        watching = asyncio.create_task(self._close_idle())
        try:
            yield
        finally:
            server.close()
            tasks = [watching, *self._conversations]
            for task in tasks:
                task.cancel()  # A message that is not acknowledged will be sent again.
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _close_idle(self) -> None:
        """One watch for all, which costs less than a timer for each message."""
        limit = self._settings.mllp_idle_seconds
        while True:
            await asyncio.sleep(min(limit / 10, 1))
            for conversation, since in list(self._idle_since.items()):
                if conversation and monotonic() - since > limit:
                    conversation.cancel()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        peer = (writer.get_extra_info("peername") or ["0.0.0.0"])[0]
        is_full = len(self._conversations) >= self._settings.mllp_max_connections
        if is_full or not self._is_allowed(peer):
            reason = "too_many_connections" if is_full else "not_allowed"
            log_event("mllp_refused", "warning", peer=peer, reason=reason)
            writer.transport.abort()
            return
        conversation = asyncio.create_task(self._converse(reader, writer, peer))
        self._conversations.add(conversation)
        conversation.add_done_callback(self._conversations.discard)

    def _is_allowed(self, peer: str) -> bool:
        address = ipaddress.ip_address(peer)
        if self._settings.mllp_allow:
            return any(address in network for network in self._settings.mllp_allow)
        return address.is_loopback or bool(self._settings.mllp_tls_client_ca)

    async def _converse(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, peer: str
    ) -> None:
        """One message at a time, so that a connection's messages are stored in its order."""
        conversation = asyncio.current_task()
        try:
            with suppress(OSError):
                while True:
                    self._idle_since[conversation] = monotonic()
                    await writer.drain()
                    while (body := await read_frame(reader)) == b"":  # an engine's keep-alive
                        pass
                    if body is None:
                        return
                    del self._idle_since[conversation]
                    writer.write(_frames(await self._received(body, peer)))
        except Refusal as refusal:
            log_event("mllp_refused", "warning", peer=peer, reason=refusal.code)
            start = await reader.read(MAX_HEADER) if isinstance(refusal, TooLarge) else b""
            writer.write(_frames(Received(header_of(start), refusal)))
        finally:
            self._idle_since.pop(conversation, None)
            writer.close()

    async def _received(self, body: bytes, peer: str) -> Received:
        try:
            return await self._feed.take(Delivery(body), peer)
        except Refusal as refusal:
            log_event("mllp_refused", "warning", peer=peer, reason=refusal.code)
            return Received(header_of(body), refusal)


def _frames(received: Received) -> bytes:
    return b"".join(map(framed, replies.to_the_feed(*received)))
