"""Large tables, and a million stored predictions."""

import sys
from pathlib import Path

import orjson

from benchmarks.feed import store_copies
from benchmarks.load import load
from benchmarks.report import print_table
from benchmarks.sites import PREDICT, activate_survival_model, checked, panels, throwaway_site
from benchmarks.timing import median_ms, seconds
from tests.support.servers import wait_for
from tests.support.sites import submit
from tests.support.synthetic import SURVIVAL, cohort_csv

_ROWS = 100_000


def bulk() -> None:
    with throwaway_site() as site:
        activate_survival_model(site)
        server = site.serve()
        wait_for(lambda: "worker_ready" in server.output())
        http, many = site.http(server), panels(_ROWS)
        single = {
            count: load(server.url + PREDICT, many[:200], site.admin_key, 5, count).per_second
            for count in (1, 16)
        }
        table = site.folder / "table.csv"
        table.write_bytes(cohort_csv(SURVIVAL, _ROWS, seed=7))

        def batches(factors: bool) -> float:
            parts = [many[start : start + 10_000] for start in range(0, _ROWS, 10_000)]
            bodies = [orjson.dumps({"panels": part, "factors": factors}) for part in parts]
            route = f"{PREDICT}/batch"
            return seconds(lambda: [http.post(route, content=b).raise_for_status() for b in bodies])

        rates = {
            "Single route, 1 connection": single[1],
            "Single route, 16 connections": single[16],
            "`hemacast predict`": _ROWS
            / seconds(lambda: checked(site, "predict", SURVIVAL, table)),
            "Ten batches": _ROWS / batches(factors=True),
            "Ten batches, without factors": _ROWS / batches(factors=False),
        }
        print_table(
            "100,000 rows",
            ["Way in", "Rows a second", "Against 1 connection", "Against 16"],
            [
                [name, f"{rate:,.0f}", *(f"{rate / base:.1f}x" for base in single.values())]
                for name, rate in rates.items()
            ],
        )
        status = Path(f"/proc/{server.popen.pid}/status").read_text()
        peak = int(status.partition("VmHWM:")[2].split()[0]) / 1024
        print(f"\nThe API process peaked at {peak:.0f} MB.")


def growth() -> None:
    with throwaway_site() as site:
        activate_survival_model(site)
        server, bodies = site.serve(), panels(200)
        wait_for(lambda: "worker_ready" in server.output())
        http = site.http(server)

        def measured(state: str) -> list[str]:
            rate, _, p99 = load(server.url + PREDICT, bodies, site.admin_key, 5)
            routes = ("/v1/predictions", f"/v1/monitoring/{SURVIVAL}")
            reads = [median_ms(lambda route=route: http.get(route)) for route in routes]
            return [state, f"{rate:,.0f}", f"{p99:.1f}", *reads]

        def states():
            yield measured("Trained on 340 rows")
            activate_survival_model(site, 20_000)
            yield measured("Trained on 20,000 rows")
            store_copies(site, http.post(PREDICT, json=bodies[0]).json()["id"], 1_000_000)
            yield measured("And a million predictions stored")
            task, endless = "breast-surgery-survival", {"particles": 40, "iterations": 500}
            job = submit(http, task, cohort_csv(task), options=endless)
            wait_for(lambda: http.get(f"/v1/jobs/{job}").json()["progress"] > 0)
            yield measured("And the embedded worker training")

        header = ["State", "Predictions a second", "p99 (ms)", "List (ms)", "Monitoring (ms)"]
        print_table("Serving as the site grows", header, states())


if __name__ == "__main__":
    for part in (bulk, growth):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
