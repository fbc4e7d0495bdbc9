"""The Kohonen self-organising map."""

from typing import Self

import numpy as np

from hemacast.arrays import Floats, Ints
from hemacast.models.learning.estimators.compiling import compiled
from hemacast.models.learning.predictors.kernels import squared_distances


class SelfOrganizingMap:
    """A chain of `n_clusters` nodes, each of which becomes a cluster.

    Each step draws a row x and moves the nearest node, and those within the radius of it along
    the chain, by `rate * h * (x - node)`, where h is a Gaussian of the distance along the chain.
    The rate and the radius fall linearly from the first value of their pair to the second. Once
    the radius is below 1, only the nearest node moves.

    After `fit`, `cluster_centers_` holds the nodes and `labels_` each row's nearest node. A node
    can be nearest to no row.
    """

    def __init__(
        self,
        n_clusters: int = 5,
        steps: int = 10_000,
        learning_rate: tuple[float, float] = (0.2, 0.05),
        radius: tuple[float, float] = (1.5, 0.8),
        random_state: int | None = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.steps = steps
        self.learning_rate = learning_rate
        self.radius = radius
        self.random_state = random_state

    def fit(self, X: Floats) -> Self:
        X = np.array(X, dtype=np.float64, order="C")
        rng = np.random.default_rng(self.random_state)
        nodes = X[rng.choice(len(X), self.n_clusters, replace=len(X) < self.n_clusters)]
        rates = np.linspace(*self.learning_rate, self.steps)
        radii = np.linspace(*self.radius, self.steps)
        _organize(nodes, X, rng.integers(len(X), size=self.steps), rates, radii)
        self.cluster_centers_ = nodes
        self.labels_ = self.predict(X)
        return self

    def predict(self, X: Floats) -> Ints:
        nearest: Ints = squared_distances(X, self.cluster_centers_).argmin(axis=1)
        return nearest


@compiled()
def _organize(nodes: Floats, rows: Floats, drawn: Ints, rates: Floats, radii: Floats) -> None:
    count, columns = nodes.shape
    for step in range(len(drawn)):
        row = rows[drawn[step]]
        winner, least = 0, np.inf
        for node in range(count):
            distance = 0.0
            for column in range(columns):
                gap = row[column] - nodes[node, column]
                distance += gap * gap
            if distance < least:
                winner, least = node, distance
        for node in range(count):
            along = abs(node - winner) / radii[step]
            if along <= 1:
                pull = rates[step] * np.exp(-along * along / 2)
                for column in range(columns):
                    nodes[node, column] += pull * (row[column] - nodes[node, column])
