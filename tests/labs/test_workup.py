"""The work-up, on synthetic textbook patients and on its own tables."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hemacast.labs.catalogue import QUANTITIES, SECOND_LINE
from hemacast.labs.panel import read_panel
from hemacast.labs.rules.limits import GENERAL_LIMITS
from hemacast.labs.rules.site_limits import limits_with
from hemacast.labs.rules.workup.causes import CAUSES
from hemacast.labs.rules.workup.measures import egfr
from hemacast.labs.rules.workup.thresholds import GENERAL_THRESHOLDS, RISING, THRESHOLDS
from hemacast.models.inference.assess import assess
from hemacast.models.tasks.anemia_rules import find_anemia
from tests.labs.vignettes import VIGNETTES, count, man, woman

SIGNS = {"+": "supported", "?": "indeterminate", "-": "unlikely", ".": "untested"}
ASKED_AS = {
    "ferritin": "ferritin",
    "transferrin_saturation": "saturation",
    "b12": "vitamin b12",
    "folate": "serum folate",
    "crp": "crp",
    "creatinine": "creatinine",
    "reticulocytes": "reticulocytes",
    "hba2": "hplc",
    "bilirubin": "bilirubin",
    "ldh": "ldh",
    "haptoglobin": "haptoglobin",
}


def answer_to(app, panel):
    return app.client.post("/v1/predict/anemia-type", json=panel).raise_for_status().json()


def asks_for_nothing_held(panel, next_tests):
    asked = " ".join(next_tests).lower()
    return not [name for name, words in ASKED_AS.items() if name in panel and words in asked]


@pytest.mark.parametrize("name", VIGNETTES)
def test_vignette(shared_app, name):
    case = VIGNETTES[name]
    answer = answer_to(shared_app, case.panel)
    found = {one["cause"].split("_")[0]: one["status"] for one in answer["workup"]}
    expected = {word[:-1]: SIGNS[word[-1]] for word in case.statuses.split()}
    supported = {cause for cause in found if found[cause] == "supported"}
    assert {cause: found[cause] for cause in {*expected, *supported}} == expected
    assert answer["result"] == case.result
    asked = "; ".join(answer["next_tests"])
    assert re.search(case.asks.replace(";", ".*"), asked), asked
    assert not case.never or not re.search(case.never.replace(";", "|"), asked), asked
    assert asks_for_nothing_held(case.panel, answer["next_tests"])
    codes = {warning["code"] for warning in answer["warnings"]}
    assert codes & {"carrier_screening", "b12_before_folate"} <= set(case.warns.split()) <= codes


def test_evidence_takes_the_models_figures_away(shared_app):
    answer = answer_to(shared_app, woman(58) | count(10, 4.3, 73, ferritin=510, hba2=5.2))
    assert (answer["result"], answer["probability"]) == ("thalassemia", None)
    assert not any(answer[name] for name in ("probabilities", "differential", "factors"))
    iron, *_ = answer["workup"]
    assert iron == {
        "cause": "iron_deficiency",
        "status": "unlikely",
        "because": "Ferritin 510 ug/L is above 150.",
        "source": "BSG 2021, iron deficiency anemia",
    }
    assert iron["because"] in answer["summary"]


def test_a_test_that_says_nothing_of_the_likely_types_leaves_the_estimate(shared_app):
    panel = woman(30) | count(9, 4.1, 72, 18)
    alone, beside = (answer_to(shared_app, one) for one in (panel, panel | {"crp": "<5"}))
    assert beside["probabilities"] == alone["probabilities"]
    assert beside["warnings"] == alone["warnings"]


@pytest.mark.parametrize(
    ("panel", "headline", "asks"),
    [
        (woman(24) | count(8.4, 4.9, 60, 25), "thalassemia", "^Ferritin; .*HPLC.*; Alpha-globin"),
        (woman(31) | count(11.3, 5.4, 67), "thalassemia", "^Ferritin; .*HPLC.*; Alpha-globin"),
        (
            woman(59) | count(10.6, 3, 105, 16),
            "B12 deficiency and folate",
            "^Vitamin B12; .*folate",
        ),
        (woman(41) | count(7.8, 2.2, 104, 22), "reticulocytes", "Reticulocytes"),
        (man(70) | count(9.5, 4.2, 75, 18), "iron", "blood loss, if iron deficiency is confirmed"),
    ],
)
def test_a_count_alone_gets_its_first_tests(shared_app, panel, headline, asks):
    answer = answer_to(shared_app, panel)
    assert answer["result"] != "other"
    assert headline in answer["headline"]
    assert re.search(asks, "; ".join(answer["next_tests"]))


@pytest.mark.parametrize(
    "blood", [count(5.2, 2.15, 72), count(6.4, 2.9, 65), count(8.3, 3.3, 72), count(9.1, 3.7, 70)]
)
def test_a_low_red_count_is_not_called_a_trait(shared_app, blood):
    answer = answer_to(shared_app, woman(36) | blood | {"rdw": None})
    assert (answer["result"], answer["probability"]) == ("undetermined", None)
    assert "trait does not cause" in answer["summary"]
    assert re.search("Ferritin.*HPLC", "; ".join(answer["next_tests"]))


def test_a_site_sets_the_fewest_red_cells_of_a_trait(shared_app):
    panel = read_panel(woman(36) | count(9.1, 3.7, 70) | {"rdw": None})
    with shared_app.site.database.read() as connection:
        version = shared_app.site.models.active(connection, "anemia-type")
    for fewest, result in ((4, "undetermined"), (3.5, "thalassemia")):
        limits = limits_with({"workup.fewest_cells_in_trait": fewest}, 1)
        assert assess(version, [panel], False, limits)[0].result == result


def test_a_normal_count_has_no_work_up(shared_app):
    answer = answer_to(shared_app, man(40) | count(15, 5, 90))
    assert answer["workup"] == answer["next_tests"] == []


@pytest.mark.parametrize(
    ("creatinine", "age", "is_male", "expected"),
    [(0.9, 18, True, 127), (1, 50, True, 92), (0.5, 18, False, 139), (2, 70, False, 26)],
)
def test_egfr(creatinine, age, is_male, expected):
    assert round(egfr(creatinine, age, is_male)) == expected


def test_the_general_thresholds_pass_the_checks_of_a_sites_own():
    assert all(one.allowed[0] <= one.value <= one.allowed[1] for one in THRESHOLDS.values())
    for names in RISING:
        assert list(names) == sorted(names, key=GENERAL_THRESHOLDS.get)


def _result(name):
    low, high = QUANTITIES[name].cohort_median
    bound = st.sampled_from([None, None, None, None, None, "<", ">"])
    unit = st.just(QUANTITIES[name].unit)
    return st.fixed_dictionaries({"value": st.floats(low, high), "unit": unit, "comparator": bound})


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.sampled_from([man(1), man(70), woman(8), woman(30, 2), woman(60), {}]),
    st.sampled_from([count(8, 4, 66), count(14, 6, 68), count(9, 3, 90), count(9, 2.4, 115)]),
    st.lists(st.sampled_from(SECOND_LINE), min_size=1, max_size=6, unique=True).flatmap(
        lambda names: st.fixed_dictionaries({name: _result(name) for name in names})
    ),
)
def test_any_panel_gets_a_reason_for_each_cause_and_is_asked_for_nothing_twice(who, blood, tests):
    found = find_anemia(read_panel(who | blood | tests), GENERAL_LIMITS)
    assert [one["cause"] for one in found.workup] == [cause.name for cause in CAUSES]
    assert all(one["because"].endswith(".") and one["source"] for one in found.workup)
    assert asks_for_nothing_held(tests, found.next_tests)
