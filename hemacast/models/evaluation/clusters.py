"""Who is in each cluster of a clustered survival model, and how they fared."""

import math
from typing import Any

import numpy as np

from hemacast.arrays import Bools, Floats, Ints
from hemacast.models.evaluation.estimates import Z_95, chi_square_tail
from hemacast.models.evaluation.metrics import shown_count
from hemacast.models.evaluation.participants import describe_column
from hemacast.models.evaluation.predictions import MIN_GROUP
from hemacast.models.learning.censoring import kaplan_meier
from hemacast.models.learning.estimators.cox import fit_cox
from hemacast.models.tasks.outcomes import Survival
from hemacast.models.training.cross_validation import TrainingRun

_CURVE_STEPS = 24
_MAX_LOG_ERROR = 10  # past this the hazard ratio is 0 or infinite


def describe_clusters(run: TrainingRun) -> dict[str, Any] | None:
    """Describe each cluster from its patients' first rows, to the horizon; None without any."""
    model, outcome = run.model, run.recipe.task.outcome
    horizon = run.recipe.task_options.horizon
    _, first_rows = np.unique(run.selection.cohort.patients, return_index=True)
    cohort = run.selection.cohort.take(first_rows)
    z = model.scaling(cohort.matrix(model.inputs))
    cluster = model.predictor.clusters(z)
    if cluster is None or horizon is None or not isinstance(outcome, Survival):
        return None
    follow_up, ended_in_death = outcome.times(cohort, horizon)
    died = (ended_in_death == 1) & (follow_up <= horizon)
    is_timed = bool(np.ptp(follow_up))  # died_within_5_years says whether, not when
    months = np.linspace(0, horizon, _CURVE_STEPS + 1)

    groups = []
    for index in np.unique(cluster):
        rows = cluster == index
        group: dict[str, Any] = {"cluster": index + 1, "patients": shown_count(int(rows.sum()))}
        if group["patients"]:
            alive = _alive(follow_up[rows], died[rows], months)
            shifts = z[rows].mean(axis=0) - z.mean(axis=0)
            group |= {
                "risk": 1 - alive[-1],
                "alive": alive if is_timed else None,
                "cox": _against_the_rest(rows, follow_up, died) if is_timed else None,
                "profile": [
                    describe_column(run.recipe.task.analytes[name], cohort.column(name)[rows])
                    | {"shift": shifts[model.scaling.source == position].mean()}
                    for position, name in enumerate(model.inputs)
                ],
            }
        groups.append(group)
    test = _across_clusters(cluster, follow_up, died) if is_timed else None
    return {"months": months, "groups": groups, "cox": test}


def _alive(follow_up: Floats, died: Bools, months: Floats) -> Floats:
    """The Kaplan-Meier curve, with NaN once so few are followed that a step points to someone."""
    followed = len(follow_up) - np.searchsorted(np.sort(follow_up), months)
    return np.where(followed >= MIN_GROUP, kaplan_meier(follow_up, died, months), np.nan)


def _against_the_rest(rows: Bools, follow_up: Floats, died: Bools) -> dict[str, Any] | None:
    if rows.all():
        return None
    fit = fit_cox(rows[:, None].astype(float), follow_up, died)
    centre, error = float(fit.coefficients[0]), float(fit.errors[0])
    ratio = None
    if 0 < error < _MAX_LOG_ERROR:
        ends = {"value": 0, "low": -Z_95, "high": Z_95}
        ratio = {end: math.exp(centre + z * error) for end, z in ends.items()}
    return {"hazard_ratio": ratio, "p": chi_square_tail(fit.likelihood_ratio, 1)}


def _across_clusters(cluster: Ints, follow_up: Floats, died: Bools) -> dict[str, Any] | None:
    others = np.unique(cluster)[1:]
    if not len(others):
        return None
    statistic = fit_cox(
        (cluster[:, None] == others).astype(float), follow_up, died
    ).likelihood_ratio
    return {"statistic": statistic, "df": len(others), "p": chi_square_tail(statistic, len(others))}
