"""The tests that follow a blood count: their units, codes and windows."""

import pytest

from hemacast.errors import InvalidInput
from hemacast.labs.panel import read_panel
from tests.intake.tables.sheets import ANEMIA, panels_of
from tests.support.messages import (
    PATIENT,
    bundle,
    observation,
    observations,
    obx,
    oru,
    read,
    reasons,
    values,
)


@pytest.mark.parametrize(
    ("name", "value", "unit", "expected"),
    [
        ("ferritin", 224.7, "pmol/L", 100),
        ("iron", 17.9, "\u00b5mol/l", 100),
        ("transferrin_saturation", 0.12, "1", 12),
        ("b12", 133, "pmol/L", 180),
        ("folate", 6.8, "nmol/L", 3),
        ("crp", 2.4, "mg/dL", 24),
        ("creatinine", 177, "umol/L", 2),
        ("reticulocytes", 45, "\u2030", 4.5),
        ("reticulocyte_count", 0.25, "10*6/uL", 250),
        ("bilirubin", 51.3, "umol/L", 3),
        ("ldh", 5, "ukat/L", 300),
        ("haptoglobin", 25, "mg/dL", 0.25),
    ],
)
def test_units_are_converted(name, value, unit, expected):
    panel = read_panel({name: {"value": value, "unit": unit}})
    assert panel.values == {name: pytest.approx(expected, rel=0.002)}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("creatinine", 88),
        ("bilirubin", 14),
        ("haptoglobin", 120),
        ("iron", 18),
        ("iron", 32),
        ("tibc", 60),
        ("transferrin_saturation", 0.2),
        ("ldh", 4),
    ],
)
def test_a_bare_number_that_is_likelier_in_another_unit_is_refused(name, value):
    with pytest.raises(InvalidInput) as refusal:
        read_panel({name: value})
    assert refusal.value.causes[0].code == "unit_needed"


def test_each_test_has_its_own_window(shared_app):
    results = [
        *observations({"hemoglobin": 9}),
        observation("hba2", 5.1, when="2009-01-01"),
        observation("ferritin", 8, when="2025-01-10"),
        observation("crp", 80, when="2025-01-10"),
        observation("b12", 150, when="2024-03-10"),
    ]
    assert values(read(shared_app, bundle(*results))).keys() == {"hemoglobin", "hba2", "ferritin"}


def test_bounds_and_counts_are_read_and_look_alikes_are_not(shared_app):
    message = oru(
        obx("ferritin", "<5", kind="ST"),
        obx("b12", ">^2000", kind="SN"),
        obx("reticulocytes", 240, "10*9/L"),
        obx("2283-0", 400, "ng/mL"),
        obx("14805-6", 420, "U/L"),
    )
    inputs = read(shared_app, message).json()["inputs"]
    assert {name: one.get("comparator") for name, one in inputs.items() if name != "age"} == {
        "ferritin": "<",
        "b12": ">",
        "reticulocyte_count": None,
        "sex": None,
    }


@pytest.mark.parametrize(
    ("drawn", "used"), [("2025-03-10T08:30:00Z", 7), ("2025-01-20T08:30:00Z", 280)]
)
def test_a_ferritin_after_treatment_does_not_replace_the_counts_own(shared_app, drawn, used):
    results = [
        observation("hemoglobin", 9),
        observation("ferritin", 7, when=drawn),
        observation("ferritin", 280, when="2025-04-25T10:00:00Z"),
    ]
    assert values(read(shared_app, bundle(*results)))["ferritin"] == used


@pytest.mark.parametrize(("drawn", "is_used"), [("1990-10-01", False), ("1992-10-01", True)])
def test_an_infants_hba2_does_not_count_for_life(shared_app, drawn, is_used):
    results = PATIENT, observation("hemoglobin", 9), observation("hba2", 1.9, when=drawn)
    reply = read(shared_app, bundle(*results))
    assert ("hba2" in values(reply)) == is_used != (("hba2", "too_far_apart") in reasons(reply))
    for about in ({"DOB": ["1990-06-01"] * 2}, {"age": [34] * 2}):
        long = {"patient": ["A"] * 2, "time": ["2025-03-10", drawn], "test": ["Hb", "HbA2"]}
        (panel,) = panels_of(long | {"value": [9, 1.9], "unit": ["g/dL", "%"]} | about, ANEMIA)
        assert ("hba2" in panel.values) == is_used
