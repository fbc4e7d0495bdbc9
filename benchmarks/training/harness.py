"""Times one side of a training comparison, in that side's own environment.

`<name>.py` is Hemacast's side and `peer_<name>.py` the peer's. Both define

    train(data, seed)       the timed work; `data` maps names to arrays
    quality(fitted, data)   the held-out AUC of what `train` returned

Hemacast's side also defines TITLE, PEER (a description), ENVIRONMENT (a file of `peers/`),
COHORTS (how many to draw of each number of rows) and `prepare(rows, seed)`, which makes `data`.
"""

import importlib
import json
import statistics
import sys
import time

import numpy as np

_SECONDS_OF_REPEATS = 0.6


def measure(module_name: str, *data_paths: str) -> dict[str, float]:
    """Means over the cohorts. Each has its quickest run, which leaves out imports and compiling."""
    side = importlib.import_module(f"benchmarks.training.{module_name}")
    cohorts = [dict(np.load(path)) for path in data_paths]
    side.train(cohorts[0], 0)
    quickest, qualities = [], []
    for seed, data in enumerate(cohorts):
        runs = []
        while sum(runs) < _SECONDS_OF_REPEATS:
            started = time.process_time()
            fitted = side.train(data, seed)
            runs.append(time.process_time() - started)
        quickest.append(min(runs))
        qualities.append(float(side.quality(fitted, data)))
    return {"seconds": statistics.mean(quickest), "auc": statistics.mean(qualities)}


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:])))
