"""Many rows through each way in. The server has the whole machine, which its client shares."""

import statistics

import orjson

from benchmarks.load import load
from benchmarks.report import headline, print_table
from benchmarks.sites import PREDICT, activate_survival_model, checked, panels, throwaway_site
from benchmarks.timing import seconds
from hemacast.app.http.limits import BATCH_PANELS
from tests.support.servers import wait_for
from tests.support.synthetic import SURVIVAL, cohort_csv

_TABLE_ROWS = 100_000
_ROUNDS = 5
_SINGLE = "Single route, 16 connections"
_BATCHES = f"Batches of {BATCH_PANELS:,}"


def many() -> None:
    with throwaway_site() as site:
        activate_survival_model(site)
        server = site.serve()
        wait_for(lambda: "worker_ready" in server.output())
        http, rows, key = site.http(server), panels(BATCH_PANELS), site.admin_key

        def batches(size: int, count: int, factors: bool = True) -> float:
            parts = [rows[start : start + size] for start in range(0, size * count, size)]
            bodies = [orjson.dumps({"panels": part, "factors": factors}) for part in parts]
            route = f"{PREDICT}/batch"
            taken = seconds(
                lambda: [http.post(route, content=b).raise_for_status() for b in bodies]
            )
            return size * count / taken

        ways = {
            _BATCHES: lambda: batches(BATCH_PANELS, 1),
            f"{_BATCHES}, without factors": lambda: batches(BATCH_PANELS, 1, factors=False),
            "Batches of 100": lambda: batches(100, 50),
            _SINGLE: lambda: load(server.url + PREDICT, rows, key, 2).per_second,
            "Single route, 1 connection": lambda: load(server.url + PREDICT, rows, key, 1, 1)[0],
        }
        ways[_BATCHES]()  # From here on, every way in meets patients who are on record.
        rounds = [{name: rate() for name, rate in ways.items()} for _ in range(_ROUNDS)]
        rates = {name: statistics.median(one[name] for one in rounds) for name in ways}
        table = site.folder / "table.csv"
        table.write_bytes(cohort_csv(SURVIVAL, _TABLE_ROWS, seed=7))
        whole = seconds(lambda: checked(site, "predict", SURVIVAL, table))
    rates[f"`hemacast predict`, {_TABLE_ROWS:,} rows"] = _TABLE_ROWS / whole
    single = rates[_SINGLE]
    print_table(
        "Many rows",
        ["Way in", "Rows a second", "Against 16 connections"],
        [[name, f"{rate:,.0f}", f"{rate / single:.1f}x"] for name, rate in rates.items()],
    )
    in_words = (f"{rate:,.0f} a second" for rate in (rates[_BATCHES], single))
    headline("Batches, against the single route", *in_words, rates[_BATCHES] / single)
