"""The verdict on a version, with its reasons in plain words.

It is looked at again after every outcome, so a fault must be both sure and large enough to matter.
"""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from hemacast.labs.analyte import Quantity
from hemacast.models.evaluation.monitoring import agreement, shifts
from hemacast.models.evaluation.monitoring.agreement import (
    Agreement,
    Calibrated,
    Performance,
    ResultRate,
)
from hemacast.models.evaluation.monitoring.assessed import MAX_MISSING_OUTCOMES, Assessed, overdue
from hemacast.models.evaluation.monitoring.shifts import Drift, Shift, Stretch
from hemacast.models.evaluation.predictions import MIN_GROUP
from hemacast.models.evaluation.release_rule import CHANCE_LIMIT
from hemacast.models.inference.version import ModelVersion
from hemacast.models.tasks.declaration import Task

Status = Literal["holding", "too_early", "review"]

_SURE = 3.0  # standard errors
_AUC_MARGIN = 0.05
_LATEST, _LATEST_SHARE = 200, 0.25  # of the outcomes: whichever is more is also judged apart
_RISK_MARGIN, _LEAST_RISK_MARGIN = 0.25, 0.02  # relative, and in points
_SLOPES = (0.5, 2.0)
_FAR_FROM_TRAINING = 1.0  # standard deviations
_EARLIEST_SHARE = 0.2  # of the horizon: before it, good figures are too early to count


class Counts(BaseModel):
    """Each patient once, by their first answer that stands. Examples are left out."""

    patients: int = 0
    is_estimated: bool = Field(False, description="Whether there were too many to read them all")
    with_outcome: int = 0
    missing_share: float | None = Field(None, description="Of patients, with no outcome")
    overdue_share: float | None = Field(
        None, description="Missing or out of date, though a later patient has an outcome"
    )
    without_estimate: int = Field(
        0, description="Of those with an outcome: withheld, or answered by the rules alone"
    )
    learned_from: int = Field(
        0, description="Of those with an outcome: left out, since the version learned from them"
    )


class Verdict(BaseModel):
    status: Status = "too_early"
    reasons: list[str]
    counts: Counts = Counts()
    performance: Performance | None = None
    performance_over_time: list[Performance] = []
    by_result: list[ResultRate] = []
    observed_against_predicted: list[Agreement] = []
    shifts: list[Shift] = []
    trend: list[Stretch] = []
    drift: list[Drift] = Field([], description="Against training, over the latest 1,000 patients")


class Sample(NamedTuple):
    """The patients to judge by, oldest first. At a busy site no list has them all."""

    watched: Sequence[Assessed]  # the first and the latest, with or without an outcome
    known: Sequence[Assessed]  # the latest with an outcome
    due: Sequence[Assessed]  # consecutive, up to the newest who has an outcome
    totals: tuple[int, int] | None = None  # about how many there are of each, if these are not all


def judge(version: ModelVersion, sample: Sample, now: datetime) -> Verdict:
    known = [one for one in sample.known if not one.was_learned_from]
    estimated = agreement.with_estimate(version, known)
    months = agreement.judging_month(version, estimated or known)
    due = agreement.with_estimate(version, [one for one in sample.due if not one.was_learned_from])
    late = overdue(due, version.model.options.get("horizon_months"), now)
    patients, with_outcome = sample.totals or (len(sample.watched), len(sample.known))
    changes = shifts.find_shifts(version, sample.watched)
    verdict = Verdict(
        reasons=[],
        counts=Counts(
            patients=patients,
            is_estimated=sample.totals is not None,
            with_outcome=with_outcome,
            missing_share=max(1 - with_outcome / patients, 0) if patients else None,
            overdue_share=len(late) / len(due) if due else None,
            without_estimate=len(known) - len(estimated),
            learned_from=len(sample.known) - len(known),
        ),
        performance=agreement.performance(version, estimated, months),
        performance_over_time=agreement.performance_over_time(version, estimated, months),
        by_result=agreement.rates_by_result(version, known, months),
        observed_against_predicted=agreement.observed_against_predicted(version, estimated),
        shifts=changes,
        trend=shifts.trend(version, sample.watched),
        drift=shifts.input_drift(version, sample.watched, changes),
    )
    found = list(_by_outcomes(version, verdict, late))
    if not any(status == "review" for status, _ in found):
        found += _by_latest_outcomes(version, estimated, due, late)
    if version.failed_validation:
        found.append(("review", version.failed_validation))
    found += [
        ("review", _about_shift(version.task, one)) for one in verdict.shifts if not one.ended
    ]
    is_confirmed = version.is_validated_here or all(status == "holding" for status, _ in found)
    if not is_confirmed and not any(status == "review" for status, _ in found):
        found += [("review", words) for words in _far_from_training(version.task, verdict.drift)]
    statuses = {status for status, _ in found}
    verdict.status = next(one for one in _GRAVEST_FIRST if one in statuses)
    verdict.reasons = [words for status, words in found if status == verdict.status]
    return verdict


