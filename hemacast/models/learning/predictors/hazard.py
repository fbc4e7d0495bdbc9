"""A discrete-time hazard model, which gives a survival curve with intervals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hemacast.arrays import Floats, Ints
from hemacast.models.learning.predictors.base import Curve, Predictor
from hemacast.models.learning.predictors.clustered import Routing
from hemacast.models.learning.predictors.kernels import KernelExpansion, Sums, side_by_side

_Z_95 = 1.959963984540054
_MAX_LOG_ODDS = 30.0


@dataclass(frozen=True)
class HazardFeatures:
    """The columns, a bend in each, and random Fourier features of an RBF kernel.

    A bend rises to both sides of the mean. The last are an extreme learning machine's hidden
    layer, and hold no patient's row.
    """

    frequencies: Floats  # shape (columns, waves)

    def __call__(self, z: Floats) -> Floats:
        angles = z @ self.frequencies.astype(z.dtype, copy=False)
        return np.concatenate([z, np.sqrt(1 + z * z), np.cos(angles), np.sin(angles)], axis=1)


@dataclass(frozen=True)
class Corrections:
    """What the clusters' KELMs add to the log-odds of the hazard."""

    machines: tuple[KernelExpansion, ...]
    clusters: Ints  # the cluster of each machine
    variances: Floats  # of each machine's output, on average over its cluster

    @cached_property
    def sums(self) -> Sums:
        return side_by_side(self.machines)


@dataclass(frozen=True)
class Fading:
    """A score counts as a power of time: today's values say most about the first months."""

    log_times: Floats  # of each period's middle, less that of a typical death
    power: float
    variance: float  # of `power`

    @cached_property
    def loadings(self) -> Floats:
        return np.exp(self.power * self.log_times)


@dataclass(frozen=True)
class Hazard(Predictor):
    """The log-odds of dying in a period, if alive at its start, are its intercept plus a score.

    The score is `(features(z) - centre) @ weights` with the corrections of the patient's clusters,
    times the period's loading.
    """

    months: Floats  # where each period ends
    horizon: int  # the period that ends at the horizon
    intercepts: Floats
    fading: Fading
    features: HazardFeatures
    centre: Floats
    weights: Floats
    covariance: Floats  # the posterior's, of the intercepts and then the weights
    routing: Routing | None = None
    corrections: Corrections | None = None

    def scores(self, z: Floats) -> Floats:
        score = self.features(z) @ self.weights.astype(z.dtype, copy=False)
        score = score + (self._correction(z)[0] - self._at_centre)
        periods = slice(self.horizon + 1)
        log_odds = self.intercepts[periods, None] + self.fading.loadings[periods, None] * score
        return log_odds_of_death(np.log1p(np.exp(log_odds)).sum(axis=0))

    def clusters(self, z: Floats) -> Ints | None:
        return self.routing.nearest(z) if self.routing else None

    def curve(self, z: Floats) -> Curve:
        """The intervals are the delta method's, on the log of the cumulative hazard."""
        features, (correction, its_variance) = self.features(z) - self.centre, self._correction(z)
        fading, score = self.fading, (features @ self.weights + correction)[:, None]
        odds = np.exp(score * fading.loadings + self.intercepts)
        cumulative = np.log1p(odds).cumsum(axis=1)
        # The cumulative hazard's slope in an intercept is that period's hazard.
        hazards = odds / (1 + odds)
        by_score = (hazards * fading.loadings).cumsum(axis=1)
        by_power = score * (hazards * fading.loadings * fading.log_times).cumsum(axis=1)
        periods = len(self.months)
        across = features @ self.covariance[periods:]
        of_score = np.vecdot(across[:, periods:], features) + its_variance
        of_intercepts = (hazards * (hazards @ self._earlier_periods)).cumsum(axis=1)
        shared = (hazards * across[:, :periods]).cumsum(axis=1)
        variance = of_intercepts + 2 * by_score * shared + by_score**2 * of_score[:, None]
        variance += by_power**2 * fading.variance
        stretch = np.exp(_Z_95 * np.sqrt(np.maximum(variance, 0)) / cumulative)
        ends = np.array([cumulative, cumulative / stretch, cumulative * stretch])
        return Curve(self.months, *log_odds_of_death(np.maximum.accumulate(ends, axis=2)))

    @cached_property
    def _at_centre(self) -> float:
        return float(self.centre @ self.weights)

    @cached_property
    def _earlier_periods(self) -> Floats:
        """The intercepts' covariance, folded so that its quadratic form sums period by period."""
        block = self.covariance[: len(self.months), : len(self.months)]
        return np.triu(block) + np.triu(block, 1)

    def _correction(self, z: Floats) -> tuple[Floats | float, Floats | float]:
        """Its size and variance. Clusters that add nothing are not even routed to."""
        if self.corrections is None or self.routing is None:
            return 0.0, 0.0
        shares = self.routing.shares(z)[:, self.corrections.clusters]
        return np.vecdot(self.corrections.sums(z), shares), shares @ self.corrections.variances


def log_odds_of_death(cumulative_hazard: Floats) -> Floats:
    log_odds: Floats = np.log(np.expm1(np.minimum(cumulative_hazard, _MAX_LOG_ODDS)))
    return log_odds
