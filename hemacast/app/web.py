"""The FastAPI application."""

import gc
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.routing import iter_route_contexts
from fastapi_offline import FastAPIOffline
from starlette.types import ASGIApp

from hemacast.app import cds, console, fhir, hl7v2
from hemacast.app.api import (
    audit,
    code_maps,
    cohorts,
    diagnosis_codes,
    erasure,
    feed,
    health,
    identities,
    jobs,
    keys,
    monitoring,
    panels,
    patients,
    predict,
    predictions,
    site_limits,
    site_tasks,
    tasks,
    versions,
)
from hemacast.app.api.openapi import DESCRIPTION, complete_openapi
from hemacast.app.cds.browsers import BrowserAccess
from hemacast.app.console.provider import Provider
from hemacast.app.hl7v2.background import running_feed
from hemacast.app.http.callers import Callers
from hemacast.app.http.dispatch import DirectDispatch
from hemacast.app.http.problems import HANDLED_ERRORS, handle_error
from hemacast.app.http.public_path import PublicPath
from hemacast.app.http.request_log import RequestLog
from hemacast.logs import capture_library_logs
from hemacast.services.feed.receiving import Feed
from hemacast.services.setup import open_site
from hemacast.settings import Settings

# Matched, and listed on the OpenAPI page, in this order.
_ROUTERS = (
    predict.router,
    predict.batch_router,
    predict.own_router,
    tasks.router,
    site_tasks.router,
    predictions.router,
    predictions.clinician_router,
    patients.router,
    identities.router,
    feed.router,
    panels.router,
    code_maps.router,
    *fhir.ROUTERS,
    *hl7v2.ROUTERS,
    *cds.ROUTERS,
    diagnosis_codes.router,
    versions.router,
    versions.admin_router,
    cohorts.router,
    jobs.router,
    monitoring.router,
    site_limits.router,
    keys.router,
    audit.router,
    erasure.router,
    health.router,
    health.metrics_router,
    *console.ROUTERS,
)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    async with running_feed(app.state.site, app.state.feed):
        yield
    app.state.site.access_log.close()


def create_app(settings: Settings) -> FastAPI:
    app = FastAPIOffline(
        title="Hemacast" + (" (demo)" if settings.demo else ""),
        version=version("hemacast"),
        description=DESCRIPTION,
        servers=[{"url": settings.public_path}] if settings.public_path else None,
        docs_url=None,  # The console serves it.
        redoc_url=None,
        redirect_slashes=False,
        lifespan=_lifespan,
        # Its spans would record exception messages, which can quote a request.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers=dict.fromkeys(HANDLED_ERRORS, handle_error),
    )
    site = app.state.site = open_site(settings)
    app.state.feed = Feed(site)
    app.state.callers = Callers(site)
    app.state.provider = Provider(settings) if settings.oidc_issuer else None
    app.state.error_formats = {"fhir": fhir.error_response}
    for router in _ROUTERS:
        app.include_router(router)
    complete_openapi(app)
    # The last one added is the first to see a request.
    if settings.cds_origins:
        app.add_middleware(BrowserAccess, origins=settings.cds_origins)
    if settings.public_path:
        paths = [route.path or "/" for route in iter_route_contexts(app.routes)]
        app.add_middleware(PublicPath, public_path=settings.public_path, route_paths=paths)
    app.add_middleware(RequestLog)
    return app


def app_from_environment() -> ASGIApp:
    """What each server process runs."""
    capture_library_logs()
    settings = Settings()
    app = DirectDispatch(create_app(settings), predict.router.routes, settings.public_path)
    # Answers are many small objects and no cycles; scanning them often stalls every request.
    gc.freeze()
    gc.set_threshold(200_000)
    # A prediction asks for the interpreter some thirty times, and beside a busy thread each
    # would take the usual 5 ms.
    sys.setswitchinterval(0.0001)
    return app