_GRAVEST_FIRST: tuple[Status, ...] = ("review", "too_early", "holding")
_Reason = tuple[Status, str]


def _by_latest_outcomes(
    version: ModelVersion,
    known: Sequence[Assessed],
    due: Sequence[Assessed],
    late: Sequence[Assessed],
) -> Iterator[_Reason]:
    """Good years would hide a model that has lately gone wrong."""
    if len(known) <= _LATEST:
        return
    latest = known[-max(_LATEST, int(_LATEST_SHARE * len(known))) :]
    since = min(one.at for one in latest)
    due, late = ([one for one in group if one.at >= since] for group in (due, late))
    part = Verdict(
        reasons=[],
        counts=Counts(overdue_share=len(late) / len(due) if due else None),
        performance=agreement.performance(
            version, latest, agreement.judging_month(version, latest)
        ),
    )
    for status, words in _by_outcomes(version, part, late, doubt=1):
        if status == "review":
            yield status, f"In the latest {len(latest):,} patients: {words[0].lower()}{words[1:]}"


def _by_outcomes(
    version: ModelVersion, verdict: Verdict, late: Sequence[Assessed], doubt: int = 0
) -> Iterator[_Reason]:
    """`doubt` asks for a standard error and an AUC margin more, as a window that moves needs."""
    counts, figures = verdict.counts, verdict.performance
    when = f" at {figures.months:g} months" if figures and figures.is_early else ""
    for one in figures.calibration if figures else ():
        yield from _by_calibration(version, verdict, one, late, doubt)
    if figures is None or figures.auc is None:
        yield "too_early", _too_few(counts)
        return
    auc = figures.auc
    measured = (
        f"AUC {auc['value']:.2f}{when}, 95% interval {auc['low']:.2f} to {auc['high']:.2f}, in "
        f"{figures.patients:,} patients; answers quote {version.auc:.2f}"
    )
    horizon = version.model.options.get("horizon_months") or 0
    limit = max(min(version.auc - _AUC_MARGIN, version.auc_interval[0]), CHANCE_LIMIT)
    if auc["high"] < 0.5:
        yield "review", f"The model ranks this site's patients backwards ({measured})."
    elif auc["high"] < limit - doubt * _AUC_MARGIN:
        yield "review", f"The model tells this site's patients apart too poorly ({measured})."
    elif auc["low"] <= 0.5:
        yield "too_early", f"The outcomes cannot yet tell the model from chance ({measured})."
    elif (figures.months or 0) < _EARLIEST_SHARE * horizon:
        early = f"Follow-up is too short to confirm a {horizon:g}-month model"
        yield "too_early", f"{early}, though it ranks patients well so far ({measured})."
    else:
        early = " This is early evidence: few have reached the horizon." if when else ""
        yield "holding", f"The model tells this site's patients apart ({measured}).{early}"


def _too_few(counts: Counts) -> str:
    if not counts.patients:
        return "This version has answered for no patient in this period."
    known = f"{counts.with_outcome:,} of {counts.patients:,} patients have an outcome"
    if counts.without_estimate:
        known += f", and {counts.without_estimate:,} of those were given no estimate"
    if counts.learned_from:
        known += f", but the version learned from {counts.learned_from:,} of them, who do not count"
    return f"{known}. A verdict needs {MIN_GROUP} known to have had the event and {MIN_GROUP} not."


