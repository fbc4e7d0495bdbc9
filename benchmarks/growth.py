"""Serving flat out as the site grows, and beside reads that go on the audit trail."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from benchmarks.feed.large_database import store_copies
from benchmarks.load import load
from benchmarks.report import print_table
from benchmarks.sites import PREDICT, activate_survival_model, panels, throwaway_site
from benchmarks.timing import median_ms
from tests.support.servers import wait_for
from tests.support.sites import Site
from tests.support.synthetic import SURVIVAL

_SECONDS = 3
_READS_A_SECOND = 20


@contextmanager
def _reading(http: httpx.Client, path: str) -> Iterator[None]:
    stopping = threading.Event()

    def read() -> None:
        while not stopping.wait(1 / _READS_A_SECOND):
            http.get(path).raise_for_status()

    reader = threading.Thread(target=read)
    reader.start()
    try:
        yield
    finally:
        stopping.set()
        reader.join()


def _rows(site: Site) -> Iterator[list[str]]:
    activate_survival_model(site)
    server, bodies = site.serve(), panels(200)
    wait_for(lambda: server.events("worker_ready"))
    http = site.http(server)
    first = http.post(PREDICT, json=bodies[0]).json()["id"]

    def measured(state: str) -> list[str]:
        rate, _, p99 = load(server.url + PREDICT, bodies, site.admin_key, _SECONDS)
        listing = median_ms(lambda: http.get("/v1/predictions").raise_for_status())
        return [state, f"{rate:,.0f}", f"{p99:.1f}", listing]

    yield measured("A model trained on 340 rows")
    with _reading(http, f"/v1/models/{SURVIVAL}/versions/1"):
        yield measured("Beside reads that are not audited")
    with _reading(http, f"/v1/predictions/{first}"):
        yield measured("Beside audited reads")
    store_copies(site, first, 1_000_000)
    yield measured("With a million predictions stored")
    activate_survival_model(site, 20_000)
    yield measured("And a model trained on 20,000 rows")


if __name__ == "__main__":
    with throwaway_site() as installation:
        header = ["State", "Predictions a second", "p99 (ms)", "Listing them (ms)"]
        print_table("Serving as the site grows", header, _rows(installation))
