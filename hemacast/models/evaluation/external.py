"""Judging a finished model on a cohort that it never saw."""

from dataclasses import replace
from typing import Any

import numpy as np

from hemacast.arrays import Floats
from hemacast.errors import InvalidInput
from hemacast.labs.cohort import Cohort
from hemacast.models.evaluation.estimates import chi_square_tail
from hemacast.models.evaluation.horizons import risks_by_month
from hemacast.models.evaluation.paired import paired, why_incomparable
from hemacast.models.evaluation.partial import partial_report
from hemacast.models.evaluation.predictions import CATCH_ALL, MIN_GROUP, Predictions
from hemacast.models.evaluation.report import build_report, class_label, plain_json
from hemacast.models.inference.model import AgeLimits, Model
from hemacast.models.tasks.declaration import MAX_MISSING_SHARE, Task
from hemacast.models.tasks.outcomes import Labelled, Survival
from hemacast.models.training.eligibility import (
    MIN_PATIENTS,
    Selection,
    refuse_one_sided_gaps,
    select_rows,
)
from hemacast.models.training.preprocessing import fit_scaling

_ROWS_AT_ONCE = 4096  # bounds a kernel model's memory
_SAME_COHORT = 1e-8
_OVERLAPPING_COHORT = 1e-3


def validate(task: Task, model: Model, cohort: Cohort, shared: int = 0) -> dict[str, Any]:
    """Report on `model` in `cohort`, of whose patients it is known to have seen `shared`.

    A patient of a class that the model never saw stays in, and counts as a wrong call.
    """
    selection = answerable(task, model, cohort, MIN_GROUP)
    is_alike = refuse_training_cohort(task, model, cohort, selection)
    predictions = predictions_on(task, model, selection)
    is_one_sided = isinstance(task.outcome, Labelled) and not predictions.judged.keys() - {
        CATCH_ALL
    }
    report = partial_report(task, model, predictions) if is_one_sided else None
    if report is None:
        selection = answerable(task, model, cohort, MIN_PATIENTS)
        if isinstance(task.outcome, Survival):
            _require_follow_up(task.outcome, selection.cohort, model.options["horizon_months"])
        risks = risks_by_month([model], predictions.folds, selection.cohort.matrix(model.inputs))
        report = build_report(task, model, selection, predictions, risks)
    if shared:
        report["cautions"].append(
            f"The model learned from {shared:,} of these patients, so the figures flatter it."
        )
    elif is_alike:
        report["cautions"].append(
            "This cohort is more like the training cohort than new patients would be. If they "
            "share patients, these figures flatter the model."
        )
    unseen = selection.classes[len(model.classes) :]
    if unseen:
        names = ", ".join(class_label(task, model, name) for name in unseen)
        report["cautions"].append(
            f"The model never saw, and cannot call: {names}. Those patients count as wrong calls."
        )
    if absent := _absent_inputs(task, model.simplest, cohort.with_derived()):
        report["cautions"].append(
            f"The cohort has no {', '.join(absent)}, so every row got the training cohort's "
            "typical value."
        )
    return report | {"cohort_hash": cohort.fingerprint(), "overlaps": bool(shared or is_alike)}


def compare(task: Task, model: Model, rival: Model, cohort: Cohort) -> dict[str, Any]:
    """Both on the patients whom both would answer for. Refuses two that answer other questions."""
    if reason := why_incomparable(*((one.classes, one.options) for one in (model, rival))):
        raise InvalidInput("not_comparable", reason)
    rivals = answerable(task, rival, cohort, MIN_GROUP).cohort
    selection = answerable(task, model, rivals, MIN_GROUP)
    own, other = (predictions_on(task, one, selection) for one in (model, rival))
    compared: dict[str, Any] = plain_json(paired(own, other.probabilities))
    return compared


def answerable(task: Task, model: Model, cohort: Cohort, least: int) -> Selection:
    """The rows that have an outcome and that the model would answer for, of `least` patients."""
    cohort, model = cohort.with_derived(), model.simplest
    _absent_inputs(task, model, cohort)
    outcome, horizon = task.outcome, model.options.get("horizon_months")
    if not outcome.known(cohort, outcome.classes, horizon).any():
        columns = outcome.label.name if isinstance(outcome, Labelled) else "follow_up and died"
        raise InvalidInput("no_outcome", f"The cohort has no usable outcome: it needs {columns}.")
    of_age, wrong_age = _within_age_limits(model.age_limits(task), cohort)
    selection = select_rows(task, of_age, model.inputs, outcome.classes, horizon, least)
    refuse_one_sided_gaps(task, of_age, model.inputs, horizon)
    unseen = [
        name
        for name in outcome.classes
        if name not in model.classes and outcome.known(selection.cohort, (name,), horizon).any()
    ]
    return replace(
        selection, classes=(*model.classes, *unseen), left_out=wrong_age | selection.left_out
    )


