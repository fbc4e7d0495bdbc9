"""Two finished models on the same patients."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hemacast.arrays import Floats
from hemacast.labs.cohort import count_patients
from hemacast.models.evaluation import estimates
from hemacast.models.evaluation.comparisons import standing
from hemacast.models.evaluation.estimates import Estimate
from hemacast.models.evaluation.predictions import Predictions

_STANDINGS = {"better": "better", "worse": "worse", "level": "not shown to differ"}
Question = tuple[Sequence[str], Mapping[str, Any]]  # a model's classes and options


def brier(predictions: Predictions) -> Estimate:
    """The mean squared error of the probabilities; with several classes, summed over them."""
    scores = [
        estimates.mean(np.square(one.scores - one.event), one.weights)
        for one in predictions.one_vs_rest.values()
        if one.weights.any()
    ]
    influence = np.sum([one.influence for one in scores], axis=0)
    return Estimate(sum(one.value for one in scores), influence)


def paired(own: Predictions, rival_probabilities: Floats) -> dict[str, Any]:
    """Each difference is the first model's figure less the rival's, with its 95% interval."""
    rival, patients = replace(own, probabilities=rival_probabilities), own.patients
    errors = brier(own), brier(rival)
    compared: dict[str, Any] = {
        "patients": count_patients(patients),
        "brier": {
            "value": errors[0].value,
            "rival": errors[1].value,
            "difference": errors[0].minus(errors[1]).interval(patients),
            "standing": standing(errors[1].minus(errors[0]).interval(patients)),
        },
        "auc": None,
    }
    if own.judged:
        difference = own.auc().minus(rival.auc()).interval(patients)
        compared["auc"] = {
            "value": own.auc().value,
            "rival": rival.auc().value,
            "difference": difference,
            "standing": standing(difference),
        }
    return compared


def in_words(compared: Mapping[str, Any], rival: str) -> str:
    """What `paired` found, for a reader."""
    sentences = [f"Against {rival}, on the same {compared['patients']:,} patients:"]
    for name, figure in (("the AUC", compared["auc"]), ("the Brier score", compared["brier"])):
        if figure:
            difference = figure["difference"]
            sentences.append(
                f"{name} is {figure['value']:.3f} against {figure['rival']:.3f}, which is "
                f"{_STANDINGS[figure['standing']]} (difference {difference['value']:+z.4f}, paired "
                f"95% interval {difference['low']:+z.4f} to {difference['high']:+z.4f})"
            )
    return f"{sentences[0]} {'; '.join(sentences[1:])}."


def why_incomparable(first: Question, second: Question) -> str | None:
    """Why the figures of two models cannot be set against each other, if so."""
    (classes, options), (other_classes, other_options) = first, second
    horizons = [one.get("horizon_months") for one in (options, other_options)]
    if horizons[0] != horizons[1]:
        return f"One predicts {horizons[0]:g} months ahead and the other {horizons[1]:g}."
    if tuple(classes) != tuple(other_classes):
        return "They choose among different classes."
    return None
