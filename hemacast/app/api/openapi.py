"""What every operation of the OpenAPI document shares: the key, and the problem documents."""

from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import orjson
from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from hemacast.app.api.panel_schema import panel_schemas
from hemacast.app.api.predict import documented
from hemacast.app.api.reference import add_reference
from hemacast.app.http.problems import MEDIA_TYPE, Problem
from hemacast.errors import Unavailable
from hemacast.models.tasks import all_tasks
from hemacast.models.tasks.declaration import Task
from hemacast.services.site_tasks import tasks_of
from hemacast.services.versions import as_answering

DESCRIPTION = """
Decision support that each site must validate on its own patients. It is not a certified medical
device, and it does not replace clinical judgement.

**To assess a patient:** sign in, or press **Authorize** and paste a key. Open a **Predict** task,
press **Try it out** and replace the example's values. **Scroll to the end of the box, and delete
each line that you have no result for.** Press **Execute**: the answer is under **Server response**.
Read its `summary` first.

A bare number is in the standard unit, which each task lists. A value may also carry its unit or a
comparator: `{"value": 85, "unit": "g/L"}`, `">1000"`. The [console](./) offers the same as forms.
"""

_REFUSALS = {
    "400": "The body cannot be read",
    "401": "The key is missing, unknown, expired or revoked",
    "403": "The key's role does not allow this",
    "404": "No such task, version or id",
    "409": "The present state does not allow it, as when no model is active",
    "413": "The request is past a size limit",
    "422": "The request cannot be used; `errors` names each field and cause",
    "429": "The key is sending too fast",
    "503": "The service is busy or its database is unavailable; send the request again",
}
_REFERENCE = "#/components/schemas/{model}"


def complete_openapi(app: FastAPI) -> None:
    generate = app.openapi

    @cache
    def built_in() -> bytes:
        document = generate()
        add_reference(document)
        components = document.setdefault("components", {})
        problem = Problem.model_json_schema(ref_template=_REFERENCE)
        components["schemas"] |= (
            problem.pop("$defs") | {"Problem": problem} | panel_schemas(all_tasks().values())
        )
        for unused in ("HTTPValidationError", "ValidationError"):
            components["schemas"].pop(unused, None)
        components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        for path in document["paths"].values():
            for operation in path.values():
                _add_refusals(operation)
        return orjson.dumps(document)

    @lru_cache(maxsize=1)
    def with_own(own: tuple[Task, ...]) -> dict[str, Any]:
        listed = [*all_tasks(), *(task.name for task in own)]
        before, after = (b'"enum":' + orjson.dumps(names) for names in (list(all_tasks()), listed))
        document: dict[str, Any] = orjson.loads(built_in().replace(before, after))
        routes = [route for task in own for route in documented(task)]
        added = get_openapi(title=app.title, version=app.version, routes=routes)
        for path in added["paths"].values():
            _add_refusals(path["post"])
        document["paths"] |= added["paths"]
        schemas = added.get("components", {}).get("schemas", {}) | panel_schemas(own)
        document["components"]["schemas"] = schemas | document["components"]["schemas"]
        return document

    def openapi() -> dict[str, Any]:
        site, own = app.state.site, []
        with suppress(Unavailable):  # The built-in tasks need no database.
            own = [as_answering(site, task) for task in tasks_of(site).values() if task.definition]
        return with_own(tuple(own))

    app.openapi = openapi  # type: ignore[method-assign]


def _add_refusals(operation: dict[str, Any]) -> None:
    is_guarded = operation.setdefault("security", [{"key": []}])
    responses = operation["responses"]
    if "HTTPValidationError" in str(responses.get("422")):
        del responses["422"]
    problem = {"schema": {"$ref": _REFERENCE.format(model="Problem")}}
    for status in _REFUSALS if is_guarded else ["503"]:
        response = responses.setdefault(status, {"description": _REFUSALS[status]})
        response.setdefault("content", {}).setdefault(MEDIA_TYPE, problem)
