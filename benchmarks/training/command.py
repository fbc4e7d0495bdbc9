"""`hemacast train` beside a script on scikit-survival, each timed as a whole process."""

import json
import os
import resource
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.environments import peer_python
from benchmarks.report import headline, print_table
from benchmarks.sites import throwaway_site
from benchmarks.training.fits import ONE_THREAD
from tests.support.sites import HEMACAST
from tests.support.synthetic import SURVIVAL, cohort_csv

_ROWS = 340
_PEER = "nested cross-validation of ridge Cox and a survival forest"


class _Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    printed: dict


def _run(command: list, env: dict[str, str]) -> _Run:
    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started, cpu_started = time.perf_counter(), cpu()
    output = subprocess.run(command, env=env, capture_output=True, check=True).stdout
    return _Run(time.perf_counter() - started, cpu() - cpu_started, json.loads(output))


def _median(command: list, env: dict[str, str]) -> _Run:
    return sorted((_run(command, env) for _ in range(3)), key=lambda run: run.seconds)[1]


def compare() -> None:
    with throwaway_site() as site:
        cohort = site.folder / "cohort.csv"
        cohort.write_bytes(cohort_csv(SURVIVAL, _ROWS))
        env = site.env | ONE_THREAD | {"NUMBA_CACHE_DIR": str(site.folder / "compiled")}
        env.pop("PYTHONDONTWRITEBYTECODE", None)  # pip has compiled the peer's modules.
        train = [*HEMACAST, "train", SURVIVAL, cohort, "--json"]
        script = Path(__file__).with_name("peer_command.py")
        peer = [peer_python("survival"), script, cohort, site.folder]
        runs = {
            "`hemacast train`, the first time: it compiles and makes the database": _run(
                train, env
            ),
            "`hemacast train`": (ours := _median(train, env)),
            f"scikit-survival: {_PEER}": (theirs := _median(peer, env)),
            "The same with the forest untuned": _median([*peer, "15"], env),
        }

    def areas(run: _Run) -> str:
        found = run.printed
        if card := found.get("card"):
            found = {"default": card["headline"]["auc"], "Cox": card["headline"]["baseline_auc"]}
        return ", ".join(f"{name} {area:.3f}" for name, area in found.items())

    print_table(
        f"A whole training on {_ROWS} synthetic patients, on {os.cpu_count()} cores",
        ["Process", "Seconds", "CPU seconds", "Over `hemacast train`", "Out-of-fold AUC"],
        (
            [name, *(f"{t:.2f}" for t in run[:2]), f"{run.seconds / ours.seconds:.1f}x", areas(run)]
            for name, run in runs.items()
        ),
    )
    work, times = f"`hemacast train` on {_ROWS} patients, whole", (ours.seconds, theirs.seconds)
    headline(f"{work}, against {_PEER}", *(f"{t:.2f} s" for t in times), times[1] / times[0])
