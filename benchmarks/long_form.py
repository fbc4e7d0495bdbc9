"""Time and memory to upload a synthetic long table: `python -m benchmarks.long_form [ROWS]`.

It is the worst usual case: every time is to the second, and the rows are in no order.
"""

import os
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import numpy as np
import psutil

from benchmarks.report import print_table
from benchmarks.sites import throwaway_site
from hemacast.labs.catalogue import ESOPHAGEAL_BLOOD_VALUES, QUANTITIES
from hemacast.models.tasks.esophageal_survival import EXAMPLE_BLOOD
from tests.support.sites import Process
from tests.support.synthetic import SURVIVAL

RESULTS_PER_PATIENT = 100
_ROWS_AT_ONCE = 100_000
_DAY = 86_400


def write_extract(folder: Path, rows: int) -> list[Path]:
    random = np.random.default_rng(0)
    patients = rows // RESULTS_PER_PATIENT
    starts = np.datetime64("2012-01-01") + random.integers(0, 3000, patients)
    results, outcomes = folder / "results.csv", folder / "outcomes.csv"
    with outcomes.open("w") as file:
        file.write("patient,start_date,age,follow_up (months),died\n")
        for patient, start in enumerate(starts):
            age, months, died = random.integers([40, 1, 0], [85, 120, 2])
            file.write(f"MRN{patient:07},{start},{age},{months},{died}\n")
    tests = [(name, EXAMPLE_BLOOD[name], QUANTITIES[name].unit) for name in ESOPHAGEAL_BLOOD_VALUES]
    with results.open("w") as file:
        file.write("patient,time,test,value,unit\n")
        for _ in range(rows // _ROWS_AT_ONCE):
            who = random.integers(0, patients, _ROWS_AT_ONCE)
            offsets = random.integers(-40 * _DAY, 10 * _DAY, _ROWS_AT_ONCE)
            times = (starts[who].astype("datetime64[s]") + offsets).astype(str)
            which = random.integers(0, len(tests), _ROWS_AT_ONCE)
            scales = random.uniform(0.85, 1.15, _ROWS_AT_ONCE)
            columns = (column.tolist() for column in (who, times, which, scales))
            for patient, when, test, scale in zip(*columns, strict=True):
                name, usual, unit = tests[test]
                file.write(f"MRN{patient:07},{when},{name},{usual * scale:.2f},{unit}\n")
    return [results, outcomes]


def _peak_memory(server: Process, upload: Future) -> int:
    """Of the server and all that it started. A page that they share counts once."""
    peak = 0
    while not upload.done():
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(one.memory_full_info().pss for one in server.family()))
        time.sleep(0.25)
    return peak


def main(rows: int) -> None:
    with throwaway_site() as site, ThreadPoolExecutor(1) as sender:
        server = site.serve()
        paths = write_extract(site.folder, rows)
        files = [("file", (path.name, BytesIO(path.read_bytes()))) for path in paths]
        form = {"data": {"task": SURVIVAL}, "files": files, "timeout": 900}
        upload = sender.submit(site.http(server).post, "/v1/cohorts", **form)
        peak = _peak_memory(server, upload)
        seconds = upload.result().raise_for_status().elapsed.total_seconds()
        size = f"{paths[0].stat().st_size / 1e6:.0f}"
        row = [
            f"{rows:,}",
            size,
            f"{seconds:.0f}",
            f"{peak / 1e9:.2f}",
            f"{os.getloadavg()[0]:.1f}",
        ]
        header = ["Rows", "MB", "Seconds", "The whole server at most, GB", "Load"]
        print_table("Uploading a long table", header, [row])


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5_000_000)
