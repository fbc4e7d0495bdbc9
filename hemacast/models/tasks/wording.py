"""Wording that several tasks share."""

from collections.abc import Sequence

from hemacast.models.tasks.declaration import DEATH, Case, Task
from hemacast.models.tasks.findings import (
    Estimate,
    Finding,
    declare_results,
)
from hemacast.models.tasks.options import EVEN_ODDS

SURVIVAL_RESULTS = declare_results(reassuring=["low"], alarming=["high"])
_MAX_DECIMALS = 5


def percent(probability: float) -> str:
    """Never 0% or 100%: no model is that sure."""
    if probability < 0.01:
        return "under 1%"
    return "over 99%" if probability > 0.99 else f"{round(100 * probability)}%"


def percent_range(low: float, high: float) -> str:
    first, last = percent(low), percent(high)
    return first if first == last else f"{first} to {last}"


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def told_apart(first: float, second: float, decimals: int) -> tuple[str, str]:
    """Both numbers, with as many more decimals as it takes to show which is the greater."""
    while decimals < _MAX_DECIMALS and round(first, decimals) == round(second, decimals):
        decimals += 1
    return f"{first:.{decimals}f}", f"{second:.{decimals}f}"


def purpose(task: Task, horizon: float | None) -> str:
    """A task's description names its usual horizon, which a model may not share."""
    if horizon in (None, task.options().horizon):
        return task.description
    return f"Risk of {task.event} within {horizon:g} months."


def survival_finding(case: Case, event: str = DEATH) -> Finding:
    horizon = case.model.options["horizon_months"]
    return risk_finding(f"{event} within {horizon:g} months", case, horizon)


def risk_finding(outcome: str, case: Case, horizon: float | None = None) -> Finding:
    options, risk = case.model.options, case.probabilities[-1]
    threshold = case.model.threshold or 0.0
    shown, limit = percent(risk), percent(threshold)
    if shown == limit:
        shown, limit = (f"{number}%" for number in told_apart(100 * risk, 100 * threshold, 1))
    average = "the training patients' average"
    origin = "set by this site" if options["threshold"] else average
    detail = ""
    if not options["threshold"] and threshold == EVEN_ODDS:
        origin = "even odds"
        detail = f"The training patients' average is {percent(float(case.model.class_shares[-1]))}."
    opening, side = ("High risk: the", "higher") if case.call else ("The", "lower")
    headline = (
        f"{opening} risk of {outcome} is {shown}, {side} than the threshold of {limit} ({origin})."
    )
    estimate = Estimate(outcome, risk, horizon_months=horizon, threshold=threshold)
    return Finding("high" if case.call else "low", headline, detail, estimate)
