"""The facts about a patient that the work-up's tables speak of."""

import math
from collections.abc import Mapping
from itertools import compress
from typing import NamedTuple

from hemacast.labs.catalogue import MALE, SECOND_LINE
from hemacast.labs.rules.workup.measures import SATURATION

_ADULT_AGE = 15  # as in WHO's hemoglobin cut-offs
_ADULT_MCH_AGE = 12  # a younger child's MCH is often under 27 pg
_SAME_TEST = {"active_b12": "b12", "reticulocyte_count": "reticulocytes"}
_HAS = {name: f"has {_SAME_TEST.get(name, name)}" for name in SECOND_LINE}
# These call a test off, so they must hold wherever a value such as `<0.3` may lie.
REASSURING = frozenset({"normal haptoglobin"})


class Count(NamedTuple):
    """What the blood count alone showed."""

    is_anemic: bool
    size: str | None
    suggests_trait: bool
    suggests_polycythemia: bool
    has_low_platelets: bool
    has_abnormal_white_cells: bool


def _has_low_mch(values: Mapping[str, float], count: Count, limits: Mapping[str, float]) -> bool:
    return values["mch"] < limits["carrier_mch"] if "mch" in values else count.size == "microcytic"


def may_be_carrier(values: Mapping[str, float], count: Count, limits: Mapping[str, float]) -> bool:
    is_pregnant = bool(values.get("pregnancy_trimester"))
    return count.suggests_trait or (is_pregnant and _has_low_mch(values, count, limits))


def facts_of(values: Mapping[str, float], count: Count, limits: Mapping[str, float]) -> set[str]:
    """A patient whose age is absent counts as an adult."""
    age, mch = values.get("age", math.nan), values.get("mch", math.nan)
    is_adult, is_pregnant = not age < _ADULT_AGE, bool(values.get("pregnancy_trimester"))
    is_male, is_older = values.get("sex") == MALE, age >= limits["menopause"] and not is_pregnant
    is_microcytic = count.size == "microcytic"
    has_low_mch = _has_low_mch(values, count, limits)
    haptoglobin = values.get("haptoglobin", math.nan)
    has_iron_studies = "iron" in values and "tibc" in values
    truths = {
        "anemic": count.is_anemic,
        "microcytic": is_microcytic,
        "macrocytic": count.size == "macrocytic",
        "small cells": is_microcytic or (has_low_mch and not age < _ADULT_MCH_AGE),
        "very small cells": mch < limits["alpha_zero_mch"],
        "low mch": has_low_mch,
        "trait indices": count.suggests_trait,
        "carrier": may_be_carrier(values, count, limits),
        "polycythemia": count.suggests_polycythemia,
        "too low for a trait": values["hemoglobin"] < limits["lowest_in_trait"],
        "low haptoglobin": haptoglobin < limits["low_haptoglobin"],
        "normal haptoglobin": haptoglobin >= limits["low_haptoglobin"],
        "raised ldh": values.get("ldh", math.nan) > limits["raised_ldh"],
        "low platelets": count.has_low_platelets,
        "other counts abnormal": count.has_low_platelets or count.has_abnormal_white_cells,
        "iron studies disagree": has_iron_studies and SATURATION not in values,
        f"has {SATURATION}": has_iron_studies,
        "has active b12": "active_b12" in values,
        "has egfr": "egfr" in values,
        "infant": age < 1,
        "under 5": age < 5,
        "adult": is_adult,
        "pregnant": is_pregnant,
        "man or older woman": is_adult and (is_male or is_older),
        "younger woman": is_pregnant
        or ("sex" in values and not is_male and age < limits["menopause"]),
        "of fertile age": is_adult and (is_male or not is_older),
    }
    return {*compress(truths, truths.values()), *filter(None, map(_HAS.get, values))}
