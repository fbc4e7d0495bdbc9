"""One linear score for each class."""

from dataclasses import dataclass

from hemacast.models.arrays import Floats
from hemacast.models.predictors.base import Predictor


@dataclass(frozen=True)
class Linear(Predictor):
    weights: Floats  # shape (columns,) for two classes, else (columns, classes)
    intercept: Floats | float

    def scores(self, z: Floats) -> Floats:
        return z @ self.weights + self.intercept
