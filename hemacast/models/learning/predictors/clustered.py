"""A model shared by all patients, and one more for each cluster of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hemacast.arrays import Floats, Ints
from hemacast.models.learning.predictors.base import Predictor
from hemacast.models.learning.predictors.kernels import (
    KernelExpansion,
    Sums,
    side_by_side,
    squared_distances,
)


@dataclass(frozen=True)
class Routing:
    nodes: Floats
    # A cluster has a say while its squared distance is within this of the nearest one's.
    margin: float

    def nearest(self, z: Floats) -> Ints:
        # A row's own length is in its distance to every node, so it is left out.
        nearest: Ints = (np.vecdot(self.nodes, self.nodes) / 2 - z @ self.nodes.T).argmin(axis=1)
        return nearest

    def shares(self, z: Floats) -> Floats:
        """Each cluster's say, shape (rows, clusters). With a margin it never jumps."""
        if not self.margin:
            return np.eye(len(self.nodes))[self.nearest(z)]
        distances = squared_distances(self.nodes, z)
        says = np.maximum(distances.min(axis=0) + self.margin - distances, 0)
        shares: Floats = says / says.sum(axis=0)
        return shares.T


@dataclass(frozen=True)
class Clustered(Predictor):
    routing: Routing
    shared: KernelExpansion | None
    local: tuple[KernelExpansion | None, ...]  # for each cluster, what it adds to `shared`

    def scores(self, z: Floats) -> Floats:
        sums, speakers = self._models
        shares = np.ones((len(z), 1 + len(self.local)))
        shares[:, 1:] = self.routing.shares(z)
        scores: Floats = np.einsum("ij,ij->i", sums(z), shares[:, speakers])
        return scores

    @cached_property
    def _models(self) -> tuple[Sums, Ints]:
        """The models that exist, and their places in a row of `shared` and then `local`."""
        models = {k: model for k, model in enumerate((self.shared, *self.local)) if model}
        return side_by_side(list(models.values())), np.array(list(models))

    def clusters(self, z: Floats) -> Ints:
        return self.routing.nearest(z)
