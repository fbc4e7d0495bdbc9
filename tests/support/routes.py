"""Every route of the application, those outside the OpenAPI document included."""

import re

from fastapi.routing import iter_route_contexts


def all_routes(asgi):
    """Each as "METHOD /template"."""
    return [
        f"{method} {route.path}"
        for route in iter_route_contexts(asgi.routes)
        for method in sorted((getattr(route, "methods", None) or {"GET"}) - {"HEAD"})
    ]


def filled(route, other="0", **parameters):
    """The route's method, and its path with a value for each parameter."""
    method, template = route.split()
    return method, re.sub(r"{(\w+)}", lambda name: parameters.get(name[1], other), template)
