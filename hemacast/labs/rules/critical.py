"""Values that need attention whatever any model says: critical ones, and plainly abnormal counts.

A bound counts only if all that it allows does: platelets <40 are critical, and >40 are not.
"""

import math
from collections.abc import Mapping
from functools import cache

from hemacast.errors import ABNORMAL_COUNT, Notice
from hemacast.labs.analyte import Range
from hemacast.labs.catalogue import MALE, QUANTITIES
from hemacast.labs.panel import Panel
from hemacast.labs.rules import who_anemia
from hemacast.labs.rules.limits import Limits

_INF = math.inf
# Well outside the reference range, so that a count just outside it stays quiet.
_PLAINLY_ABNORMAL: dict[str, Range] = {
    "hemoglobin": (8, 18.5),
    "hematocrit": (-_INF, 56),
    "wbc": (2.8, 20),
    "neutrophils": (1, 17),
    "lymphocytes": (0.5, 6),
    "monocytes": (-_INF, 2),
    "eosinophils": (-_INF, 1.5),
    "basophils": (-_INF, 0.5),
    "platelets": (100, 600),
}
_IN_WOMEN = _PLAINLY_ABNORMAL | {"hemoglobin": (8, 17), "hematocrit": (-_INF, 52)}
_IN_PREGNANCY = _IN_WOMEN | {"wbc": (2.8, 25), "neutrophils": (1, 22)}
_IN_INFANTS = _IN_WOMEN | {
    "wbc": (4, 25),
    "lymphocytes": (2, 17),
    "monocytes": (-_INF, 3),
    "platelets": (100, 800),
}
_IN_CHILDREN_UNDER = (
    (0.25, _IN_INFANTS | {"hemoglobin": (8, _INF), "hematocrit": (-_INF, _INF)}),
    (2, _IN_INFANTS),
    (6, _IN_WOMEN | {"lymphocytes": (1, 12), "platelets": (100, 700)}),
    (12, _IN_WOMEN | {"lymphocytes": (0.7, 9)}),
)
_CELL_LINES = {
    "hemoglobin": "red cells",
    "wbc": "white cells",
    "neutrophils": "white cells",
    "platelets": "platelets",
}


def critical_findings(panel: Panel, limits: Limits) -> list[Notice]:
    findings: list[Notice] = []
    for beyond in _beyond(panel, limits.critical).values():
        message = f"CRITICAL VALUE: {beyond}, which needs urgent clinical review."
        findings.append({"code": "critical_value", "message": message})
    lines = low_cell_lines(panel, limits.altitude)
    if len(lines) > 1:
        message = f"Several cell lines are low ({', '.join(lines)}): this needs prompt review."
        findings.append({"code": "multiple_cytopenias", "message": message})
    return findings


def abnormal_counts(panel: Panel, limits: Limits, grades_anemia: bool) -> list[Notice]:
    """Those short of critical. A task that grades anemia has said so of a low hemoglobin."""
    found = _beyond(panel, _at(limits.altitude, _abnormal_limits(panel.values)))
    if not found:
        return []
    for name in _beyond(panel, limits.critical):
        found.pop(name, None)
    if grades_anemia and " below " in found.get("hemoglobin", ""):
        del found["hemoglobin"]
    return [
        {"code": ABNORMAL_COUNT, "message": f"Abnormal count: {beyond}, which needs explaining."}
        for beyond in found.values()
    ]


def flagged_inputs(panel: Panel, limits: Limits) -> set[str]:
    """The inputs that are critical or plainly abnormal."""
    return {*_beyond(panel, limits.critical), *_beyond(panel, _abnormal_limits(panel.values))}


def _at(altitude: float, limits: Mapping[str, Range]) -> Mapping[str, Range]:
    """People who live high up have more hemoglobin, and three times that in hematocrit."""
    if not (rise := who_anemia.rise_at(altitude)):
        return limits
    rises = {"hemoglobin": rise, "hematocrit": 3 * rise}
    return {**limits, **{n: (limits[n][0], limits[n][1] + by) for n, by in rises.items()}}


def _abnormal_limits(values: Mapping[str, float]) -> Mapping[str, Range]:
    if values.get("pregnancy_trimester"):
        return _IN_PREGNANCY
    age = values.get("age", _INF)
    for under, limits in _IN_CHILDREN_UNDER:
        if age < under:
            return limits
    return _PLAINLY_ABNORMAL if values.get("sex", MALE) == MALE else _IN_WOMEN


def _beyond(panel: Panel, limits: Mapping[str, Range]) -> dict[str, str]:
    """Each value that is past its limit, with the words for that."""
    values, found = panel.just_inside() if panel.comparators else panel.values, {}
    for name, (low, high) in limits.items():
        if name in values and not low <= values[name] <= high:
            is_low, quantity = values[name] < low, QUANTITIES[name]
            if (">" if is_low else "<") not in panel.comparators.get(name, ""):
                limit = (
                    f"below {quantity.amount(low)}" if is_low else f"above {quantity.amount(high)}"
                )
                verb = "are" if quantity.label.endswith("s") else "is"
                found[name] = f"{quantity.label} {verb} {limit}"
    return found


def low_cell_lines(panel: Panel, altitude: float) -> list[str]:
    """Red cells are low from WHO's moderate anemia, which follows age and pregnancy."""
    values = panel.values
    lowest = _lowest(who_anemia.groups_of(values)[0], altitude, values.get("age", _INF) < 2)
    low = _beyond(panel, lowest)
    return list(dict.fromkeys(map(_CELL_LINES.__getitem__, low))) if low else []


@cache
def _lowest(group: who_anemia.Group, altitude: float, is_infant: bool) -> dict[str, Range]:
    return {
        "hemoglobin": (group.at(altitude).moderate, _INF),
        "wbc": (3.5, _INF),
        "neutrophils": (1 if is_infant else 1.5, _INF),
        "platelets": (100, _INF),
    }
