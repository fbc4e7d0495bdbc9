"""The model against its baseline, the clinical rule, published scores and its own ablations."""

from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from hemacast.arrays import Floats
from hemacast.labs.cohort import Cohort, count_patients
from hemacast.labs.rules.scores import PUBLISHED_SCORES
from hemacast.models.evaluation import curves
from hemacast.models.evaluation.estimates import Interval, share_below
from hemacast.models.evaluation.metrics import call_figures, performance
from hemacast.models.evaluation.predictions import Predictions
from hemacast.models.tasks.declaration import Rule

Standing = Literal["better", "worse", "level"]


class Baseline(NamedTuple):
    name: str  # as a sentence has it
    predictions: Predictions


def against_baseline(model: Predictions, baseline: Predictions) -> dict[str, Any]:
    difference = _auc_difference(model, baseline)
    return {
        "performance": performance(baseline),
        "difference": difference,
        "standing": standing(difference),
        "curves": {
            name: {"roc": curves.roc(one), "net_benefit": curves.net_benefit(one)}
            for name, one in baseline.judged.items()
        },
    }


def against_rule(
    predictions: Predictions, cohort: Cohort, rule: Rule | None
) -> dict[str, Any] | None:
    """Compare on the rows that have the rule's inputs; None with too few, or with no rule."""
    if rule is None:
        return None
    # A rule that tells two diseases apart is judged on the rarer, which it is meant to find.
    event = (
        rule.otherwise if rule.otherwise and rule.otherwise in predictions.judged else rule.event
    )
    negated = event != rule.event
    scores = rule.score(*cohort.matrix(rule.inputs).T)
    rows = np.isfinite(scores)
    model = replace(predictions.take(rows), only=event)
    if event not in predictions.judged or not model.judged:
        return None
    own = model.one_vs_rest[event]
    called = (scores[rows] > rule.cutoff) != negated
    ruled = replace(own, scores=-scores[rows] if negated else scores[rows], called=called)
    # Beating a score that runs backwards proves nothing, so it is turned round.
    runs_backwards = ruled.auc_interval()["high"] < 0.5
    if runs_backwards:
        ruled = replace(ruled, scores=-ruled.scores)
    difference = _auc_difference(model, _ranked_by(model, ruled.scores))
    return {
        "name": rule.name.replace(" above ", " not above ") if negated else rule.name,
        "class": event,
        "patients": count_patients(model.patients),
        "runs_backwards": runs_backwards,
        "rule": {"auc": ruled.auc_interval(), **call_figures(ruled)},
        "model": {"auc": own.auc_interval(), **call_figures(own)},
        "either": call_figures(replace(own, called=own.called | called)),
        "difference": difference,
        "standing": standing(difference),
        "roc": curves.roc(ruled),
    }


def against_scores(predictions: Predictions, cohort: Cohort) -> list[dict[str, Any]]:
    """Each published prognostic score, on the rows that have it, read the way it was published."""
    if predictions.target.follow_up is None:
        return []
    compared = []
    for score in PUBLISHED_SCORES:
        values = np.array([score.formula(*row) for row in cohort.matrix(score.inputs).tolist()])
        rows = np.isfinite(values)
        model = predictions.take(rows)
        if model.judged:
            rival = _ranked_by(model, values[rows] if score.higher_is_worse else -values[rows])
            about = {"name": score.name, "label": score.label}
            own = {"patients": count_patients(model.patients), "model_auc": model.auc_interval()}
            compared.append(about | own | _against(model, rival))
    return compared


def against_ablations(model: Predictions, ablations: dict[str, Floats]) -> list[dict[str, Any]]:
    """The AUC without each part of the method, and what the part adds."""
    return [
        {"part": part, **_against(model, replace(model, probabilities=probabilities))}
        for part, probabilities in ablations.items()
    ]


def _against(model: Predictions, rival: Predictions) -> dict[str, Any]:
    difference = _auc_difference(model, rival)
    return {
        "auc": rival.auc_interval(),
        "difference": difference,
        "standing": standing(difference),
    }


def _ranked_by(model: Predictions, scores: Floats) -> Predictions:
    return replace(model, probabilities=np.tile(scores[:, None], len(model.classes)))


def _auc_difference(model: Predictions, other: Predictions) -> Interval:
    """The paired interval, stretched if need be to hold the difference within folds.

    Each fold's model has its own scale. Two methods that rank every fold alike still differ once
    the folds are pooled, and the paired interval alone would call that a real difference.
    """
    paired = model.auc().minus(other.auc()).interval(model.patients)
    within_folds = _ranked_by_fold(model).auc().value - _ranked_by_fold(other).auc().value
    low, high = min(paired["low"], within_folds), max(paired["high"], within_folds)
    return {"value": paired["value"], "low": low, "high": high}


def _ranked_by_fold(predictions: Predictions) -> Predictions:
    ranks = np.empty_like(predictions.probabilities)
    for fold in np.unique(predictions.folds):
        rows = predictions.folds == fold
        for column, scores in enumerate(predictions.probabilities[rows].T):
            _, rank = np.unique(scores, return_inverse=True)
            ranks[rows, column] = share_below(rank, np.ones(len(rank)))
    return replace(predictions, probabilities=ranks)


def standing(difference: Interval) -> Standing:
    if difference["low"] > 0:
        return "better"
    return "worse" if difference["high"] < 0 else "level"
