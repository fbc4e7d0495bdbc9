"""Whether a patient resembles those that a model learned from."""

from dataclasses import dataclass

import numpy as np

from hemacast.arrays import Floats


@dataclass(frozen=True)
class Familiarity:
    precision: Floats  # the inverse covariance of the training columns
    limit: float  # the distance that very few training patients exceed

    def distances(self, z: Floats) -> Floats:
        """Squared Mahalanobis distances from the centre of the training patients."""
        distances: Floats = np.vecdot(z @ self.precision, z)
        return distances
