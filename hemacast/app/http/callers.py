"""Who holds a key or a session, and whether they are sending too fast."""

import ipaddress
import time

from fastapi import Request
from starlette.concurrency import run_in_threadpool

from hemacast.app.http.cookies import SESSION, check_form_token
from hemacast.app.http.state import site_of
from hemacast.callers import Caller
from hemacast.errors import RateLimited, Unauthenticated
from hemacast.services import access
from hemacast.services.site import Site

_TRUST_SECONDS = 1  # the longest that another process goes on accepting a revoked key


class Callers:
    """The keys that this process has lately verified, and each one's allowance of requests."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._rate = site.settings.requests_per_second
        self._capacity = max(self._rate, 1.0)
        self._recent: dict[str, tuple[Caller, float]] = {}
        self._allowances: dict[str, tuple[float, float]] = {}

    async def with_key(self, secret: str, request: Request) -> Caller:
        asked_at, recent = time.monotonic(), self._recent.get(secret)
        if recent and asked_at < recent[1]:
            return recent[0]
        caller, address = None, address_of(request)
        if secret:
            caller = await run_in_threadpool(access.key_holder, self._site, secret, address)
        if caller is None:
            message = "Send a valid API key in the header `Authorization: Bearer KEY`."
            raise Unauthenticated("unauthenticated", message)
        self._recent[secret] = caller, asked_at + _TRUST_SECONDS
        return caller

    async def with_session(self, request: Request, token: str) -> Caller:
        """The cookie alone is not enough: another site's page could make a browser send it."""
        session = SESSION.read(request)
        caller = await run_in_threadpool(access.session_holder, self._site, session)
        if caller is None:
            message = "Your session has ended. Sign in to the console, then reload this page."
            raise Unauthenticated("unauthenticated", message)
        check_form_token(request, session, token)
        return caller

    def note_failure(self, request: Request, reason: str) -> None:
        """Put a refused credential on the audit trail. `reason` is never the sender's text."""
        access.note_failure(self._site, reason, address_of(request))

    def forget(self) -> None:
        """After a revocation, so that this process obeys it at once."""
        self._recent.clear()

    def throttle(self, caller: Caller) -> None:
        """A token bucket for each caller, holding one second's worth."""
        moment, capacity = time.monotonic(), self._capacity
        allowance, then = self._allowances.get(caller.id, (capacity, moment))
        allowance = min(capacity, allowance + (moment - then) * self._rate)
        if allowance < 1:
            message = f"This key may send {self._rate:g} requests a second."
            raise RateLimited("rate_limited", message)
        self._allowances[caller.id] = allowance - 1, moment


def address_of(request: Request) -> str | None:
    """Where a request came from. Behind a proxy, that is the last address that the proxy gives."""
    address = request.client.host if request.client else ""
    forwarded = request.headers.getlist("x-forwarded-for")
    if forwarded and site_of(request).settings.public_url:
        address = forwarded[-1].rpartition(",")[2]
    try:
        return str(ipaddress.ip_address(address.partition("%")[0].strip()))
    except ValueError:
        return None


def callers_of(request: Request) -> Callers:
    callers: Callers = request.scope["app"].state["callers"]
    return callers
