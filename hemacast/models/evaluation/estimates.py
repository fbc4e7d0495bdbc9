"""Weighted estimates whose 95% intervals treat the patient, not the row, as the unit.

An estimate carries each row's influence: to first order, how far it moves if that row is counted
once more. Summing the squares patient by patient gives the variance of a bootstrap over patients,
in one pass and with no random numbers.
"""

import math
from typing import NamedTuple

import numpy as np
from typing_extensions import TypedDict

from hemacast.arrays import Bools, Floats, Ints

Z_95 = 1.959963984540054
_NO_VARIANCE = 1e-18


class Interval(TypedDict):
    value: float
    low: float
    high: float


class Estimate(NamedTuple):
    value: float
    influence: Floats

    def minus(self, other: "Estimate") -> "Estimate":
        """The paired difference of two estimates from the same rows."""
        return Estimate(self.value - other.value, self.influence - other.influence)

    def variance(self, patients: Ints) -> float:
        return float(np.square(np.bincount(patients, self.influence)).sum())

    def interval(self, patients: Ints) -> Interval:
        margin = Z_95 * math.sqrt(self.variance(patients))
        return {"value": self.value, "low": self.value - margin, "high": self.value + margin}


def mean(values: Floats | Bools, weights: Floats) -> Estimate:
    value = float(np.average(values, weights=weights))
    return Estimate(value, weights * (values - value) / weights.sum())


def auc(event: Bools, scores: Floats, weights: Floats) -> Estimate:
    """The area under the ROC curve. With equal weights and distinct patients it is DeLong's."""
    _, rank = np.unique(scores, return_inverse=True)
    cases, controls = weights * event, weights * ~event
    outranked = share_below(rank, controls)
    value = float(np.average(outranked, weights=cases))
    influence = np.zeros(len(event))
    for side, placement in (cases, outranked), (controls, 1 - share_below(rank, cases)):
        count = int(np.count_nonzero(side))
        influence += mean(placement, side).influence * math.sqrt(count / max(count - 1, 1))
    return Estimate(value, influence)


def auc_interval(estimate: Estimate, patients: Ints, rarer_side: int) -> Interval:
    """An AUC's 95% interval, on the logit scale so that it stays within 0 and 1."""
    value, variance = estimate.value, estimate.variance(patients)
    if variance < _NO_VARIANCE:
        # Perfect separation is not certainty: no AUC varies more than a share of the rarer side.
        return _wilson(value, rarer_side)
    stretch = math.exp(Z_95 * math.sqrt(variance) / (value * (1 - value)))
    low, high = (value / (value + (1 - value) * factor) for factor in (stretch, 1 / stretch))
    return {"value": value, "low": low, "high": high}


def proportion(hits: Bools, weights: Floats, patients: Ints) -> Interval | None:
    """Wilson's interval, for as many independent patients as the weighted rows are worth."""
    if not weights.any():
        return None
    estimate = mean(hits, weights)
    variance = estimate.variance(patients)
    if variance < _NO_VARIANCE:
        worth = weights.sum() ** 2 / np.square(np.bincount(patients, weights)).sum()
    else:
        worth = estimate.value * (1 - estimate.value) / variance
    return _wilson(estimate.value, float(worth))


def calibration_slope(event: Bools, probabilities: Floats, weights: Floats) -> Estimate | None:
    """The slope of a logistic fit on the predicted log-odds; None if it has no finite value."""
    bounded = np.clip(probabilities, 1e-9, 1 - 1e-9)
    log_odds = np.log(bounded / (1 - bounded))
    cases, controls = log_odds[event & (weights > 0)], log_odds[~event & (weights > 0)]
    if cases.min() >= controls.max() or controls.min() >= cases.max():
        return None
    spread = float(log_odds.std())
    design = np.column_stack([np.ones(len(event)), (log_odds - log_odds.mean()) / spread])
    coefficients = np.zeros(2)
    for _ in range(60):
        fitted = (1 + np.tanh(design @ coefficients / 2)) / 2
        inverse = np.linalg.pinv((design.T * (weights * fitted * (1 - fitted))) @ design)
        residuals = weights * (event - fitted)
        step = inverse @ (residuals @ design)
        coefficients += step
        if np.abs(step).max() < 1e-8:
            influence = residuals * (design @ inverse[1])
            return Estimate(float(coefficients[1]) / spread, influence / spread)
    return None


def chi_square_tail(statistic: float, df: int) -> float:
    """The probability of a larger statistic. SciPy's takes a tenth of a training run to load."""
    half = statistic / 2
    if half <= 0:
        return 1.0
    powers = np.arange(df % 2 / 2, df / 2).tolist()
    terms = (math.exp(k * math.log(half) - half - math.lgamma(k + 1)) for k in powers)
    return min(math.fsum(terms) + df % 2 * math.erfc(math.sqrt(half)), 1.0)


def share_below(rank: Ints, weights: Floats) -> Floats:
    """The share of the weight that each row outranks; a tie counts half."""
    tied = np.bincount(rank, weights)
    shares: Floats = (tied.cumsum() - tied / 2) / tied.sum()
    return shares[rank]


def _wilson(share: float, count: float) -> Interval:
    pull = Z_95**2 / count
    centre = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(max(pull * share * (1 - share), 0) + pull**2 / 4) / (1 + pull)
    return {"value": share, "low": max(centre - margin, 0), "high": min(centre + margin, 1)}
