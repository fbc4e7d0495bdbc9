"""Fitting the steps that stand before and after a predictor."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from hemacast.models.arrays import Bools, Floats
from hemacast.models.labs.catalogue import CHOICES, QUANTITIES
from hemacast.models.methods.base import Target
from hemacast.models.predictors.calibration import Calibration
from hemacast.models.predictors.familiarity import Familiarity
from hemacast.models.predictors.scaling import Scaling

# How far the share of gaps must differ between a class and the rest to give the class away.
_TELLING_DIFFERENCE, _TELLING_ERRORS = 0.1, 3


def fit_scaling(values: Floats, inputs: tuple[str, ...], also_logged: Collection[str]) -> Scaling:
    source, offsets, levels = [], [], []
    for position, name in enumerate(inputs):
        offset = QUANTITIES[name].log_offset if name in QUANTITIES else None
        unordered = name in CHOICES and not CHOICES[name].ordered
        for level in CHOICES[name].levels.values() if unordered else [-1.0]:
            source.append(position)
            offsets.append(0.0 if offset is None and name in also_logged else offset)
            levels.append(level)
    scaling = Scaling(
        typical=np.array([_typical(name, values[:, i]) for i, name in enumerate(inputs)]),
        source=np.array(source),
        logged=np.array([offset is not None for offset in offsets]),
        log_offset=np.array([offset or 0.0 for offset in offsets], dtype=float),
        level=np.array(levels, dtype=float),
        centre=np.zeros(len(source)),
        spread=np.ones(len(source)),
    )
    columns = scaling.unscaled(values)
    # A few wild values must not set the scale for everyone else.
    columns = np.clip(columns, *np.quantile(columns, [0.005, 0.995], axis=0))
    spread = columns.std(axis=0)
    return replace(scaling, centre=columns.mean(axis=0), spread=np.where(spread > 1e-9, spread, 1))


def _typical(name: str, column: Floats) -> float:
    present = column[~np.isnan(column)]
    if name in CHOICES:
        return float(np.bincount(present.astype(int)).argmax())
    return round(float(np.median(present)), 6)


def hide_telling_gaps(values: Floats, target: Target, seed: int) -> Floats:
    """Fill with other patients' values any input whose gaps give the outcome away.

    If only the controls lack a test, a flexible model learns that exactly the median means a
    control, and cross-validation rewards it for that.
    """
    rng, filled = np.random.default_rng(seed), values.copy()
    definite = target.allowed.sum(axis=1) == 1
    for column in filled.T:
        gaps = np.isnan(column)
        if any(_gives_away(gaps[definite], within) for within in target.allowed[definite].T):
            column[gaps] = rng.choice(column[~gaps], gaps.sum())
    return filled


def _gives_away(gaps: Bools, within: Bools) -> bool:
    if within.all() or not within.any():
        return False
    difference = abs(gaps[within].mean() - gaps[~within].mean())
    error = np.sqrt(gaps.var() * (1 / within.sum() + 1 / (~within).sum()))
    return bool(difference > max(_TELLING_DIFFERENCE, _TELLING_ERRORS * error))


def fit_familiarity(z: Floats) -> Familiarity:
    covariance = z.T @ z / len(z) + 0.05 * np.eye(z.shape[1])
    unlimited = Familiarity(np.linalg.inv(covariance).astype(float), np.inf)
    return replace(unlimited, limit=float(np.quantile(unlimited.distances(z), 0.995)))


def fit_calibration(held_out: Floats, target: Target) -> Calibration:
    """Weighted Platt scaling; for more than two classes, one slope and an intercept for each.

    The slope stays positive. Held-out scores of a model with no signal run against the outcome,
    and following them would turn noise into confident answers.
    """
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
