"""Anemia and its severity by the WHO's 2024 hemoglobin cut-offs, for non-smokers."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple, NotRequired, get_args

from typing_extensions import TypedDict

from hemacast.labs.catalogue import CHOICES, MALE

YOUNGEST_AGE = 0.5
OLDEST_AGE = 65
_LOWEST_ADJUSTED = 500  # metres
Severity = Literal["none", "mild", "moderate", "severe"]


_SEVERITIES: tuple[Severity, ...] = get_args(Severity)


class WhoStatus(TypedDict):
    """Whether the patient is anemic. The cut-off is hemoglobin in g/dL.

    With no sex stated, or only a bound for hemoglobin, several severities may be `possible`.
    `severity` is then null, and so is `anemic` if `none` is among them.
    """

    anemic: bool | None
    severity: Severity | None
    possible: NotRequired[list[Severity]]
    cutoff: float
    group: str


def rise_at(altitude: float) -> float:
    """How much higher hemoglobin is at this many metres, in g/dL."""
    if altitude < _LOWEST_ADJUSTED:
        return 0
    return round((0.0056384 * altitude + 0.0000003 * altitude**2) / 10, 1)


class Group(NamedTuple):
    """Hemoglobin in g/dL, below which anemia is present, moderate and severe."""

    name: str
    cutoff: float
    moderate: float
    severe: float

    def at(self, altitude: float) -> "Group":
        """The same group, living at this many metres."""
        if not (rise := rise_at(altitude)):
            return self
        return Group(
            f"{self.name}, at {altitude:,.0f} m", *(round(one + rise, 1) for one in self[1:])
        )

    def severity(self, hemoglobin: float) -> Severity:
        if hemoglobin >= self.cutoff:
            return "none"
        if hemoglobin >= self.moderate:
            return "mild"
        return "moderate" if hemoglobin >= self.severe else "severe"


_CHILDREN_UNDER = (
    (2, Group("children of 6 to 23 months", 10.5, 9.5, 7)),
    (5, Group("children of 24 to 59 months", 11, 10, 7)),
    (12, Group("children of 5 to 11 years", 11.5, 11, 8)),
    (15, Group("children of 12 to 14 years", 12, 11, 8)),
)
_TRIMESTERS = {
    1.0: Group("the first trimester of pregnancy", 11, 10, 7),
    2.0: Group("the second trimester of pregnancy", 10.5, 9.5, 7),
    3.0: Group("the third trimester of pregnancy", 11, 10, 7),
}
_WOMEN = Group("women who are not pregnant", 12, 11, 8)
_MEN = Group("men", 13, 11, 8)
_BY_SEX: dict[float, tuple[Group, ...]] = {
    MALE: (_MEN,),
    CHOICES["sex"].levels["female"]: (_WOMEN,),
}


def groups_of(values: Mapping[str, float]) -> tuple[Group, ...]:
    """The patient's group, or both of an adult's if the sex is absent or NaN.

    A patient whose age is absent or NaN counts as an adult.
    """
    if pregnancy := _TRIMESTERS.get(values.get("pregnancy_trimester", 0)):
        return (pregnancy,)
    age = values.get("age", math.inf)
    for under, group in _CHILDREN_UNDER:
        if age < under:
            return (group,)
    return _BY_SEX.get(values.get("sex", math.nan), (_WOMEN, _MEN))


def status_of(cases: Sequence[Mapping[str, float]], altitude: float = 0) -> tuple[WhoStatus, str]:
    """The status that holds for all these values, with the cut-offs behind it in words."""
    graded = [
        (group, group.severity(values["hemoglobin"]))
        for values in cases
        for group in _groups_at(groups_of(values), altitude)
    ]
    status, words = _status(frozenset(graded))
    return status.copy(), words


@lru_cache(64)
def _groups_at(groups: tuple[Group, ...], altitude: float) -> list[Group]:
    return [group.at(altitude) for group in groups]


@lru_cache(256)
def _status(graded: frozenset[tuple[Group, Severity]]) -> tuple[WhoStatus, str]:
    groups = sorted({group for group, _ in graded}, key=lambda group: (group.cutoff, group.name))
    ranks = [_SEVERITIES.index(severity) for _, severity in graded]
    possible = _SEVERITIES[min(ranks) : max(ranks) + 1]
    is_anemic = possible[0] != "none"
    status: WhoStatus = {
        "anemic": is_anemic if is_anemic or len(possible) == 1 else None,
        "severity": possible[0] if len(possible) == 1 else None,
        "cutoff": groups[0 if is_anemic else -1].cutoff,
        "group": " or ".join(group.name for group in groups),
    }
    if len(possible) > 1:
        status["possible"] = list(possible)
    cutoffs = " and of ".join(f"{group.cutoff:g} g/dL for {group.name}" for group in groups)
    return status, f"the WHO cut-off of {cutoffs}"