def predictions_on(task: Task, model: Model, selection: Selection) -> Predictions:
    cohort, values = selection.cohort, selection.cohort.matrix(model.inputs)
    batches = np.split(values, range(_ROWS_AT_ONCE, len(values), _ROWS_AT_ONCE))
    probabilities = np.concatenate([model.probabilities(batch) for batch in batches])
    target = task.outcome.target(cohort, selection.classes, model.options.get("horizon_months"))
    _, patients = np.unique(cohort.patients, return_inverse=True)
    calls = model.calls(probabilities)
    return Predictions(model.classes, target, patients, np.zeros_like(calls), probabilities, calls)


def refuse_training_cohort(task: Task, model: Model, cohort: Cohort, selection: Selection) -> bool:
    """Otherwise, whether it is more like the training cohort than new patients would be."""
    values = selection.cohort.matrix(model.simplest.inputs)
    distance = _distance_from_training(task, model.simplest, values)
    if cohort.fingerprint() == model.cohort_hash or distance < _SAME_COHORT * len(values):
        message = (
            "This is the cohort that the model was trained on, so its figures would flatter the "
            "model. The card already has the out-of-fold figures for it."
        )
        raise InvalidInput("training_cohort", message)
    return 1 - chi_square_tail(distance, 2 * values.shape[1]) < _OVERLAPPING_COHORT


def _distance_from_training(task: Task, model: Model, values: Floats) -> float:
    """How far these means and spreads are from the training cohort's.

    For new patients it is about chi-squared, or more. The hash misses the training cohort once it
    is sorted, or has lost or gained a few rows.
    """
    if np.isnan(values).all(axis=0).any():
        return np.inf
    own, trained = (
        fit_scaling(values, model.inputs, task.also_logged, model.declared.own),
        model.scaling,
    )
    shift = model.familiarity.distances(((own.centre - trained.centre) / trained.spread)[None])[0]
    return float(len(values) * (shift + 2 * np.square(own.spread / trained.spread - 1).sum()))


def _absent_inputs(task: Task, model: Model, cohort: Cohort) -> list[str]:
    """The inputs that no row has. Refuses those that would make the model refuse every row."""
    needed = task.indispensable(model.inputs)
    wanted = dict.fromkeys([*model.inputs, *needed])
    absent = [name for name in wanted if np.isnan(cohort.column(name)).all()]
    if set(absent) & set(needed) or len(absent) > MAX_MISSING_SHARE * len(model.inputs):
        message = f"The cohort lacks inputs that the model needs: {', '.join(absent)}."
        raise InvalidInput("missing_inputs", message)
    return absent


def _within_age_limits(limits: AgeLimits, cohort: Cohort) -> tuple[Cohort, dict[str, int]]:
    """The rows that the model may assess, and how many others there are, by reason."""
    age = cohort.column("age")
    outside = {"younger": limits.too_young(age), "older": limits.too_old(age)}
    kept = np.asarray(~outside["younger"] & ~outside["older"])
    if not kept.any():
        up_to = f" to {limits.oldest:g}" if np.isfinite(limits.oldest) else ""
        sides = " or ".join(side for side, rows in outside.items() if rows.any())
        message = (
            f"The model answers from age {limits.youngest:g}{up_to}, and everyone here is {sides}."
        )
        raise InvalidInput("cohort_too_small", message)
    counts = {f"{side} than the model allows": int(rows.sum()) for side, rows in outside.items()}
    return cohort.take(kept), {reason: count for reason, count in counts.items() if count}


def _require_follow_up(outcome: Survival, cohort: Cohort, horizon: float | None) -> None:
    try:
        outcome.learnable(cohort, horizon)
    except InvalidInput as refusal:
        # Training's advice, to choose a shorter horizon, is of no use for a finished model.
        raise InvalidInput(refusal.code, str(refusal).partition(" Choose ")[0]) from None
