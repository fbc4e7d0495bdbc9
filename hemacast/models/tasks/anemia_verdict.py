"""The type of an anemia: what the tests support, or else what to test for first."""

from collections.abc import Mapping
from math import inf
from typing import NamedTuple

from hemacast.labs.rules.red_cells import suggest_thalassemia
from hemacast.labs.rules.workup.causes import CAUSE_LABELS
from hemacast.labs.rules.workup.next_steps import CARRIER_SCREENING
from hemacast.models.tasks.declaration import Case
from hemacast.models.tasks.findings import (
    UNDETERMINED,
    Estimate,
    Finding,
    PlausibleType,
    RuleFindings,
)
from hemacast.models.tasks.wording import listed, percent


class AnemiaType(NamedTuple):
    label: str  # in a sentence
    test: str  # what confirms it
    causes: tuple[str, ...] = ()  # of the work-up; the first has the type's own test


_HPLC = "hemoglobin HPLC or electrophoresis"
TYPES = {
    "iron_deficiency": AnemiaType(
        "iron deficiency", "ferritin and transferrin saturation", ("iron_deficiency",)
    ),
    "b12_deficiency": AnemiaType(
        "vitamin B12 deficiency", "serum vitamin B12", ("b12_deficiency",)
    ),
    "folate_deficiency": AnemiaType("folate deficiency", "serum folate", ("folate_deficiency",)),
    "thalassemia": AnemiaType(
        "thalassemia", _HPLC, ("beta_thalassemia_trait", "alpha_thalassemia")
    ),
    "sickle_cell": AnemiaType("sickle-cell disease", _HPLC),
    "spherocytosis": AnemiaType("spherocytosis", "blood film and EMA binding test"),
    "other": AnemiaType("another cause", ""),
}
_FOR_OTHER = {
    "reticulocytes": "reticulocytes",
    "film": "blood film",
    "creatinine": "creatinine",
    "crp": "CRP",
}
_TYPE_OF_CAUSE = {cause: name for name, kind in TYPES.items() for cause in kind.causes}
_MEGALOBLASTIC = ("b12_deficiency", "folate_deficiency")
_HEMOLYSIS = "hemolysis_or_blood_loss"
# A model that never saw the true type still has to rank one first; cell size exposes that.
_IMPLAUSIBLE = {
    "microcytic": _MEGALOBLASTIC,
    "normocytic": (),
    "macrocytic": ("iron_deficiency", "thalassemia"),
}
# Of several supported causes, one that accounts for the cells' size leads.
_ACCOUNTS_FOR: dict[str | None, tuple[str, ...]] = {
    "microcytic": ("iron_deficiency", "beta_thalassemia_trait", "inflammation"),
    "normocytic": tuple(cause for cause in CAUSE_LABELS if cause != "beta_thalassemia_trait"),
    "macrocytic": (*_MEGALOBLASTIC, _HEMOLYSIS),
}
_WORTH_TESTING = 0.10
_LEADING = 0.40
_MEASURE_BOTH = " A blood count cannot tell B12 from folate deficiency, so measure both."
_OUTRANKED = "The tests that were sent outrank an estimate from the blood count."
_BEYOND_A_TRAIT = (
    "A thalassemia trait does not cause so deep an anemia or so few red cells, so no estimate is "
    "given. Iron deficiency, blood loss and the major forms of thalassemia all can."
)


def interpret(case: Case) -> Finding:
    who, size = case.rules.who, case.rules.morphology
    if who and who["anemic"] and size:
        finding = _by_evidence(case.rules) or _by_model(case, size)
    else:
        finding = _by_rules(case.rules, "Only a bound is known for the hemoglobin or the MCV.")
    finding.estimate.not_assessed = [name for name in TYPES if name not in case.model.classes]
    return finding


def rules_alone(rules: RuleFindings, reason: str) -> Finding | None:
    return _by_rules(rules, reason) if rules.who else None


