"""Fitting the steps that prepare inputs for a predictor."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from hemacast.arrays import Bools, Floats
from hemacast.labs.analyte import NO_OWN, Analyte, Choice, Own, Quantity
from hemacast.labs.catalogue import ANALYTES
from hemacast.models.learning.predictors.familiarity import Familiarity
from hemacast.models.learning.predictors.scaling import Scaling
from hemacast.models.learning.targets import Target

# How far the share of gaps must differ between a class and the rest to give the class away.
_TELLING_DIFFERENCE, _TELLING_ERRORS = 0.1, 3
_SKEWED = 1.0


def fit_scaling(
    values: Floats, inputs: tuple[str, ...], also_logged: Collection[str], own: Own = NO_OWN
) -> Scaling:
    source, offsets, levels = [], [], []
    analytes = [own.get(name) or ANALYTES.get(name) for name in inputs]
    for position, (name, analyte) in enumerate(zip(inputs, analytes, strict=True)):
        offset, indicated = None, [-1.0]
        if isinstance(analyte, Quantity):
            offset = (
                _log_offset(analyte, values[:, position]) if name in own else analyte.log_offset
            )
        elif analyte and not analyte.ordered:
            indicated = list(analyte.levels.values())
        for level in indicated:
            source.append(position)
            offsets.append(0.0 if offset is None and name in also_logged else offset)
            levels.append(level)
    scaling = Scaling(
        typical=np.array([_typical(one, values[:, i]) for i, one in enumerate(analytes)]),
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


def _log_offset(quantity: Quantity, column: Floats) -> float | None:
    """Set if these patients' values are skewed and their logs less so. None can be negative."""
    present = column[~np.isnan(column)]
    if len(np.unique(present)) < 3 or min(quantity.possible[0], present.min()) < 0:
        return None
    offset = float(f"{np.quantile(present[present > 0], 0.05):.1g}")
    plain, logged = _skewness(present), _skewness(np.log(present + offset))
    return offset if plain > max(_SKEWED, abs(logged)) else None


def _skewness(values: Floats) -> float:
    return float(np.mean((values - values.mean()) ** 3) / max(values.std() ** 3, 1e-300))


def _typical(analyte: Analyte | None, column: Floats) -> float:
    present = column[~np.isnan(column)]
    if isinstance(analyte, Choice):
        return float(np.bincount(present.astype(int)).argmax())
    return round(float(np.median(present)), 6)


def hide_telling_gaps(values: Floats, target: Target, seed: int) -> Floats:
    """Fill with other patients' values any input whose gaps give the outcome away.

    If only the controls lack a test, a flexible model learns that exactly the median means a
    control, and cross-validation rewards it for that.
    """
    rng, filled = np.random.default_rng(seed), values.copy()
    definite = target.allowed.sum(axis=1) == 1
    for position in np.flatnonzero(np.isnan(values).any(axis=0)):
        column = filled[:, position]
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
