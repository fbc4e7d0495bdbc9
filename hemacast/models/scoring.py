"""Scoring many panels at once, with the inputs that moved each score."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hemacast.models.arrays import Floats
from hemacast.models.model import Model
from hemacast.models.predictors.scaling import CLIP

_MAX_FACTORS = 5
_SMALLEST_FACTOR = 0.005
_ROWS_AT_ONCE = 256  # keeps a kernel matrix inside the processor's cache


class Score(NamedTuple):
    probabilities: list[float]
    call: int
    cluster: int | None
    unfamiliar: bool
    clipped: list[str]  # inputs so far out that the model saw a milder value
    # For each class, how much each input's departure from typical adds to its log-odds.
    effects: list[list[float]] | None


def score(model: Model, values: Sequence[Sequence[float]], explain: bool) -> list[Score]:
    """`values` are in the order of `model.inputs`, with NaN where one is missing."""
    step = max(_ROWS_AT_ONCE // (len(model.inputs) + 1), 16) if explain else _ROWS_AT_ONCE
    z = model.scaling(np.array(values, dtype=float).reshape(-1, len(model.inputs)))
    parts = [z[start : start + step] for start in range(0, len(z), step)]
    if not parts:
        return []
    if explain:
        occluded = np.concatenate([_with_each_input_typical(model, part) for part in parts])
        probabilities = occluded[:, 0]
        bounded = np.clip(occluded, 1e-12, 1 - 1e-12)
        log_odds = np.log(bounded / (1 - bounded))
        effects = (log_odds[:, :1] - log_odds[:, 1:]).transpose(0, 2, 1).round(3).tolist()
    else:
        probabilities = np.concatenate([_probabilities(model, part) for part in parts])
        effects = [None] * len(z)
    if not np.isfinite(probabilities).all():
        raise FloatingPointError("The model gave no probability.")
    clusters = model.predictor.clusters(z)
    clipped: list[list[str]] = [[] for _ in range(len(z))]
    for row, column in zip(*np.nonzero(np.abs(z) >= CLIP), strict=True):
        clipped[row].append(model.inputs[model.scaling.source[column]])
    columns = (
        probabilities.tolist(),
        model.calls(probabilities).tolist(),
        [None] * len(z) if clusters is None else clusters.tolist(),
        (model.familiarity.distances(z) > model.familiarity.limit).tolist(),
        clipped,
        effects,
    )
    return list(map(Score, *columns))


def _probabilities(model: Model, z: Floats) -> Floats:
    return model.calibration(model.predictor.scores(z))


def _with_each_input_typical(model: Model, z: Floats) -> Floats:
    """Probabilities of shape (rows, 1 + inputs, classes): as given, then one input replaced."""
    replaced, typical = model.occlusion
    variants = np.where(replaced, typical, z[:, None, :]).reshape(-1, z.shape[1])
    return _probabilities(model, variants).reshape(len(z), len(replaced), -1)


def factors(model: Model, effects: list[float]) -> list[dict[str, Any]]:
    sizes = list(map(abs, effects))
    largest = sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)[:_MAX_FACTORS]
    return [
        {
            "input": model.inputs[index],
            "direction": "raises" if effects[index] > 0 else "lowers",
            "size": sizes[index],
            "typical": model.typical_inputs[index]["value"],
        }
        for index in largest
        if sizes[index] >= _SMALLEST_FACTOR
    ]