def _by_rules(rules: RuleFindings, reason: str) -> Finding:
    """No anemia, a cause that the tests support, or a type not estimated for this `reason`."""
    if rules.who and rules.who["anemic"] is False:
        estimate = Estimate("anemia", probabilities={"none": 1.0}, differential=[])
        return Finding("none", "No anemia.", rules.statement, estimate, explained=None)
    headline = f"{rules.statement} The type is undetermined."
    return _by_evidence(rules) or _without_figures(UNDETERMINED, headline, reason, reason)


def _without_figures(result: str, headline: str, detail: str, reason: str) -> Finding:
    estimate = Estimate("anemia", differential=[], no_estimate=reason)
    return Finding(result, headline, detail, estimate, explained=None)


def _by_evidence(rules: RuleFindings) -> Finding | None:
    supported = [one["cause"] for one in rules.workup or () if one["status"] == "supported"]
    if not supported:
        return None
    fitting = _ACCOUNTS_FOR.get(rules.morphology, supported)
    supported.sort(key=lambda cause: cause not in fitting)
    causes = listed([CAUSE_LABELS[cause] for cause in supported])
    headline = f"{rules.statement} The tests support {causes}."
    if supported[0] not in fitting:
        headline += f" That does not explain {rules.morphology} red cells."
    return _without_figures(_TYPE_OF_CAUSE.get(supported[0], "other"), headline, "", _OUTRANKED)


def _by_model(case: Case, size: str) -> Finding:
    probabilities = _probabilities(case)
    statuses = {one["cause"]: one["status"] for one in case.rules.workup or ()}
    tested = {
        name: {statuses[cause] for cause in kind.causes}
        for name, kind in TYPES.items()
        if kind.causes and statuses[kind.causes[0]] != "untested"
    }
    open_types = {n: p for n, p in probabilities.items() if tested.get(n) != {"unlikely"}}
    result, lead, verdict = _what_to_test(case, size, open_types, tested, statuses)
    if lead == "thalassemia" and not _fits_a_trait(case, size):
        headline = f"{case.rules.statement} The count cannot tell the type."
        return _without_figures(UNDETERMINED, headline, _BEYOND_A_TRAIT, _BEYOND_A_TRAIT)
    headline = f"{case.rules.statement} {verdict}"
    plausible = [name for name, p in probabilities.items() if p >= _WORTH_TESTING]
    if lead is None or not tested.keys().isdisjoint((lead, *plausible)):
        return _without_figures(result, headline, "", _OUTRANKED)
    tests = {
        name: TYPES[name].test or _missing_for_other(case.values) for name in (lead, *plausible)
    }
    differential: list[PlausibleType] = [
        {"type": name, "probability": probabilities[name], "confirmatory_test": tests[name]}
        for name in plausible
    ]
    shares = "; ".join(
        f"{TYPES[name].label} {percent(probabilities[name])} ({tests[name]})" for name in plausible
    )
    unseen = ", ".join(kind.label for name, kind in TYPES.items() if name not in probabilities)
    return Finding(
        result,
        headline,
        f"Types at 10% or more: {shares}." + (f" Not assessed: {unseen}." if unseen else ""),
        Estimate(
            outcome=f"anemia due to {TYPES[lead].label}",
            probability=probabilities[lead],
            probabilities={"none": 0.0}
            | {name: probabilities[name] for name in case.model.classes},
            differential=differential,
            confirmatory_test=None if result == UNDETERMINED else tests[lead],
        ),
        explained=case.model.classes.index(lead),
    )


def _missing_for_other(values: Mapping[str, float]) -> str:
    held = {"reticulocytes" if name == "reticulocyte_count" else name for name in values}
    return listed([words for name, words in _FOR_OTHER.items() if name not in held])


def _probabilities(case: Case) -> dict[str, float]:
    """Likeliest first. A model that was built on stated prevalences takes the site's instead."""
    odds = dict(zip(case.model.classes, case.probabilities, strict=True))
    built_on = case.model.options.get("prevalences")
    if built_on and built_on != case.limits.prevalences:
        odds = {
            name: p * case.limits.prevalences[name] / built_on[name] for name, p in odds.items()
        }
        total = sum(odds.values())
        odds = {name: p / total for name, p in odds.items()}
    return {name: odds[name] for name in sorted(odds, key=odds.__getitem__, reverse=True)}


