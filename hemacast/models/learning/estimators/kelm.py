"""The kernel extreme learning machine."""

from typing import Self

import numpy as np

from hemacast.arrays import Floats
from hemacast.models.learning.estimators.ridge_path import Examples, RidgePath
from hemacast.models.learning.predictors.kernels import Kernel, KernelName


class KernelELM:
    """Predicts `intercept + k(x, X) (K + I/C)^-1 (y - intercept)`, which is kernel ridge.

    `gamma` is by default 1 over the number of columns; see `Kernel` for it and for `trend`. Above
    `max_centres` rows, K is of low rank, so that time and memory grow linearly.

    After `fit`, `held_out_` has each row's prediction by a model fitted without that row, and
    `variance_` is the mean posterior variance of a prediction, if the weights are precisions.
    """

    def __init__(
        self,
        kernel: KernelName = "rbf",
        C: float = 1.0,
        gamma: float | None = None,
        trend: float = 0.0,
        intercept: float = 0.0,
        max_centres: int = 250,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.trend = trend
        self.intercept = intercept
        self.max_centres = max_centres

    def fit(self, X: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        examples = Examples(X, y, np.ones(len(X)) if sample_weight is None else sample_weight)
        return self.fit_path(self.path(examples, self.gamma or 1 / X.shape[1]))

    def fit_path(self, path: RidgePath) -> Self:
        """Fit from a path that a search has already paid for."""
        self.predictor_ = path.expansion(self.C, self.intercept)
        residuals, leverages = path.leave_one_out(np.array([self.C]))
        self.held_out_ = self.intercept + path.y - residuals[0]
        self.variance_ = float(leverages.sum() / path.weights.sum())
        return self

    def predict(self, X: Floats) -> Floats:
        return self.predictor_.scores(X)

    def path(self, examples: Examples, gamma: float) -> RidgePath:
        """This machine at one width and every C."""
        kernel = Kernel(self.kernel, gamma, trend=self.trend)
        return RidgePath(kernel, examples._replace(y=examples.y - self.intercept), self.max_centres)
