"""The twin support vector machine (Jayadeva, Khemchandani and Chandra, 2007)."""

import math
from typing import Any, Literal, Self

import numpy as np
from scipy.linalg import lapack

from hemacast.arrays import Bools, Floats, Ints
from hemacast.models.learning.estimators.compiling import compiled
from hemacast.models.learning.estimators.kernel_basis import KernelBasis
from hemacast.models.learning.estimators.margin_classifier import MarginClassifier
from hemacast.models.learning.estimators.twin_planes import nearest_plane
from hemacast.models.learning.predictors.kernels import Kernel
from hemacast.models.learning.predictors.linear import Linear
from hemacast.models.learning.predictors.tails import RisingTails

_TAIL_SHARE = 0.05  # of a class, at each end of a column: too few rows to shape a curve


class TwinSVC(MarginClassifier):
    """Two planes, each near one class and away from the other; the nearer plane names the class.

    The score is the signed distance from the surface halfway between the planes. Between them it
    is proportional to the difference of the two distances, and unlike that difference it keeps
    rising outside them. With the linear kernel it is one `Linear`, which holds no training row.

    `C` weighs the other class's mean hinge loss and `ridge` the plane's squared norm, against
    the mean squared value on its own class, so neither depends on the number of rows. `tol`
    bounds the error of the kernel's low-rank form and of the duals' optimality conditions.
    """

    def __init__(
        self,
        kernel: Literal["linear", "polynomial", "rbf"] = "rbf",
        gamma: float = 0.05,
        degree: int = 4,
        C: float = 1.0,
        ridge: float = 0.01,
        tol: float = 1e-3,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.C = C
        self.ridge = ridge
        self.tol = tol

    def fit(self, X: Any, y: Any) -> Self:
        X, labels = self._read(X, y)
        if len(self.classes_) > 2:
            raise ValueError("Only binary classification is supported.")
        self.predictor_ = self.learn(X, labels)
        return self

    def learn(self, X: Floats, labels: Ints) -> Linear | RisingTails:
        """A model of rows that need no checking, which would take longer than the fit."""
        if self.kernel == "linear":
            return Linear(*self._bisector(X, labels == 1))
        return self._curved(X, labels == 1)

    def _curved(self, X: Floats, is_event: Bools) -> RisingTails:
        lower, upper = _populated_range(X, is_event)
        X = np.minimum(np.maximum(X, lower), upper)
        kernel = Kernel(self.kernel, self.gamma, self.degree)
        basis = KernelBasis.spanning(kernel, X, self.tol)
        weights, intercept = self._bisector(basis.features, is_event)
        trend = _slopes(X, basis.features @ weights)
        return RisingTails(basis.expansion(weights, intercept), lower, upper, trend)

    def _bisector(self, features: Floats, is_event: Bools) -> tuple[Floats, float]:
        """Weights and intercept of the sum of both planes, each divided by its norm."""
        events, others = _by_class(features.T, is_event)
        near_others = nearest_plane(others, events, self.C, self.ridge, self.tol)
        near_events = -nearest_plane(events, others, self.C, self.ridge, self.tol)
        # Shares that add up to 1 keep the score finite when a plane has no slope.
        of_events, of_others = (
            math.sqrt(near[:-1] @ near[:-1]) + 1e-12 for near in (near_events, near_others)
        )
        plane = (of_events * near_others + of_others * near_events) / (of_events + of_others)
        return plane[:-1], float(plane[-1])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _populated_range(X: Floats, is_event: Bools) -> tuple[Floats, Floats]:
    """Bounds that take in the bulk of each class, however rare the class is."""
    events, others = np.sort(X[is_event], axis=0), np.sort(X[~is_event], axis=0)
    a, b = int(_TAIL_SHARE * len(events)), int(_TAIL_SHARE * len(others))
    return np.minimum(events[a], others[b]), np.maximum(events[-1 - a], others[-1 - b])


def _slopes(X: Floats, scores: Floats) -> Floats:
    """By least squares, the smallest where columns repeat each other."""
    centred = X - X.sum(axis=0) / len(X)
    slopes: Floats = lapack.dgelss(centred.T @ centred, scores @ centred, cond=1e-12)[1]
    return slopes


@compiled()
def _by_class(columns: Floats, is_event: Bools) -> tuple[Floats, Floats]:
    """The events' rows and the others', each ending in a 1 for the intercept."""
    width, count = columns.shape
    rows, events, others = np.empty((count, width + 1)), 0, is_event.sum()
    for row in range(count):
        place = events if is_event[row] else others
        events, others = events + is_event[row], others + (not is_event[row])
        for column in range(width):
            rows[place, column] = columns[column, row]
        rows[place, width] = 1
    return rows[:events], rows[events:]