def _what_to_test(
    case: Case,
    size: str,
    open_types: Mapping[str, float],
    tested: Mapping[str, object],
    statuses: Mapping[str, str],
) -> tuple[str, str | None, str]:
    """The result, the type that the figures are about, and the words."""
    lead, enough = next(iter(open_types), None), _LEADING * sum(open_types.values())
    vitamins = [name for name in _MEGALOBLASTIC if name not in tested]
    if size == "macrocytic" and vitamins and lead not in ("sickle_cell", "spherocytosis"):
        # A count cannot tell these two apart, nor from hemolysis, so large cells decide by rule.
        known = [name for name in open_types if name in vitamins]
        can_tell = known and sum(open_types[name] for name in known) >= enough
        also = ", and count the reticulocytes" if statuses[_HEMOLYSIS] == "untested" else ""
        words = f"Test first for {listed([TYPES[name].label for name in vitamins])}{also}."
        words += _MEASURE_BOTH if len(vitamins) > 1 else ""
        return known[0] if can_tell else UNDETERMINED, known[0] if known else lead, words
    if size == "microcytic" and "iron_deficiency" in tested.keys() - open_types.keys():
        is_alpha_open = statuses["alpha_thalassemia"] == "indeterminate"
        if is_alpha_open or "thalassemia" not in tested:
            return _without_iron_lack(case, is_alpha_open)
    unsettled = [
        TYPES[name].label
        for name in tested
        if statuses[TYPES[name].causes[0]] == "indeterminate" and name not in _IMPLAUSIBLE[size]
    ]
    if unsettled:
        return UNDETERMINED, None, f"The tests leave {listed(unsettled)} open."
    if (
        lead is None
        or (size == "macrocytic" and not vitamins)
        or lead in tested
        or open_types[lead] < enough
        or lead in _IMPLAUSIBLE[size]
        or (size == "normocytic" and not case.model.options["type_normocytic"])
    ):
        cannot = "The tests so far show no cause." if tested else "The count cannot tell the type."
        return UNDETERMINED, lead, cannot
    words = f"Test first for {TYPES[lead].label}."
    if lead in _MEGALOBLASTIC and len(vitamins) > 1:
        words += _MEASURE_BOTH
    elif lead == "iron_deficiency" and "thalassemia" not in tested and _may_be_trait(case):
        words = "Test for iron deficiency and thalassemia together."
    return lead, lead, words


def _without_iron_lack(case: Case, is_alpha_open: bool) -> tuple[str, None, str]:
    """Inflammation makes small cells too, so thalassemia leads only if the indices suggest it."""
    trait = "alpha thalassemia, which needs DNA" if is_alpha_open else "thalassemia"
    if suggest_thalassemia(case.rules.indices or []):
        return "thalassemia", None, f"Iron deficiency is unlikely. Test next for {trait}."
    words = "Iron deficiency is unlikely, and the indices do not point to thalassemia."
    return UNDETERMINED, None, words


def _fits_a_trait(case: Case, size: str) -> bool:
    """Most thalassemia that a model has seen is a trait, which keeps the red count up."""
    if case.rules.who and case.rules.who["severity"] == "severe":
        return False
    # The red count, like the indices, tells a trait from other causes only among small cells.
    limits = case.limits.workup
    cells = case.values.get("rbc", inf)
    has_few_cells = size == "microcytic" and cells < limits["fewest_cells_in_trait"]
    return suggest_thalassemia(case.rules.indices or []) or (
        case.values["hemoglobin"] >= limits["lowest_in_trait"] and not has_few_cells
    )


def _may_be_trait(case: Case) -> bool:
    return any(note["code"] == CARRIER_SCREENING for note in case.rules.notes)