def _by_calibration(
    version: ModelVersion, verdict: Verdict, one: Calibrated, late: Sequence[Assessed], doubt: int
) -> Iterator[_Reason]:
    figures, overdue_share = verdict.performance, verdict.counts.overdue_share or 0
    assert figures is not None
    months = figures.months
    event = f"{version.task.event} within {months:g} months" if months else one.event
    event = version.task.title.lower() if event == "yes" else event.replace("_", " ")
    observed = one.observed
    measured = (
        f"{one.predicted:.1%} predicted and {observed['value']:.1%} observed, 95% interval "
        f"{observed['low']:.1%} to {observed['high']:.1%}"
    )
    noise = (_SURE + doubt) * one.standard_error
    side = _miscalibration(one.predicted, observed["value"], noise)
    if side and overdue_share > MAX_MISSING_OUTCOMES:
        # It is the model's fault only if no outcomes for the rest could explain it.
        index = version.model.classes.index(one.event)
        theirs = agreement.stated_at(version, late, figures.months)[:, index]
        expected = float(np.nan_to_num(theirs, nan=one.predicted).mean())
        predicted = one.predicted + overdue_share * (expected - one.predicted)
        kindest = observed["value"] + overdue_share * ((side == "high") - observed["value"])
        if _miscalibration(predicted, kindest, noise) != side:
            yield (
                "too_early",
                f"For {event}, {measured}. But {overdue_share:.0%} of the outcomes are missing or "
                "out of date, which could explain that. Record them, the uneventful ones too.",
            )
            return
    slope = one.slope
    if side:
        yield "review", f"The risks of {event} run too {side}: {measured}."
    elif (
        slope and not doubt and slope["value"] > 0 and not _is_near_one(slope["low"], slope["high"])
    ):
        fault = "extreme" if slope["value"] < 1 else "cautious"
        yield "review", f"The risks of {event} are too {fault}: the slope is {slope['value']:.2f}."
    else:
        yield "holding", f"For {event}, {measured}."


def _is_near_one(low: float, high: float) -> bool:
    return high >= _SLOPES[0] and low <= _SLOPES[1]


def _miscalibration(predicted: float, observed: float, noise: float) -> str | None:
    margin = max(_RISK_MARGIN * min(predicted, 1 - predicted), _LEAST_RISK_MARGIN, noise)
    if abs(predicted - observed) <= margin:
        return None
    return "high" if predicted > observed else "low"


def _about_shift(task: Task, shift: Shift) -> str:
    since = f"since about {shift.began.day} {shift.began:%B %Y}"
    if shift.kind == "value" and isinstance(quantity := task.analytes[shift.name], Quantity):
        unit = quantity.unit
        return (
            f"{task.analytes[shift.name].label} has shifted {since}: its median went from "
            f"{shift.before:.4g} to {shift.during:.4g} {unit}. Look for a new analyser, unit or "
            "kind of patient."
        )
    if shift.kind == "result":
        who = f"with the result {shift.name.replace('_', ' ')}"
    else:
        state = shift.level or "missing"
        who = f"whose {task.analytes[shift.name].label.lower()} is {state}"
    change = f"from {shift.before:.0%} to {shift.during:.0%}"
    return f"The share of patients {who} has gone {change} {since}."


def _far_from_training(task: Task, drift: Sequence[Drift]) -> Iterator[str]:
    """What a test against the site's own past cannot see: a difference from the first day."""
    for one in drift:
        if not (one.drifted and one.shift and isinstance(task.analytes[one.input], Quantity)):
            continue
        if abs(one.shift) - _SURE / math.sqrt(one.measured) > _FAR_FROM_TRAINING:
            yield (
                f"{task.analytes[one.input].label} is {abs(one.shift):.1f} standard deviations "
                f"{'higher' if one.shift > 0 else 'lower'} here than in the training patients. "
                "Check its unit, and validate the model on this site's patients."
            )
