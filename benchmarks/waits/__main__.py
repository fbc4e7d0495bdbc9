"""How long a prediction and a small batch wait while somebody else does something large."""

import argparse
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing

import numpy as np

from benchmarks.report import print_table
from benchmarks.sites import PREDICT, activate_survival_model, panels, throwaway_site
from benchmarks.timing import seconds
from benchmarks.waits.operations import NAMES, Operations
from benchmarks.waits.probe import Asking, probing
from tests.support.servers import Postgres, free_port, wait_for
from tests.support.sites import Site


def _rows(site: Site, names: list[str]) -> Iterator[list[str]]:
    activate_survival_model(site)
    mllp_port = free_port()
    server = site.serve("--mllp-port", mllp_port)
    wait_for(lambda: server.events("worker_ready"))
    admin = site.http(server)
    admin.timeout = 600
    key = admin.post("/v1/keys", json={"name": "ward", "role": "client"}).json()["key"]
    ward = [one | {"patient_id": f"W-{number}"} for number, one in enumerate(panels(400))]
    admin.post(PREDICT, json=ward[0]).raise_for_status()  # Loads the model.
    asked = Asking(PREDICT, ward, 0.02), Asking(f"{PREDICT}/batch", [ward[:40]], 0.5)
    operations = Operations(site, admin, mllp_port)
    for prepare in (getattr(operations, name) for name in names):
        work = prepare()
        with probing(admin.base_url.port, key, *asked) as waits:
            took = seconds(work)
        ones, batches = waits
        shown = (f"{wait:,.0f}" for wait in (*np.percentile(ones, [50, 99, 100]), max(batches)))
        yield [prepare.__doc__, f"{took:.1f}", *shown, f"{os.getloadavg()[0]:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"By default all of: {', '.join(NAMES)}")
    parser.add_argument("--postgresql", action="store_true")
    given = parser.parse_args()
    if unknown := set(given.rows).difference(NAMES):
        parser.error(f"There is no row {unknown.pop()}.")
    with ExitStack() as stack:
        url = stack.enter_context(closing(Postgres())).new_database() if given.postgresql else None
        site = stack.enter_context(throwaway_site(database_url=url))
        header = ["During", "Seconds", "One: median", "p99", "longest", "40: longest", "Load"]
        title = "Waits of one prediction and of a batch of 40, in ms"
        print_table(title, header, _rows(site, given.rows or NAMES))


if __name__ == "__main__":
    main()
