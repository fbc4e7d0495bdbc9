"""The evaluation report: what a model's card and a validation on another cohort both hold."""

import math
from typing import Any

import numpy as np

from hemacast.arrays import Floats
from hemacast.errors import InvalidInput
from hemacast.models.evaluation import conclusions, curves, metrics
from hemacast.models.evaluation.comparisons import (
    Baseline,
    against_baseline,
    against_rule,
    against_scores,
)
from hemacast.models.evaluation.horizons import by_horizon
from hemacast.models.evaluation.participants import describe_cohort
from hemacast.models.evaluation.predictions import CATCH_ALL, MIN_GROUP, Predictions
from hemacast.models.inference.model import Model
from hemacast.models.tasks.declaration import DEATH, Task
from hemacast.models.tasks.outcomes import Labelled
from hemacast.models.training.eligibility import Selection

_DIGITS = 5


def build_report(
    task: Task,
    model: Model,
    selection: Selection,
    predictions: Predictions,
    risks: dict[int, Floats],
    baseline: Baseline | None = None,
) -> dict[str, Any]:
    """Report on `predictions`, as plain JSON. `risks` are those of the model's curve, by month.

    The words are written from the rounded figures, so the two cannot disagree.
    """
    _require_events(predictions)
    report: dict[str, Any] = plain_json(
        {
            "labels": {name: class_label(task, model, name) for name in selection.classes},
            "cohort": describe_cohort(model.declared, selection, predictions),
            "performance": metrics.performance(predictions),
            "not_judged": [
                name for name in predictions.one_vs_rest if name not in predictions.judged
            ],
            "subgroups": metrics.subgroups(predictions, selection.cohort),
            "horizons": by_horizon(predictions, risks, baseline.predictions if baseline else None),
            "baseline": baseline
            and {"name": baseline.name, **against_baseline(predictions, baseline.predictions)},
            "scores": against_scores(predictions, selection.cohort),
            "rule": against_rule(predictions, selection.cohort, task.rule),
            "confusion": {
                "actual": selection.classes,
                "called": predictions.classes,
                "rows": metrics.confusion(predictions),
            },
            "grids": {"roc": curves.FALSE_POSITIVE_RATES, "net_benefit": curves.THRESHOLDS},
            "curves": {
                name: {
                    "roc": curves.roc(one),
                    "calibration": curves.calibration(one),
                    "net_benefit": curves.net_benefit(one),
                }
                for name, one in predictions.judged.items()
            },
        }
    )
    return {
        "headline": _headline(report),
        "cautions": conclusions.cautions(report),
        **report,
    }


def plain_json(value: Any) -> Any:
    """Python's own types, with numbers rounded and None for any that is not finite."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_json(item) for item in value]
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
        return float(round(value) if abs(value) >= 10**_DIGITS else f"{value:.{_DIGITS}g}")
    return value


def _headline(report: dict[str, Any]) -> dict[str, Any]:
    performance, baseline, rule = (report[part] for part in ("performance", "baseline", "rule"))
    return {
        "auc": performance["auc"]["value"],
        "auc_low": performance["auc"]["low"],
        "auc_high": performance["auc"]["high"],
        "patients": report["cohort"]["patients"],
        "accuracy": performance["accuracy"]["value"],
        "majority_rate": performance["majority_rate"],
        "baseline_name": baseline["name"] if baseline else None,
        "baseline_auc": baseline["performance"]["auc"]["value"] if baseline else None,
        "rule_auc": rule["rule"]["auc"]["value"] if rule else None,
        "verdict": conclusions.conclusion(report),
    }


def _require_events(predictions: Predictions) -> None:
    if not predictions.judged.keys() - {CATCH_ALL}:
        found = "; ".join(
            f"{name}: {one.patients_with(True)} with and {one.patients_with(False)} without"
            for name, one in predictions.one_vs_rest.items()
            if name != CATCH_ALL
        )
        message = (
            f"To judge the model, at least {MIN_GROUP} patients must be known to have one of its "
            f"classes and {MIN_GROUP} not to have it. This cohort has {found}."
        )
        raise InvalidInput("too_few_events", message)


def class_label(task: Task, model: Model, name: str) -> str:
    if not isinstance(task.outcome, Labelled):
        months = f"{model.options['horizon_months']:g} months"
        if name == "died":
            return f"{task.event[0].upper()}{task.event[1:]} within {months}"
        return f"Alive at {months}" if task.event == DEATH else f"No {task.event} by {months}"
    subject = task.outcome.label.label
    named = {"yes": subject, "no": f"No {subject.lower()}"}
    return named.get(name, name.replace("_", " ").capitalize())
