"""Moving a model's probabilities towards one site's outcomes, no further than they warrant.

The log-odds gain an intercept with a prior of N(0, 0.5²) and, given enough outcomes, a slope whose
logarithm has a prior of N(0, 0.3²). An unshrunk fit to 50 outcomes does more harm than good.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hemacast.arrays import Floats
from hemacast.models.inference.model import Model
from hemacast.models.learning.predictors.base import softmax
from hemacast.models.learning.predictors.calibration import Calibration
from hemacast.models.learning.targets import Target
from hemacast.models.tasks.options import EVEN_ODDS

INTERCEPT_SD, SLOPE_SD = 0.5, 0.3
OUTCOMES_FOR_SLOPE = 200


class Update(NamedTuple):
    """New log-odds are `slope` times the old, plus `intercepts`; with two classes there is one."""

    slope: float
    intercepts: Floats

    def __call__(self, probabilities: Floats) -> Floats:
        return softmax(self.slope * _log_odds(probabilities) + self.intercepts)


def _log_odds(probabilities: Floats) -> Floats:
    logs: Floats = np.log(probabilities.clip(1e-12))
    return np.diff(logs)[:, 0] if logs.shape[1] == 2 else logs


def fit_update(probabilities: Floats, target: Target) -> Update:
    """The posterior's mode. `target` has one row for each patient, and the model's classes."""
    from scipy.optimize import minimize  # Slow to load, and other jobs do without it.

    # Censoring weights add up to all the patients, but hold the information of fewer.
    weights = target.weights * target.weights.sum() / np.square(target.weights).sum()
    scores = _log_odds(probabilities)
    centre = scores.mean(axis=0)  # so that a change of slope leaves the average patient in place
    has_slope = np.count_nonzero(weights) >= OUTCOMES_FOR_SLOPE
    spreads = np.array([SLOPE_SD, *[INTERCEPT_SD] * centre.size])

    def update(parameters: Floats) -> Update:
        slope = float(np.exp(parameters[0]))
        return Update(slope, parameters[1:] + (1 - slope) * centre)

    def loss(parameters: Floats) -> float:
        likelihood = (update(parameters)(probabilities) * target.allowed).sum(axis=1)
        prior = np.square(parameters / spreads).sum() / 2
        return float(prior - weights @ np.log(likelihood + 1e-300))

    bounds = [(-3, 3) if has_slope else (0, 0), *[(None, None)] * centre.size]
    return update(minimize(loss, np.zeros(len(spreads)), method="L-BFGS-B", bounds=bounds).x)


def updated(model: Model, update: Update, class_shares: Floats, population: str) -> Model:
    """The model with its simpler forms. A default threshold follows the site's own risk."""
    old = model.calibration
    calibration = Calibration(
        update.slope * old.slope, update.slope * np.asarray(old.intercept) + update.intercepts
    )
    threshold = model.threshold
    if threshold is not None and not model.options["threshold"]:
        threshold = min(float(class_shares[-1]), EVEN_ODDS)
    # Stated prevalences are what the site's outcomes have just replaced.
    options = {name: value for name, value in model.options.items() if name != "prevalences"}
    return replace(
        model,
        calibration=calibration,
        class_shares=class_shares,
        threshold=threshold,
        options=options | {"population": population},
        fallback=model.fallback and updated(model.fallback, update, class_shares, population),
    )
