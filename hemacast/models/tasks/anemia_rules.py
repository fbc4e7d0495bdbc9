"""What the rules find with no model: WHO status, cell size, the indices and the work-up."""

import math

from hemacast.errors import Notice
from hemacast.labs.panel import Panel
from hemacast.labs.rules import red_cells, who_anemia
from hemacast.labs.rules.critical import flagged_inputs, low_cell_lines
from hemacast.labs.rules.limits import Limits
from hemacast.labs.rules.red_cells import CellSize, RedCellIndex
from hemacast.labs.rules.who_anemia import WhoStatus
from hemacast.labs.rules.workup.causes import CAUSE_LABELS
from hemacast.labs.rules.workup.facts import Count
from hemacast.labs.rules.workup.reading import Workup, work_up
from hemacast.models.tasks.findings import RuleFindings
from hemacast.models.tasks.wording import listed

_TRAIT: Notice = {
    "code": "possible_thalassemia_trait",
    "message": "The red-cell indices suggest thalassemia trait.",
}
_ADULT_ASSUMED: Notice = {
    "code": "adult_assumed",
    "message": "No age was given, so the WHO cut-off for adults was used.",
}
_OVER_65: Notice = {
    "code": "cutoff_extrapolated",
    "message": "The WHO cut-offs for adults stop at 65 years; they were applied all the same.",
}
_GRADED_BY = frozenset({"hemoglobin", "age"})
_ODD_SIZES = ("microcytic", "macrocytic")
_POLYCYTHEMIA: Notice = {
    "code": "possible_polycythemia",
    "message": "There are very many small red cells and no anemia: consider iron-deficient "
    "polycythemia before thalassemia trait.",
}


def find_anemia(panel: Panel, limits: Limits) -> RuleFindings:
    """It finds nothing without a hemoglobin, or below the ages that WHO covers."""
    values, cases = panel.values, [end.values for end in panel.interval_ends()]
    youngest = min([case.get("age", who_anemia.YOUNGEST_AGE) for case in cases])
    if "hemoglobin" not in values or youngest < who_anemia.YOUNGEST_AGE:
        return RuleFindings()
    who, cutoff = who_anemia.status_of(cases, limits.altitude)
    sizes = {red_cells.morphology(case) for case in cases if "mcv" in case}
    size = sizes.pop() if len(sizes) == 1 else None
    indices: list[RedCellIndex] = []
    is_polycythemic = suggests_trait = False
    if size == "microcytic":
        indices, no_stores = red_cells.microcytic_indices(values), limits.workup["no_stores"]
        lacks_iron = all(case.get("ferritin", math.inf) < no_stores for case in cases)
        is_polycythemic = red_cells.suggest_polycythemia(values, lacks_iron)
        suggests_trait = not is_polycythemic and red_cells.suggest_thalassemia(indices)
    is_anemic = who["anemic"] is not False
    others = _other_lines(panel, limits) if is_anemic else (False, False)
    count = Count(is_anemic, size, suggests_trait, is_polycythemic, *others)
    workup = work_up(panel, count, limits.workup)
    notes = [_POLYCYTHEMIA] if is_polycythemic else []
    if suggests_trait and "hba2" not in values:
        notes.append(_TRAIT)
    if workup.causes and not count.is_anemic:
        notes += _without_anemia(workup)
    notes += workup.prompts
    if "age" not in values:
        notes.append(_ADULT_ASSUMED)
    elif values["age"] >= who_anemia.OLDEST_AGE + 1:
        notes.append(_OVER_65)
    return RuleFindings(
        who=who,
        morphology=size,
        indices=indices,
        workup=workup.causes,
        next_tests=workup.next_tests,
        details=_in_words(workup) if workup.causes else "",
        statement=_statement(who, size, cutoff, not _GRADED_BY.isdisjoint(panel.comparators)),
        is_notable=is_anemic,
        notes=notes,
    )


def _other_lines(panel: Panel, limits: Limits) -> tuple[bool, bool]:
    """Whether the platelets are low, and whether the white cells are low or plainly high."""
    low = low_cell_lines(panel, limits.altitude)
    return "platelets" in low, "white cells" in low or "wbc" in flagged_inputs(panel, limits)


def _without_anemia(workup: Workup) -> list[Notice]:
    causes = [CAUSE_LABELS[one["cause"]] for one in workup.causes if one["status"] == "supported"]
    if not causes:
        return []
    message = f"There is no anemia, but the tests support {listed(causes)}."
    return [{"code": "cause_without_anemia", "message": message}]


def _in_words(workup: Workup) -> str:
    """Each cause that a test bears on, and the next tests."""
    sentences = [
        f"{label[0].upper()}{label[1:]}: {one['status']} ({one['source']}). {one['because']}"
        for one in workup.causes
        if one["cause"] in workup.tested and (label := CAUSE_LABELS[one["cause"]])
    ]
    if workup.next_tests:
        sentences.append(f"Next tests: {'; '.join(workup.next_tests)}.")
    return " ".join(sentences)


def _statement(who: WhoStatus, size: CellSize | None, cutoff: str, is_bounded: bool) -> str:
    cells = f" The red cells are {size}, which needs explaining." if size in _ODD_SIZES else ""
    if who["anemic"] is False:
        return f"Hemoglobin is not below {cutoff}.{cells}"
    severities = [one for one in who.get("possible", [who["severity"]]) if one and one != "none"]
    grade = " or ".join(severities)
    anemia = f"{grade} {size} anemia" if size else f"{grade} anemia"
    if who["anemic"]:
        return f"{anemia.capitalize()}, by {cutoff}."
    if is_bounded:
        return f"No anemia or {anemia}, by {cutoff}: only a bound is known."
    return f"{anemia.capitalize()} in a man and no anemia in a woman, by {cutoff}."
