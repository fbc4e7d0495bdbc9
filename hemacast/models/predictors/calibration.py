"""From a predictor's scores to probabilities."""

from dataclasses import dataclass

from hemacast.models.arrays import Floats
from hemacast.models.predictors.base import softmax


@dataclass(frozen=True)
class Calibration:
    slope: float = 1.0
    intercept: Floats | float = 0.0

    def __call__(self, scores: Floats) -> Floats:
        return softmax(self.slope * scores + self.intercept)
