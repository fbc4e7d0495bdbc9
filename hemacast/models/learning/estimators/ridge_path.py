"""Kernel ridge regression at every penalty, from one reduction to tridiagonal form."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from hemacast.arrays import Bools, Floats, Ints
from hemacast.models.learning.estimators.compiling import compiled
from hemacast.models.learning.predictors.kernels import Kernel, KernelExpansion

_TOLERANCE = 1e-6  # small beside 1/C, which hides what the centres leave out
_BLOCK = 2048  # rows at a time, so that only one array grows with rows times centres
_CACHED_ROWS = 256  # whose features stay in the processor's cache from one C to the next


class Examples(NamedTuple):
    X: Floats
    y: Floats
    weights: Floats

    def take(self, rows: Ints | Bools) -> "Examples":
        return Examples(self.X[rows], self.y[rows], self.weights[rows])


class RidgePath:
    """Solves (K + (C W)^-1) a = y, where K = F F' is spanned by at most `max_centres` rows.

    With F'W F = Q T Q' and P = F Q, the fitted values are H y, where H = P (T + I/C)^-1 P'W.
    A model fitted without row i would miss it by (y - H y)_i / (1 - H_ii), so leave-one-out needs
    no refit. T is tridiagonal: as quick to solve as a diagonal, and found in a third of the time.
    """

    def __init__(self, kernel: Kernel, examples: Examples, max_centres: int) -> None:
        X, self.y, self.weights = examples
        self._kernel = kernel
        self._centres, self._root, features = _nystrom(kernel, X, max_centres)
        scatter = np.zeros((len(features), len(features)))
        for block in _blocks(len(X)):
            weighted = features[:, block] * np.sqrt(self.weights[block])
            scatter += weighted @ weighted.T
        self._diagonal, self._beside, self._rotation = _tridiagonal(scatter)
        for block in _blocks(len(X)):
            features[:, block] = self._rotation.T @ features[:, block]
        self._projected = features
        self._moments = features @ (self.weights * self.y)

    def leave_one_out(self, penalties: Floats) -> tuple[Floats, Floats]:
        """The residuals and the leverages H_ii at each C, both of shape (penalties, rows)."""
        fitted, leverages = np.zeros((2, len(penalties), len(self.y)))
        parts = self._diagonal, self._beside, self._projected, self._moments
        _add_fits(fitted, leverages, 1 / penalties, *parts)
        leverages *= self.weights
        return (self.y - fitted) / np.maximum(1 - leverages, 1e-12), leverages

    def expansion(self, penalty: float, intercept: float) -> KernelExpansion:
        lower = np.diag(self._beside[1:], -1)
        system = lower + np.diag(self._diagonal + 1 / penalty) + lower.T
        coefficients = self._rotation @ np.linalg.solve(system, self._moments)
        on_centres = blas.dtrsv(self._root, coefficients)
        return KernelExpansion(self._kernel, self._centres, on_centres, intercept)


def _nystrom(kernel: Kernel, X: Floats, limit: int) -> tuple[Floats, Floats, Floats]:
    """Centres, without the rows that add nothing, the Cholesky factor of their kernel, and F'."""
    rows = X[sample(len(X), limit)]
    gram = kernel(rows, rows)
    gram[0, 0] += 1e-12  # A kernel that is zero everywhere still needs one centre.
    factor, pivots, rank, _ = lapack.dpstrf(gram.T, tol=_TOLERANCE, overwrite_a=True)
    factor, centres = np.triu(factor[:rank]), rows[pivots[:rank] - 1]
    root, features = factor[:, :rank], np.empty((rank, len(X)))
    if len(rows) == len(X):
        features[:, pivots - 1] = factor
    else:
        whitening = lapack.dtrtri(root)[0].T
        for block in _blocks(len(X)):
            features[:, block] = whitening @ kernel(centres, X[block])
    return centres, root, features


def _blocks(count: int) -> list[slice]:
    return [slice(start, start + _BLOCK) for start in range(0, count, _BLOCK)]


def _tridiagonal(symmetric: Floats) -> tuple[Floats, Floats, Floats]:
    """T's diagonal, the entry to the left of each, and Q, such that the matrix is Q T Q'."""
    size = len(symmetric)
    diagonal, beside, rotation = symmetric[0], np.zeros(size), np.eye(size)
    if size > 1:
        reflectors, diagonal, beside[1:], scales, _ = lapack.dsytrd(symmetric.T, lower=True)
        rotation[1:, 1:] = lapack.dorgqr(reflectors[1:, :-1], scales)[0]
    return diagonal, beside, rotation


@compiled(fastmath=True)
def _add_fits(
    fitted: Floats,
    spreads: Floats,
    ridges: Floats,
    diagonal: Floats,
    beside: Floats,
    projected: Floats,
    moments: Floats,
) -> None:
    """Adds p'A^-1 moments and p'A^-1 p for each row p of P, where A = T + ridge I = L D L'."""
    solved = np.zeros(_CACHED_ROWS)  # the latest entry of L^-1 p
    for start in range(0, projected.shape[1], _CACHED_ROWS):
        block = slice(start, start + _CACHED_ROWS)
        for place in range(len(ridges)):
            fit, spread = fitted[place, block], spreads[place, block]
            inverse, moment = 0.0, 0.0
            for k in range(len(diagonal)):
                below = beside[k] * inverse
                inverse = 1 / (diagonal[k] + ridges[place] - below * beside[k])
                moment = moments[k] - below * moment
                entries = projected[k, block]
                for row in range(len(entries)):
                    entry = entries[row] - below * solved[row]
                    solved[row] = entry
                    fit[row] += entry * inverse * moment
                    spread[row] += entry * inverse * entry


def sample(count: int, limit: int) -> Ints:
    """At most `limit` of `count` rows: always the same ones, and unrelated to their order."""
    if count <= limit:
        return np.arange(count)
    return np.random.default_rng(0).choice(count, limit, replace=False)
