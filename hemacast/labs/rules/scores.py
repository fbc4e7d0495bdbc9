"""Published prognostic scores from blood values, which need no model.

Counts are in 10^9/L, albumin in g/L and CRP in mg/L. Each study chose its own cut-off for NLR and
PNI, so none is given here.
"""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

_RAISED_CRP, _LOW_ALBUMIN = 10, 35


class PublishedScore(NamedTuple):
    """`formula` takes `inputs` in order, and gives NaN for no score."""

    name: str
    label: str
    inputs: tuple[str, str]
    formula: Callable[[float, float], float]
    higher_is_worse: bool


def neutrophil_lymphocyte_ratio(neutrophils: float, lymphocytes: float) -> float:
    return neutrophils / lymphocytes if lymphocytes > 0 else math.nan


def prognostic_nutritional_index(albumin: float, lymphocytes: float) -> float:
    return albumin + 5.0 * lymphocytes


def modified_glasgow_score(crp: float, albumin: float) -> float:
    """0, 1 or 2. Albumin counts, and is needed, only where CRP is raised."""
    if crp <= _RAISED_CRP:
        return 0.0
    return math.nan if math.isnan(crp + albumin) else 1.0 + (albumin < _LOW_ALBUMIN)


PUBLISHED_SCORES = (
    PublishedScore(
        "nlr",
        "Neutrophil-to-lymphocyte ratio (NLR)",
        ("neutrophils", "lymphocytes"),
        neutrophil_lymphocyte_ratio,
        higher_is_worse=True,
    ),
    PublishedScore(
        "pni",
        "Prognostic nutritional index (PNI)",
        ("albumin", "lymphocytes"),
        prognostic_nutritional_index,
        higher_is_worse=False,
    ),
    PublishedScore(
        "mgps",
        "Modified Glasgow prognostic score (mGPS)",
        ("crp", "albumin"),
        modified_glasgow_score,
        higher_is_worse=True,
    ),
)


def published_scores(values: Mapping[str, float]) -> list[tuple[PublishedScore, float]]:
    """Each score that one patient's values give, with its value."""
    found = []
    for score in PUBLISHED_SCORES:
        first, second = score.inputs
        if first in values:
            value = score.formula(values[first], values.get(second, math.nan))
            if not math.isnan(value):
                found.append((score, value))
    return found
