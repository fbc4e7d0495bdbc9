"""Training speed beside each peer, with one thread for each side."""

import importlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.environments import peer_python
from benchmarks.report import print_table

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}


def _measure(python: Path | str, module_name: str, data_path: str) -> dict[str, float]:
    command = [python, "-m", "benchmarks.training.harness", module_name, data_path]
    output = subprocess.check_output(command, env=os.environ | _ONE_THREAD)
    return json.loads(output.splitlines()[-1])


def _compare(name: str) -> list[object]:
    comparison = importlib.import_module(f"benchmarks.training.{name}")
    with tempfile.NamedTemporaryFile(suffix=".npz") as data:
        np.savez(data.name, **comparison.prepare())
        ours = _measure(sys.executable, name, data.name)
        peer = _measure(peer_python(comparison.ENVIRONMENT), f"peer_{name}", data.name)
    ratios = [f"{peer[clock] / ours[clock]:.1f}x" for clock in ("seconds", "cpu_seconds")]
    times = ours["seconds"], peer["seconds"]
    return [comparison.TITLE, comparison.PEER, *times, *ratios, ours["auc"], peer["auc"]]


if __name__ == "__main__":
    peers = sorted(Path(__file__).parent.glob("peer_*.py"))
    names = sys.argv[1:] or [path.stem.removeprefix("peer_") for path in peers]
    header = ["Work", "Peer", "Ours (s)", "Peer (s)", "Ratio", "CPU ratio", "Our AUC", "Peer AUC"]
    print_table("Training", header, map(_compare, names))
