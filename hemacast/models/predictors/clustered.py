"""A model shared by all patients, and one more for each cluster of them."""

from dataclasses import dataclass

import numpy as np

from hemacast.models.arrays import Floats, Ints
from hemacast.models.predictors.base import Predictor
from hemacast.models.predictors.kernels import KernelExpansion, squared_distances


@dataclass(frozen=True)
class Routing:
    nodes: Floats
    # A cluster has a say while its squared distance is within this of the nearest one's.
    margin: float

    def nearest(self, z: Floats) -> Ints:
        nearest: Ints = squared_distances(z, self.nodes).argmin(axis=1)
        return nearest

    def shares(self, z: Floats) -> Floats:
        """Each cluster's say, shape (rows, clusters). With a margin it never jumps."""
        if not self.margin:
            return np.eye(len(self.nodes))[self.nearest(z)]
        distances = squared_distances(z, self.nodes)
        says = np.maximum(distances.min(axis=1, keepdims=True) + self.margin - distances, 0)
        shares: Floats = says / says.sum(axis=1, keepdims=True)
        return shares


@dataclass(frozen=True)
class Clustered(Predictor):
    routing: Routing
    shared: KernelExpansion | None
    local: tuple[KernelExpansion | None, ...]  # for each cluster, what it adds to `shared`

    def scores(self, z: Floats) -> Floats:
        scores = np.zeros(len(z)) if self.shared is None else self.shared.scores(z)
        shares = self.routing.shares(z)
        for model, share in zip(self.local, shares.T, strict=True):
            if model is not None and len(rows := share.nonzero()[0]):
                scores[rows] += share[rows] * model.scores(z[rows])
        return scores

    def clusters(self, z: Floats) -> Ints:
        return self.routing.nearest(z)
