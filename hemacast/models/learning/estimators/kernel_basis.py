"""A few centres whose kernel functions stand in for those of every row (Nyström)."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from hemacast.arrays import Floats, Ints
from hemacast.models.learning.estimators.compiling import compiled
from hemacast.models.learning.predictors.kernels import Kernel, KernelExpansion

MAX_CENTRES = 400
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(7, -1, -1))


@dataclass(frozen=True)
class KernelBasis:
    """For the RBF and polynomial kernels."""

    kernel: Kernel
    centres: Floats
    root: Floats  # upper Cholesky factor of the centres' kernel matrix
    features: Floats  # of the rows: features @ features.T is nearly their kernel matrix

    @classmethod
    def spanning(cls, kernel: Kernel, rows: Floats, tolerance: float) -> "KernelBasis":
        """Up to MAX_CENTRES rows, no kernel value is off by more than `tolerance`."""
        if len(rows) > MAX_CENTRES:
            drawn = np.random.default_rng(0).choice(len(rows), MAX_CENTRES, replace=False)
            basis = cls.spanning(kernel, rows[drawn], tolerance)
            across = kernel(rows, basis.centres).T
            features = blas.dtrsm(1.0, basis.root, across, trans_a=True, overwrite_b=True).T
            return cls(kernel, basis.centres, basis.root, features)
        degree = {"rbf": 0, "polynomial": kernel.degree}[kernel.name]
        factor, pivots = _pivoted_cholesky(rows.T.copy(), float(kernel.gamma), degree, tolerance)
        return cls(kernel, rows[pivots], factor[:, pivots], factor.T)

    def expansion(self, weights: Floats, intercept: Floats | float) -> KernelExpansion:
        """What scores any row as `features @ weights + intercept` scores these."""
        on_centres = np.ascontiguousarray(lapack.dtrtrs(self.root, weights)[0])
        return KernelExpansion(self.kernel, self.centres, on_centres, intercept)


@compiled(fastmath=True)
def _pivoted_cholesky(
    columns: Floats, gamma: float, degree: int, tolerance: float
) -> tuple[Floats, Ints]:
    """Takes the worst-explained row as the next centre. Degree 0 means the RBF kernel.

    LAPACK's routine needs the whole kernel matrix, which costs more than the rest of a fit.
    """
    width, count = columns.shape
    factor, pivots = np.empty((count, count)), np.zeros(count, np.int64)
    lengths, unexplained = np.zeros(count), np.zeros(count)
    for row in range(count):
        for column in range(width):
            lengths[row] += columns[column, row] ** 2
        unexplained[row] = (gamma * lengths[row] + 1) ** degree
    rank, pivot = 0, unexplained.argmax()
    while rank < count and unexplained[pivot] >= tolerance:
        new = factor[rank]
        new[:] = 0
        _add_products(new, 1.0, columns, width, pivot)
        if degree:
            for row in range(count):
                new[row] = (gamma * new[row] + 1) ** degree
        else:
            own = lengths[pivot]
            for row in range(count):
                new[row] = _decay(gamma * (2 * new[row] - lengths[row] - own))
        _add_products(new, -1.0, factor, rank, pivot)
        scale = 1 / np.sqrt(unexplained[pivot])
        for row in range(count):
            new[row] *= scale
            unexplained[row] -= new[row] ** 2
        unexplained[pivot], pivots[rank] = 0, pivot
        rank, pivot = rank + 1, unexplained.argmax()
    return factor[:rank], pivots[:rank]


@compiled(inline="always")
def _add_products(total: Floats, sign: float, vectors: Floats, used: int, pivot: int) -> None:
    """Adds `sign * vectors[:used, pivot] @ vectors[:used]`, four at a time to spare memory."""
    for k in range(0, used - 3, 4):
        a, b = sign * vectors[k, pivot], sign * vectors[k + 1, pivot]
        c, d = sign * vectors[k + 2, pivot], sign * vectors[k + 3, pivot]
        for i in range(len(total)):
            first = a * vectors[k, i] + b * vectors[k + 1, i]
            total[i] += first + c * vectors[k + 2, i] + d * vectors[k + 3, i]
    for k in range(used - used % 4, used):
        a = sign * vectors[k, pivot]
        for i in range(len(total)):
            total[i] += a * vectors[k, i]


@compiled(inline="always")
def _decay(exponent: float) -> float:
    """exp of a number up to 0, to within 1e-13. Unlike a call to exp, it is vectorised."""
    x, value = max(exponent, -40.0) / 64, 0.0
    for coefficient in _EXP_SERIES:
        value = value * x + coefficient
    for _ in range(6):
        value *= value
    return value
