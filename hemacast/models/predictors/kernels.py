"""Kernel functions, and a weighted sum of them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from hemacast.models.arrays import Floats
from hemacast.models.predictors.base import Predictor

KernelName = Literal["rbf", "linear", "polynomial", "wavelet"]


def squared_distances(rows: Floats, centres: Floats) -> Floats:
    distances: Floats = rows @ (-2 * centres.T)
    distances += np.einsum("ij,ij->i", rows, rows)[:, None]
    distances += np.einsum("ij,ij->i", centres, centres)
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
        return self.kernel(z, self.centres) @ self.weights + self.intercept
