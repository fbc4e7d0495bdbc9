"""Scoring many panels at once, with the inputs that moved each score."""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np

from hemacast.arrays import Floats
from hemacast.models.inference.model import Model
from hemacast.models.learning.predictors.scaling import CLIP
from hemacast.models.tasks.findings import CurvePoint, Factor

_MAX_FACTORS = 5
_CURVE_DECIMALS = 4
_ROWS_AT_ONCE = 400  # keeps a kernel matrix inside the processor's cache


class ModelOutput(NamedTuple):
    """What a model makes of one row of values."""

    probabilities: list[float]
    call: int
    cluster: int | None
    unfamiliar: bool
    clipped: Sequence[str]  # inputs so far out that the model saw a milder value
    # For each class (or the second of two), what each input adds to its log-odds by not being
    # typical.
    effects: list[list[float]] | None
    curve: list[CurvePoint] | None


def score(model: Model, values: Sequence[Sequence[float]], explain: bool) -> list[ModelOutput]:
    """`values` are in the order of `model.inputs`, with NaN where one is missing."""
    if not values:
        return []
    z = model.scaling(np.array(values, dtype=float))
    probabilities = model.calibration(_scores(model, z))
    if not np.isfinite(probabilities).all():
        raise FloatingPointError("The model gave no probability.")
    clusters = model.predictor.clusters(z)
    clipped: list[tuple[str, ...]] = [()] * len(z)
    for row, column in zip(*np.nonzero(np.abs(z) >= CLIP), strict=True):
        clipped[row] += (model.inputs[model.scaling.source[column]],)
    columns = (
        probabilities.tolist(),
        model.calls(probabilities).tolist(),
        [None] * len(z) if clusters is None else clusters.tolist(),
        (model.familiarity.distances(z) > model.familiarity.limit).tolist(),
        clipped,
        _effects(model, z).tolist() if explain else [None] * len(z),
        _curves(model, z),
    )
    return list(map(ModelOutput._make, zip(*columns, strict=True)))


def _scores(model: Model, z: Floats) -> Floats:
    if len(z) <= _ROWS_AT_ONCE:
        return model.predictor.scores(z)
    starts = range(0, len(z), _ROWS_AT_ONCE)
    return np.concatenate([model.predictor.scores(z[k : k + _ROWS_AT_ONCE]) for k in starts])


def _curves(model: Model, z: Floats) -> Sequence[list[CurvePoint] | None]:
    curve = model.curve(z)
    if curve is None:
        return [None] * len(z)
    figures = np.array(curve[1:]).round(_CURVE_DECIMALS).reshape(3, -1).tolist()
    length = len(curve.months)
    points: list[CurvePoint] = [
        {"months": months, "probability": risk, "low": low, "high": high}
        for months, risk, low, high in zip(cycle(curve.months.tolist()), *figures)
    ]
    return [points[start : start + length] for start in range(0, len(points), length)]


def _effects(model: Model, z: Floats) -> Floats:
    """Scores each row as given and with each input replaced. Two decimals need no doubles."""
    replaced, typical = model.occlusion
    variants = np.where(replaced, typical.astype("f4"), z[:, None, :].astype("f4"))
    scores = _scores(model, variants.reshape(-1, z.shape[1])).astype(float)
    # Against all the rest, a sign that two diseases share would seem to speak against one of them.
    against_other = model.classes[-1] == "other"
    log_odds = model.calibration.log_odds(scores, against_other).reshape(len(z), len(replaced), -1)
    return (log_odds[:, :1] - log_odds[:, 1:]).transpose(0, 2, 1).round(2)


def factors(model: Model, output: ModelOutput, explained: int) -> list[Factor]:
    """The inputs that moved the odds of the class `explained` most."""
    if output.effects is None:
        return []
    effects = output.effects[explained] if len(output.effects) > 1 else output.effects[0]
    is_as_scored = len(output.effects) > 1 or explained != 0
    sizes = list(map(abs, effects))
    inputs, typical = model.inputs, model.typical_inputs
    return [
        {
            "input": inputs[index],
            "direction": "raises" if (effects[index] > 0) == is_as_scored else "lowers",
            "size": sizes[index],
            "typical": typical[index]["value"],
        }
        for index in sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)[:_MAX_FACTORS]
        if sizes[index]
    ]
