"""Routers whose routes check the caller before they read the body."""

import inspect
import re
from collections.abc import Awaitable, Callable, Iterable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute

from hemacast.app.http.callers import callers_of
from hemacast.app.http.limits import Handler, LimitedRoute
from hemacast.app.http.problems import invalid_fields, refusal_response
from hemacast.app.http.reading import header
from hemacast.callers import Caller, Role
from hemacast.errors import InvalidInput, Refusal

_PLAIN_WORD = re.compile("[a-z_]{1,30}").fullmatch


def bearer_token(request: Request) -> str:
    scheme, _, token = header(request, b"authorization").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


async def key_holder(request: Request) -> Caller:
    """Or, with no key, the person who is signed in and trying the OpenAPI page."""
    key = bearer_token(request)
    if not key and (token := header(request, b"x-csrf-token")):
        return await callers_of(request).with_session(request, token)
    return await callers_of(request).with_key(key, request)


def guarded_router(
    role: Role,
    tag: str,
    identify: Callable[[Request], Awaitable[Caller]] = key_holder,
    refuse: Callable[[Request, Refusal], Response] = refusal_response,
    around: Callable[[Handler], Handler] = lambda handler: handler,
    **router_options: Any,
) -> APIRouter:
    """Routes for `role` and up. `refuse` words their refusals in the caller's own standard.

    `around` wraps each route's handler, inside the guard.
    """

    class GuardedRoute(LimitedRoute):
        def refuse(self, request: Request, refusal: Refusal) -> Response:
            return refuse(request, refusal)

        def handler(self) -> Handler:
            # An endpoint that takes only the request has nothing for FastAPI to resolve.
            is_bare = list(inspect.signature(self.endpoint).parameters) == ["request"]
            is_async = inspect.iscoroutinefunction(self.endpoint)
            handler: Handler = self.endpoint if is_bare and is_async else super().handler()
            handler = around(handler)
            known = _query_parameters(self)

            async def guarded(request: Request) -> Response:
                try:
                    caller = request.scope["caller"] = await identify(request)
                    callers_of(request).throttle(caller)
                    caller.require(role)
                    if request.scope["query_string"]:
                        _refuse_unknown(request.query_params.keys(), known)
                    return await handler(request)
                except RequestValidationError as error:
                    return refuse(request, invalid_fields(error.errors()))
                except Refusal as refusal:
                    return refuse(request, refusal)

            return guarded

    return APIRouter(route_class=GuardedRoute, tags=[tag], **router_options)


def _query_parameters(route: APIRoute) -> list[str]:
    declared = (route.openapi_extra or {}).get("parameters", ())
    names = [parameter["name"] for parameter in declared if parameter["in"] == "query"]
    return names + [parameter.alias for parameter in route.dependant.query_params]


def _refuse_unknown(sent: Iterable[str], known: list[str]) -> None:
    """A filter that was ignored would return other patients than those asked for."""
    for name in sent:
        if name not in known:
            # Anything but a plain word may be patient data.
            shown = f"The query parameter {name}" if _PLAIN_WORD(name) else "A query parameter"
            message = f"{shown} is unknown. This route takes {', '.join(known) or 'none'}."
            raise InvalidInput("unknown_parameter", message)


def caller_of(request: Request) -> Caller:
    caller: Caller = request.scope["caller"]
    return caller


async def _caller(request: Request) -> Caller:
    return caller_of(request)


TheCaller = Annotated[Caller, Depends(_caller)]
