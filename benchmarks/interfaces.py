"""Everything that users call, one request at a time: at a usual size, and at ten times that.

Each group of calls takes a scale, 1 or 10, and gives its calls with their sizes.
"""

import itertools
import sys
from collections.abc import Callable, Iterator

import httpx
import orjson

from benchmarks import inputs
from benchmarks.report import print_table
from benchmarks.sites import (
    PREDICT,
    activate_survival_model,
    checked,
    panels,
    signed_in,
    throwaway_site,
)
from benchmarks.timing import median_ms
from tests.support import feed, messages, site_tasks
from tests.support.servers import wait_for
from tests.support.sites import Site, upload
from tests.support.synthetic import SURVIVAL

Calls = Iterator[tuple[str, str, Callable[[], object]]]

_REPEATS = 3
_TABLE_ROWS = 1000
_PATIENTS = 500


def _client(site: Site, server) -> httpx.Client:
    def check(reply: httpx.Response) -> None:
        if reply.is_error or b"MSA|AE" in reply.read():
            raise SystemExit(f"{reply.url.path}: {reply.read()[:500]}")

    http = site.http(server)
    http.event_hooks["response"] = [check]
    return http


def commands(site: Site, _http: httpx.Client, scale: int) -> Calls:
    rows, table = _TABLE_ROWS * scale, site.folder / "table.csv"
    table.write_bytes(inputs.cohort_table(rows))
    if scale == 1:
        yield "`hemacast --help`", "", lambda: checked(site, "--help")
        yield "`hemacast versions`", "", lambda: checked(site, "versions", SURVIVAL)
    size = f"{rows:,} rows"
    yield "`hemacast predict`", size, lambda: checked(site, "predict", SURVIVAL, table)
    yield "`hemacast tasks draft`", size, lambda: checked(site, "tasks", "draft", table)


def ways_in(site: Site, http: httpx.Client, scale: int) -> Calls:
    many = [one | {"patient_id": f"W-{n}"} for n, one in enumerate(panels(40 * scale))]
    counts = 10 * scale
    if scale == 1:
        yield "One panel as JSON", "", lambda: http.post(PREDICT, json=many[0])
        form = signed_in(site, http) | {name: str(value) for name, value in many[0].items()}
        yield (
            "The console's form",
            "",
            lambda: http.post(f"/assess/{SURVIVAL}", data=form, follow_redirects=True),
        )
    yield "A batch", f"{len(many)} panels", lambda: http.post(f"{PREDICT}/batch", json=many)

    history, size = inputs.observations(counts), f"{counts} blood counts"
    bundle = {
        "content": orjson.dumps(messages.bundle(messages.PATIENT, *history)),
        "headers": messages.FHIR,
    }
    hook = orjson.dumps(messages.hook_call(history))
    yield "FHIR `$predict`", size, lambda: http.post("/fhir/$predict?task=anemia-type", **bundle)
    yield "`/v1/panels/read`", size, lambda: http.post("/v1/panels/read", **bundle)
    yield "CDS Hooks", size, lambda: http.post("/cds-services/anemia-type", content=hook)

    def hl7(path: str) -> httpx.Response:
        return http.post(path, content=inputs.oru(2 * scale, others=20), headers=messages.ER7)

    size = f"{2 * scale} orders"
    yield "HL7 v2 for a task", size, lambda: hl7("/hl7v2?task=anemia-type")
    yield "HL7 v2 to the feed", size, lambda: hl7("/hl7v2")


