"""Kernel functions, and a weighted sum of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from hemacast.arrays import Floats
from hemacast.models.learning.predictors.base import Predictor

KernelName = Literal["rbf", "linear", "polynomial", "wavelet"]
Sums = Callable[[Floats], Floats]

_SINGLE_PRECISION_WEIGHTS = 2000


def _lifted_rows(rows: Floats) -> Floats:
    """With `_lifted_centres`, one matrix product gives |x|^2 - 2 x.c + |c|^2."""
    lifted = np.empty((len(rows), rows.shape[1] + 2), dtype=np.result_type(rows, np.float32))
    lifted[:, 0], lifted[:, 1], lifted[:, 2:] = np.einsum("ij,ij->i", rows, rows), 1, rows
    return lifted


def _lifted_centres(centres: Floats) -> Floats:
    lifted = np.empty((centres.shape[1] + 2, len(centres)))
    lifted[0], lifted[1], lifted[2:] = 1, np.vecdot(centres, centres), -2 * centres.T
    return lifted


def squared_distances(rows: Floats, centres: Floats) -> Floats:
    distances = _lifted_rows(rows) @ _lifted_centres(centres)
    return np.maximum(distances, 0, out=distances)


def _waves(angles: Floats) -> Floats:
    """Cosines and sines, shape (columns, rows, 2)."""
    return np.stack([np.cos(angles.T), np.sin(angles.T)], axis=-1)


@dataclass(frozen=True)
class Kernel:
    """`gamma` is the inverse squared width, or the polynomial's slope.

    `trend` adds that much of the linear kernel to the RBF or the wavelet. Those fade far from
    their centres, so without it the most abnormal patient gets the most ordinary score.
    """

    name: KernelName = "rbf"
    gamma: float = 1.0
    degree: int = 3
    trend: float = 0.0

    def __call__(self, rows: Floats, centres: Floats) -> Floats:
        if self.name == "linear":
            return rows @ centres.T
        if self.name == "polynomial":
            return (self.gamma * (rows @ centres.T) + 1) ** self.degree
        gram = squared_distances(rows, centres)
        gram *= -self.gamma
        np.exp(gram, out=gram)
        if self.name == "wavelet":
            # The product over inputs of cos(1.75 u) exp(-u^2 / 2), with u = (x - z) sqrt(2 gamma).
            frequency = 1.75 * np.sqrt(2 * self.gamma)
            # cos(a - b) = cos a cos b + sin a sin b spares a cosine for every pair.
            for left, right in zip(
                _waves(frequency * rows), _waves(frequency * centres), strict=True
            ):
                gram *= left @ right.T
        if self.trend:
            gram += (self.trend * rows) @ centres.T
        return gram


@dataclass(frozen=True)
class KernelExpansion(Predictor):
    """Its centres are training rows, so an artifact that holds one is patient data."""

    kernel: Kernel
    centres: Floats
    weights: Floats
    intercept: Floats | float = 0.0

    def scores(self, z: Floats) -> Floats:
        return self._sums(z).reshape(len(z), *self.weights.shape[1:])

    @cached_property
    def _sums(self) -> Sums:
        return side_by_side([self])


def side_by_side(expansions: Sequence[KernelExpansion]) -> Sums:
    """A function that gives the scores of all the expansions, as the columns of one array."""
    if all(expansion.kernel.name == "rbf" for expansion in expansions):
        return _RadialSums(expansions)
    return lambda z: np.column_stack(
        [one.kernel(z, one.centres) @ one.weights + one.intercept for one in expansions]
    )


class _RadialSums:
    """RBF expansions folded into one pass. Single-precision rows take a quarter of the time."""

    def __init__(self, expansions: Sequence[KernelExpansion]) -> None:
        scaled = [-e.kernel.gamma * _lifted_centres(e.centres) for e in expansions]
        exponents = np.concatenate(scaled, axis=1)
        blocks = [expansion.weights.reshape(len(expansion.centres), -1) for expansion in expansions]
        weights = np.zeros((exponents.shape[1], sum(block.shape[1] for block in blocks)))
        linear = np.zeros((len(exponents), weights.shape[1]))
        row = column = 0
        for expansion, block in zip(expansions, blocks, strict=True):
            columns = slice(column, column + block.shape[1])
            weights[row : row + len(block), columns] = block
            linear[1, columns] = expansion.intercept
            linear[2:, columns] = expansion.kernel.trend * (expansion.centres.T @ block)
            row, column = row + len(block), columns.stop
        self._double: list[Floats] = [exponents, weights, linear]

    @cached_property
    def _single(self) -> list[Floats]:
        # Large weights cancel each other, and would lose their sum to rounding.
        is_safe = np.linalg.norm(self._double[1]) < _SINGLE_PRECISION_WEIGHTS
        return [part.astype("f4" if is_safe else "f8") for part in self._double]

    def __call__(self, z: Floats) -> Floats:
        exponents, weights, linear = self._double if z.dtype == np.float64 else self._single
        lifted = _lifted_rows(z)
        gram = lifted @ exponents
        sums: Floats = np.exp(gram, out=gram) @ weights + lifted @ linear
        return sums
