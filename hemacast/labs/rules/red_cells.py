"""Red-cell size, and the indices that tell thalassemia trait from iron deficiency."""

import math
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from typing_extensions import TypedDict

from hemacast.labs.catalogue import MALE

CellSize = Literal["microcytic", "normocytic", "macrocytic"]


class RedCellIndex(TypedDict):
    name: str
    value: float
    cutoff: float
    suggests: str


class Index(NamedTuple):
    """A value below the cut-off suggests thalassemia trait."""

    name: str
    inputs: tuple[str, ...]
    formula: Callable[..., Any]
    cutoff: float


MENTZER = Index("Mentzer", ("mcv", "rbc"), lambda mcv, rbc: mcv / rbc, 13)
_INDICES = (
    MENTZER,
    Index(
        "England and Fraser",
        ("mcv", "rbc", "hemoglobin"),
        lambda mcv, rbc, hb: mcv - rbc - 5 * hb - 3.4,
        0,
    ),
    Index("Shine and Lal", ("mcv", "mch"), lambda mcv, mch: mcv**2 * mch / 100, 1530),
    Index("Srivastava", ("mch", "rbc"), lambda mch, rbc: mch / rbc, 3.8),
    Index(
        "Green and King",
        ("mcv", "rdw", "hemoglobin"),
        lambda mcv, rdw, hb: mcv**2 * rdw / (100 * hb),
        65,
    ),
    Index("RDW index", ("mcv", "rdw", "rbc"), lambda mcv, rdw, rbc: mcv * rdw / rbc, 220),
    Index("Ricerca", ("rdw", "rbc"), lambda rdw, rbc: rdw / rbc, 4.4),
    Index("Sirdah", ("mcv", "rbc", "hemoglobin"), lambda mcv, rbc, hb: mcv - rbc - 3 * hb, 27),
    Index("Ehsani", ("mcv", "rbc"), lambda mcv, rbc: mcv - 10 * rbc, 15),
)


_LARGEST_IN_CHILDREN_UNDER = ((2, 88), (6, 90), (12, 95))


def morphology(values: Mapping[str, float]) -> CellSize:
    """A child's red cells are smaller, from 70 fL plus the age; in pregnancy they grow by 5 fL."""
    mcv, age = values["mcv"], values.get("age", math.inf)
    if mcv < min(70 + age, 80):
        return "microcytic"
    largest = 105 if values.get("pregnancy_trimester") else 100
    for under, size in _LARGEST_IN_CHILDREN_UNDER:
        if age < under:
            largest = size
            break
    return "normocytic" if mcv <= largest else "macrocytic"


def suggest_polycythemia(values: Mapping[str, float], lacks_iron: bool) -> bool:
    """Whether small cells may hide a polycythemia that has used up its iron.

    The indices call that thalassemia trait, but a carrier's hemoglobin is at most mid-range, and
    the platelets are normal. A carrier with no iron stores is anemic, or nearly.
    """
    is_male = values.get("sex") == MALE
    hemoglobin = values.get("hemoglobin", 0)
    is_high = hemoglobin > (16 if is_male else 15)
    has_thrombocytosis = values.get("platelets", 0) > 450 and hemoglobin >= (13 if is_male else 12)
    is_high_without_iron = lacks_iron and hemoglobin >= (14 if is_male else 13)
    has_sign = is_high or has_thrombocytosis or is_high_without_iron
    return values.get("rbc", 0) > (6 if is_male else 5.5) and has_sign


def microcytic_indices(values: Mapping[str, float]) -> list[RedCellIndex]:
    """Every index that the panel has the values for."""
    indices: list[RedCellIndex] = []
    for name, inputs, formula, cutoff in _INDICES:
        given = list(map(values.get, inputs))
        if None not in given:
            value = formula(*given)
            suggests = "thalassemia" if value < cutoff else "iron_deficiency"
            indices.append(
                {"name": name, "value": round(value, 2), "cutoff": cutoff, "suggests": suggests}
            )
    return indices


def suggest_thalassemia(indices: list[RedCellIndex]) -> bool:
    """Whether the Mentzer index, or most of the indices, point to the trait."""
    pointing = [index["name"] for index in indices if index["suggests"] == "thalassemia"]
    return MENTZER.name in pointing or 2 * len(pointing) > len(indices)
