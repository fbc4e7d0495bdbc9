"""Training on large cohorts, and on several workers."""

import os
import subprocess
import time
from contextlib import closing

import numpy as np

from benchmarks.cohorts import cohort_path
from benchmarks.load import load
from benchmarks.report import print_table
from benchmarks.sites import PREDICT, activate_survival_model, panels, throwaway_site
from benchmarks.timing import seconds
from tests.support.servers import Postgres, Redis
from tests.support.sites import HEMACAST, Site, finished, submit
from tests.support.synthetic import SURVIVAL, cohort_csv


def _train(site: Site, cohort) -> list[str]:
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([*HEMACAST, "train", SURVIVAL, cohort], env=site.env, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    times = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    return [*(f"{spent:.1f}" for spent in times), f"{usage.ru_maxrss / 1024:.0f}"]


def _three_times(cohort, copy) -> None:
    """Three copies with the blood values jittered by 1%, so that no two rows are the same."""
    header, *rows = [line.split(",") for line in cohort.read_text().splitlines()]
    noise = iter(np.random.default_rng(0).normal(1, 0.01, 3 * len(rows) * 12).tolist())
    jittered = [
        [cell and f"{float(cell) * next(noise):.4g}" for cell in row[:12]] + row[12:]
        for row in rows * 3
    ]
    copy.write_text("\n".join(map(",".join, [header, *jittered])))


def training() -> None:
    with throwaway_site() as site:
        adults, large = cohort_path("survival-nhanes-adults.csv"), site.folder / "large.csv"
        _three_times(adults, large)
        files = {"1,478": cohort_path("survival-nhanes-cancer.csv"), "17,586": adults}
        _train(site, files["1,478"])  # Compiles the numba functions.
        rows = ([size, *_train(site, file)] for size, file in (files | {"52,758": large}).items())
        header = ["Rows", "Seconds", "CPU seconds", "MB"]
        print_table("hemacast train, with evaluation and card", header, rows)


def workers() -> None:
    redis = Redis()
    with closing(Postgres()) as postgres:
        settings = {"database_url": postgres.new_database(), "broker_url": redis.url}
        with throwaway_site(**settings, training_threads=1) as site:
            server, cohort = site.serve(), cohort_csv(SURVIVAL, 1000)
            http = site.http(server)

            def run(count: int) -> None:
                for job in [submit(http, SURVIVAL, cohort) for _ in range(count)]:
                    assert finished(http, job)["state"] == "succeeded"

            times = []
            for _ in range(2):
                site.worker()
                run(4)
                times.append(seconds(lambda: run(8)))
            rows = [[n, f"{t:.1f}", f"{times[0] / t:.2f}x"] for n, t in enumerate(times, 1)]
            title = "Eight jobs on Redis and PostgreSQL, one thread for each worker"
            print_table(title, ["Workers", "Seconds", "Speed"], rows)
            activate_survival_model(site)
            rate, _, p99 = load(server.url + PREDICT, panels(200), site.admin_key, 3)
            print(f"\nOn PostgreSQL: {rate:,.0f} predictions a second, p99 {p99:.1f} ms.")
    redis.stop()


if __name__ == "__main__":
    training()
    workers()
