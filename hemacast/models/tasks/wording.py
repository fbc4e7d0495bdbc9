"""Wording that several tasks share."""

from hemacast.models.tasks.declaration import Case, Finding

SURVIVAL_RESULTS = ("high", "low", "undetermined")


def percent(probability: float) -> str:
    """Never 0% or 100%: no model is that sure."""
    if probability < 0.01:
        return "under 1%"
    return "over 99%" if probability > 0.99 else f"{probability:.0%}"


def survival_finding(case: Case) -> Finding:
    options, risk = case.model.options, case.probabilities[-1]
    outcome = f"death within {options['horizon_months']:g} months"
    result = "high" if case.call else "low"
    threshold = case.model.threshold or 0.0
    origin = "set by this site" if options["threshold"] else "the training cohort's own risk"
    detail = (
        f"The estimated probability of {outcome} is {percent(risk)}, "
        f"{'above' if case.call else 'not above'} the threshold of {percent(threshold)} ({origin})."
    )
    headline = f"{result.capitalize()} risk."
    return Finding(result, headline, detail, outcome, risk, extras={"threshold": threshold})