def tables(site: Site, http: httpx.Client, scale: int) -> Calls:
    rows, form = _TABLE_ROWS * scale, signed_in(site, http)
    table, size = inputs.cohort_table(rows), f"{rows:,} rows"

    def send(page: str, **fields: str) -> Callable[[], object]:
        return lambda: http.post(page, data=form | fields, files={"file": ("table.csv", table)})

    yield "Uploading a cohort", size, lambda: upload(http, SURVIVAL, table)
    yield "Its preview in the console", size, send(f"/upload/{SURVIVAL}")
    yield "Scoring a spreadsheet", size, send(f"/score/{SURVIVAL}", step="score")
    yield "Drafting a site's task", size, send("/task-draft")
    own, name = site_tasks.table(rows), site_tasks.GASTRIC["name"]
    if scale == 1:
        yield "Defining it", "", lambda: http.post("/v1/tasks", json=site_tasks.GASTRIC)
    yield "Uploading its cohort", size, lambda: upload(http, name, own)


def patient(site: Site, http: httpx.Client, scale: int) -> Calls:
    signed_in(site, http)
    counts, number = 20 * scale, f"OFTEN-{scale}"
    message = inputs.oru(counts, patient=number)
    http.post("/hl7v2", content=message, headers=messages.ER7)
    id, size = feed.chart(http, number)["id"], f"{counts} blood counts"
    yield "Searching for a patient", size, lambda: feed.found(http, number)
    yield "Their record as JSON", size, lambda: http.get(f"/v1/patients/{id}")
    yield "Their page", size, lambda: http.get(f"/patients/{id}")
    yield "Who has seen them", size, lambda: http.get(f"/audit?patient={id}")


def record(site: Site, http: httpx.Client, scale: int) -> Calls:
    signed_in(site, http)
    count, numbers = _PATIENTS * scale, itertools.count()
    named = [one | {"patient_id": f"P-{n}"} for n, one in enumerate(panels(count))]
    http.post(f"{PREDICT}/batch", json=named)
    size, files = f"{count:,} patients", {"file": ("outcomes.csv", inputs.outcome_table(count))}
    watch, fair = f"/v1/monitoring/{SURVIVAL}", {"fair_sample": True}
    yield "A file of outcomes", size, lambda: http.post(f"/v1/outcomes/{SURVIVAL}", files=files)
    yield "A cohort from the record", size, lambda: http.post(f"{watch}/cohort", json=fair)
    for name, path in {
        "Monitoring as JSON": watch,
        "Its page": f"/monitoring/{SURVIVAL}",
        "The worklist": "/",
        "The list of assessments": "/assessments",
        "The audit trail's page": "/audit",
        "Its export": "/v1/audit/export",
    }.items():
        yield name, size, lambda path=path: http.get(path)
    yield (
        "Erasing one of them",
        size,
        lambda: http.post("/v1/erasures", json={"patient_id": f"P-{next(numbers)}"}),
    )


def pages(site: Site, http: httpx.Client, scale: int) -> Calls:
    signed_in(site, http)
    shown = ["/assess/{task}", "/models/{task}", "/v1/models/{task}/versions/1/card?format=html"]
    shown += ["/feed", "/limits", "/v1/tasks", "/cds-services", "/openapi.json"]
    for path in shown if scale == 1 else ():
        yield f"`{path}`", "", lambda path=path: http.get(path.format(task=SURVIVAL))


def _rows(site: Site, http: httpx.Client, group: Callable[..., Calls]) -> list[list[str]]:
    cells: dict[str, list[str]] = {}
    for scale in (1, 10):
        for name, size, call in group(site, http, scale):
            cells.setdefault(name, [name]).extend([size, median_ms(call, _REPEATS)])
    return [row + [""] * (5 - len(row)) for row in cells.values()]


def main(names: list[str]) -> None:
    groups = [commands, ways_in, tables, patient, record, pages]
    with throwaway_site() as site:
        activate_survival_model(site)
        server = site.serve()
        wait_for(lambda: server.events("worker_ready"))
        http = _client(site, server)
        chosen = (group for group in groups if group.__name__ in names or not names)
        rows = (row for group in chosen for row in _rows(site, http, group))
        print_table(
            "Other calls, median of three", ["Call", "Usual", "ms", "Ten times", "ms"], rows
        )


if __name__ == "__main__":
    main(sys.argv[1:])
