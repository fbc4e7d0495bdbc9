"""What the peers serve: an RBF kernel model in NumPy, with no checks, explanation or record."""

import os

import numpy as np

_rng = np.random.default_rng(0)
_CENTRES = _rng.standard_normal((int(os.environ["CENTRES"]), 20))
_NORMS = (_CENTRES**2).sum(axis=1)
_WEIGHTS = _rng.standard_normal(len(_CENTRES))


def predict(rows):
    distances = (rows**2).sum(axis=1)[:, None] - 2 * rows @ _CENTRES.T + _NORMS
    return np.exp(-0.03 * distances) @ _WEIGHTS
