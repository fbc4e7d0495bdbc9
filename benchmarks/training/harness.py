"""Times one side of a training comparison, in that side's own environment.

`<name>.py` is Hemacast's side and `peer_<name>.py` the peer's. Both define

    train(data, seed)       the timed work; `data` maps names to arrays
    quality(fitted, data)   the held-out AUC of what `train` returned

Hemacast's side also defines TITLE, PEER (a description), ENVIRONMENT (a file of `peers/`) and
`prepare()`, which makes `data`. Compare with `python -m benchmarks.training [name ...]`.
"""

import importlib
import json
import statistics
import sys
import time

import numpy as np

SEEDS = (1, 2, 3)


def measure(module_name: str, data_path: str) -> dict[str, float]:
    side = importlib.import_module(f"benchmarks.training.{module_name}")
    data = dict(np.load(data_path))
    side.train(data, 0)  # Imports and compilation are not the work that is compared.
    wall, cpu, qualities = [], [], []
    for seed in SEEDS:
        started, cpu_started = time.perf_counter(), time.process_time()
        fitted = side.train(data, seed)
        wall.append(time.perf_counter() - started)
        cpu.append(time.process_time() - cpu_started)
        qualities.append(float(side.quality(fitted, data)))
    return {
        "seconds": statistics.median(wall),
        "cpu_seconds": statistics.median(cpu),
        "auc": statistics.mean(qualities),
    }


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:])))
