import pytest
from hypothesis import given
from hypothesis import strategies as st

from hemacast.errors import InvalidInput
from hemacast.labs.catalogue import ANALYTES, QUANTITIES
from hemacast.labs.panel import read_panel


@pytest.mark.parametrize(
    ("name", "value", "unit", "expected"),
    [
        ("hemoglobin", 140, "g/L", 14),
        ("hemoglobin", 8.0, "mmol/l", 12.8912),
        ("wbc", 10200, "cells/uL", 10.2),
        ("wbc", 7.1, "G/L", 7.1),
        ("wbc", 7.1, "K/uL", 7.1),
        ("wbc", 7.1, "x10(3)/uL", 7.1),
        ("wbc", 7.1, "\u00d710\u2079/L", 7.1),
        ("wbc", 7.1, "giga.l-1", 7.1),
        ("wbc", 7.1, "1E03/mm3", 7.1),
        ("wbc", 7100, "10*6/L", 7.1),
        ("rbc", 4.5, "m/uL", 4.5),
        ("hematocrit", 0.41, "L/L", 41),
        ("albumin", 4.2, "gm/dl", 42),
        ("fibrinogen", 350, "mg/dL", 3.5),
        ("tumor_length", 45, "mm", 4.5),
        ("inr", 1.1, "{}", 1.1),
    ],
)
def test_units_are_converted(name, value, unit, expected):
    assert read_panel({name: {"value": value, "unit": unit}}).values == {name: expected}


def test_every_listed_unit_is_known():
    for quantity in QUANTITIES.values():
        assert quantity.factor(quantity.unit) == 1
        assert all(quantity.factor(unit) for unit in quantity.units)


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"hemoglobin": 140}, "unit_needed"),
        ({"albumin": 4.2}, "unit_needed"),
        ({"hematocrit": 0.42}, "unit_needed"),
        ({"platelets": 250000}, "unit_needed"),
        ({"mchc": 20.6}, "unit_needed"),
        ({"hemoglobin": -1}, "impossible_value"),
        ({"hemoglobin": {"value": 14, "unit": "kg"}}, "unknown_unit"),
        ({"hemoglobin": {"value": 14, "unit": ""}}, "unknown_unit"),
        ({"hemoglobin": {"value": 13.4, "unit": "g/l-1"}}, "unknown_unit"),
        ({"hemoglobin": float("nan")}, "not_a_number"),
        ({"hemoglobin": 10**400}, "not_a_number"),
        ({"hemoglobin": True}, "not_a_number"),
        ({"hemoglobin": {"value": 14, "units": "g/dL"}}, "malformed_value"),
        ({"sex": 1}, "unknown_level"),
        ({"pregnancy_trimester": True}, "unknown_level"),
        ({"wbc": 7, "neutrophils": 60}, "contradiction"),
        ({"sex": "male", "pregnancy_trimester": 2}, "contradiction"),
        ({"neutrophils": {"value": 60, "unit": "%"}}, "wbc_needed"),
    ],
)
def test_a_refusal_names_its_field(fields, code):
    with pytest.raises(InvalidInput) as refusal:
        read_panel(fields)
    assert refusal.value.code == code
    assert refusal.value.causes[0].field == list(fields)[-1]


def test_extreme_values_that_real_patients_have_are_accepted():
    fields = {"wbc": 250, "ca19_9": 31000, "platelets": 2, "hemoglobin": 2.5}
    assert read_panel(fields).values == fields


def test_absent_values_are_derived_and_measured_ones_are_kept():
    blood = {"hemoglobin": 12, "rbc": 4, "mcv": 90, "mch": 29, "total_protein": 70, "albumin": 40}
    panel = read_panel(blood | {"wbc": 8, "neutrophils": {"value": 50, "unit": "%"}})
    derived = {name: panel.values[name] for name in panel.derived}
    assert derived == pytest.approx(
        {"neutrophils": 4, "globulin": 30, "hematocrit": 36, "mchc": 100 / 3}
    )
    assert (panel.values["mch"], panel.warnings) == (29, [])


def test_indices_that_contradict_each_other_raise_a_warning():
    panel = read_panel({"hemoglobin": 12, "rbc": 4, "mch": 20})
    assert [warning["code"] for warning in panel.warnings] == ["inconsistent_values"]


def test_an_unknown_field_is_repeated_only_when_it_is_a_near_miss():
    with pytest.raises(InvalidInput) as refusal:
        read_panel({"hemoglobn": 12, "MARKER TEXT": 1})
    assert "hemoglobn is unknown. Did you mean hemoglobin?" in str(refusal.value)
    assert "MARKER" not in str(refusal.value.causes)


@pytest.mark.parametrize(
    ("sent", "meant"),
    [("Hb", "hemoglobin"), ("stage", "tnm_stage"), ("white_cells", "wbc"), ("MRN", "patient_id")],
)
def test_a_field_under_another_usual_name_is_refused_with_its_own(sent, meant):
    with pytest.raises(InvalidInput, match=f"{sent} is unknown. Did you mean {meant}"):
        read_panel({sent: 12})


_SCALARS = st.none() | st.booleans() | st.floats() | st.floats(0, 50) | st.integers() | st.text()
_VALUES = _SCALARS | st.dictionaries(st.sampled_from(["value", "unit", "comparator"]), _SCALARS)


@given(st.dictionaries(st.sampled_from(list(ANALYTES)), _VALUES, max_size=4))
def test_a_panel_is_refused_or_holds_only_possible_values(fields):
    try:
        panel = read_panel(fields)
    except InvalidInput:
        return
    for name in panel.values.keys() & QUANTITIES.keys():
        low, high = QUANTITIES[name].possible
        assert low <= panel.values[name] <= high
