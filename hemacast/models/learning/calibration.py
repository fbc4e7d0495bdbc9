"""Fitting the step from a predictor's scores to probabilities."""

import numpy as np

from hemacast.arrays import Floats
from hemacast.models.learning.predictors.calibration import Calibration
from hemacast.models.learning.targets import Target


def fit_calibration(held_out: Floats, target: Target) -> Calibration:
    """Weighted Platt scaling; for more than two classes, one slope and an intercept for each.

    The slope stays positive. Held-out scores of a model with no signal run against the outcome,
    and following them would turn noise into confident answers.
    """
    from scipy.optimize import minimize  # Slow to load, and most training does without it.

    centre = held_out.mean(axis=0)
    spread = max(float((held_out - centre).std()), 1e-9)
    scores = (held_out - centre) / spread
    is_binary = scores.ndim == 1

    def calibration(parameters: Floats) -> Calibration:
        return Calibration(float(parameters[0]), parameters[1:])

    def loss(parameters: Floats) -> tuple[float, Floats]:
        probabilities = calibration(parameters)(scores)
        likelihood = (probabilities * target.allowed).sum(axis=1) + 1e-300
        residuals = probabilities * (1 - target.allowed / likelihood[:, None])
        residuals *= target.weights[:, None]
        residuals = residuals[:, 1] if is_binary else residuals
        # A weak prior keeps the slope finite when the classes separate.
        penalty = 0.05 * parameters[0] ** 2
        slope_gradient = (residuals * scores).sum() + 0.1 * parameters[0]
        gradient = np.append(slope_gradient, residuals.sum(axis=0))
        return float(penalty - target.weights @ np.log(likelihood)), gradient

    intercepts = 1 if is_binary else scores.shape[1]
    bounds = [(0.01, None)] + [(None, None)] * intercepts
    start = np.append(1.0, np.zeros(intercepts))
    fitted = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    slope = float(fitted[0]) / spread
    return Calibration(slope, fitted[1:] - slope * centre)
