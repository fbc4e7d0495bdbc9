"""Finds the busiest routes by their path: FastAPI's layers and search cost as much as the model."""

from collections.abc import Iterable

from fastapi import FastAPI, Request
from fastapi.routing import APIRoute
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from hemacast.app.http.request_log import RequestLog


class DirectDispatch:
    """Calls a route's own handler, guards and log included. The routes have no path parameters."""

    def __init__(self, app: FastAPI, routes: Iterable[BaseRoute], public_path: str) -> None:
        self._app = app
        self._routes = {
            (method, prefix + route.path): RequestLog(self._served(route))
            for route in routes
            if isinstance(route, APIRoute)
            for method in route.methods or ()
            for prefix in {"", public_path}
        }

    def _served(self, route: APIRoute) -> ASGIApp:
        known = {"app": self._app, "route": route, "path": route.path}
        handler = route.get_route_handler()

        async def serve(scope: Scope, receive: Receive, send: Send) -> None:
            scope.update(known)
            response = await handler(Request(scope, receive))
            await response(scope, receive, send)

        return serve

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._routes.get((scope.get("method", ""), scope.get("path", "")), self._app)
        await app(scope, receive, send)
