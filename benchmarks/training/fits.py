"""Each method's fit beside its peer's, in CPU time on one thread."""

import importlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.environments import peer_python
from benchmarks.report import headline, print_table

NAMES = ("survival", "twin_svm", "abc_svm", "autoencoder")
_HEADLINES = {("survival", 340), ("twin_svm", 203)}
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}


def _measure(python: Path | str, module_name: str, paths: list[str]) -> dict[str, float]:
    command = [python, "-m", "benchmarks.training.harness", module_name, *paths]
    output = subprocess.check_output(command, env=os.environ | ONE_THREAD)
    return json.loads(output.splitlines()[-1])


def _compare(name: str) -> Iterator[list[object]]:
    comparison = importlib.import_module(f"benchmarks.training.{name}")
    for rows, count in comparison.COHORTS.items():
        with tempfile.TemporaryDirectory() as folder:
            paths = [f"{folder}/{seed}.npz" for seed in range(count)]
            for seed, path in enumerate(paths):
                np.savez(path, **comparison.prepare(rows, seed))
            ours = _measure(sys.executable, name, paths)
            peer = _measure(peer_python(comparison.ENVIRONMENT), f"peer_{name}", paths)
        times = [f"{1000 * side['seconds']:,.1f} ms" for side in (ours, peer)]
        ratio = peer["seconds"] / ours["seconds"]
        work = f"{comparison.TITLE}, {rows:,} rows"
        if (name, rows) in _HEADLINES:
            headline(f"{work}, against {comparison.PEER}", *times, ratio)
        yield [work, comparison.PEER, *times, f"{ratio:.1f}x", ours["auc"], peer["auc"]]


def compare(names: list[str]) -> None:
    header = ["Work", "Peer", "Hemacast's time", "Peer's", "Ratio", "Hemacast's AUC", "Peer's"]
    print_table("Fits, on one thread", header, (row for name in names for row in _compare(name)))
