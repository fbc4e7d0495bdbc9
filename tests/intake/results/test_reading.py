"""The rules that every format shares, seen through /v1/panels/read and /fhir/$predict."""

import pytest

from tests.support.messages import (
    PATIENT,
    WHEN,
    bundle,
    concept,
    condition,
    issues,
    obr,
    observation,
    observations,
    obx,
    oru,
    predict_fhir,
    read,
    reasons,
    stored,
    values,
    warnings,
)

DAY_BEFORE, MONTH_BEFORE = "2025-03-09T08:00:00Z", "2025-02-10T08:00:00Z"


@pytest.fixture
def app(shared_app):
    return shared_app


def inputs(app, *resources):
    return values(read(app, bundle(*resources)))


def test_the_latest_collection_wins_in_any_order_and_zone(app):
    earlier = observation("hemoglobin", 12, when="2025-03-10T12:00:00+10:00")
    later = observation("hemoglobin", 9, when="2025-03-10T03:00:00Z")
    assert inputs(app, earlier, later) == inputs(app, later, earlier) == {"hemoglobin": 9}


def test_results_far_apart_are_not_combined(app):
    old, recent = observation("mcv", 90, when=MONTH_BEFORE), observation("wbc", 6, when=DAY_BEFORE)
    response = read(app, bundle(observation("hemoglobin", 9), old, recent))
    assert values(response) == {"hemoglobin": 9, "wbc": 6}
    assert reasons(response) == {("mcv", "too_far_apart")}
    assert warnings(response.json()) == ["results_combined", "results_too_far_apart"]


def test_a_later_test_that_the_task_does_not_use_leaves_its_panel_whole(app):
    count = observations(when=MONTH_BEFORE)
    assert predict_fhir(app, PATIENT, *count, observation("inr", 1.1)).status_code == 200
    assert issues(predict_fhir(app, PATIENT, *count, observation("inr", 7)))[0] == "critical_value"


@pytest.mark.parametrize("when", [WHEN, "2025-03-10"])
def test_results_that_differ_with_no_order_in_time_are_refused(app, when):
    response = predict_fhir(app, PATIENT, *observations(), observation("hemoglobin", 5, when=when))
    assert "conflicting_results" in issues(response)
    assert issues(response)[0] == "critical_value"


def test_one_value_in_two_units_or_versions_is_no_conflict(app):
    final, molar = observation("hemoglobin", 9.1), observation("59260-0", 5.7, "mmol/L")
    assert inputs(app, final, molar) == {"hemoglobin": 9.1}
    assert inputs(app, final, observation("hemoglobin", 8, status="corrected")) == {"hemoglobin": 8}
    first = final | {"id": "h", "meta": {"versionId": "1"}}
    assert inputs(app, first, first | {"meta": {"versionId": "2"}, "status": "cancelled"}) == {}


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (observation("platelets", 340, "mg/dL"), "unknown_unit"),
        (observation("platelets", 340, ""), "unit_needed"),
        (observation("platelets", 340_000), "impossible_value"),
        (observation("platelets", "100-400"), "not_a_number"),
        (observation("platelets", 340, status="draft"), "unknown_status"),
    ],
)
def test_an_unreadable_value_is_neither_imputed_nor_replaced_by_an_older_one(app, bad, cause):
    older = observation("platelets", 300, when=DAY_BEFORE)
    response = predict_fhir(app, PATIENT, *observations(platelets=None), older, bad)
    assert (response.status_code, issues(response)) == (422, [cause, "rule_finding"])


def test_an_unreadable_value_that_the_model_does_not_use_is_a_warning(app):
    risk = predict_fhir(app, PATIENT, *observations(), observation("albumin", 4, "mL")).json()
    assert "unreadable_results" in warnings(stored(app, risk["id"]))


@pytest.mark.parametrize("status", ["registered", "cancelled", "entered-in-error"])
def test_results_that_do_not_stand_are_dropped(app, status):
    older = observation("hemoglobin", 12, when=DAY_BEFORE)
    response = read(app, bundle(older, observation("hemoglobin", 5, status=status)))
    assert values(response) == {"hemoglobin": 12}
    assert warnings(response.json()) == ["results_without_value"]


@pytest.mark.parametrize(
    "look_alike",
    [
        observation("4548-4", 9, "%"),
        observation("30405-5", 370, "10*6/L"),
        observation("rdw", 44, "fL"),
        observation("pt", 100, "%"),
        observation("wbc", 5, specimen={"display": "Urine"}),
    ],
)
def test_look_alikes_are_never_used(app, look_alike):
    response = read(app, bundle(look_alike))
    assert (values(response), reasons(response)) == ({}, {(None, "look_alike")})


def test_a_percentage_needs_the_wbc_of_its_own_specimen(app):
    wbc, percent = observation("wbc", 8), observation("770-8", 50, "%")
    assert inputs(app, wbc, percent)["neutrophils"] == 4
    assert inputs(app, wbc, percent, observation("neutrophils", 4.2))["neutrophils"] == 4.2
    assert "neutrophils" not in inputs(app, wbc, percent | {"effectiveDateTime": DAY_BEFORE})
    tubes = [{"specimen": {"reference": f"Specimen/{name}"}} for name in "ab"]
    assert "neutrophils" not in inputs(app, wbc | tubes[0], percent | tubes[1])


def test_a_manual_differential_adds_the_bands(app):
    kinds = observation("769-0", 50, "%"), observation("764-1", 10, "%")
    response = read(app, bundle(observation("wbc", 8), *kinds))
    assert (values(response)["neutrophils"], reasons(response)) == (4.8, set())


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        ("NM", "0042.50", (42.5, None)),
        ("NM", "42,5", (42.5, None)),
        ("ST", ">1000", (1000, ">")),
        ("SN", "<^5", (5, "<")),
        ("SN", "=^23", (23, None)),
        ("SN", "<>^23", None),
        ("SN", "^1^-^5", None),
        ("SN", "^1^^5", None),
        ("NM", "1,200", None),
        ("NM", "12~13", None),
        ("ST", "12 or more", None),
        ("ST", "*****", None),
    ],
)
def test_hl7_numbers(app, kind, value, expected):
    marker = read(app, oru(obx("ca19_9", value, kind=kind))).json()["inputs"].get("ca19_9")
    assert (marker and (marker["value"], marker.get("comparator"))) == expected


def test_an_off_scale_flag_is_a_comparator(app):
    flagged = oru("OBX|1|NM|24108-3^^LN||1000|U/mL||>|||F")
    assert read(app, flagged).json()["inputs"]["ca19_9"]["comparator"] == ">"


@pytest.mark.parametrize("unit", ["10\\S\\9/L", "x10^9/L", "K/uL^thousand^L", "?^G/L"])
def test_hl7_units(app, unit):
    assert values(read(app, oru(obx("wbc", 6.5, unit))))["wbc"] == 6.5


def test_hl7_delimiters_and_character_sets(app):
    message = oru(obx("wbc", 6500, "/\N{MICRO SIGN}l"))
    other = message.translate(str.maketrans("|^", "!@")).replace("\r", "\r\n")
    assert values(read(app, f"\x0b{other}\x1c\r"))["wbc"] == 6.5
    latin = message.replace("2.5.1", "2.5.1||||||8859/1").encode("latin-1")
    response = app.client.post(
        "/v1/panels/read", content=latin, headers={"Content-Type": "text/plain"}
    )
    assert values(response)["wbc"] == 6.5


@pytest.mark.parametrize("start", ["", "\ufeff", "\x0b"])
def test_hl7_is_read_under_curls_default_type(app, start):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    message = start + oru(obx("hemoglobin", 9))
    response = app.client.post("/v1/panels/read", content=message, headers=headers)
    assert values(response) == {"hemoglobin": 9, "age": 34, "sex": "female"}


def test_hl7_orders_of_different_days(app):
    earlier = obr("F-2", "20250309083000"), obx("hemoglobin", 12)
    assert values(read(app, oru(obx("hemoglobin", 9), *earlier)))["hemoglobin"] == 9


@pytest.mark.parametrize(
    ("born", "age"), [("1990-03-10", 35), ("1990-03-11", 34), ("2024-06-01", 0.75), ("2020", None)]
)
def test_age_is_taken_at_collection(app, born, age):
    assert inputs(app, PATIENT | {"birthDate": born}, observation("mcv", 80)).get("age") == age


@pytest.mark.parametrize(
    "message",
    [
        bundle(PATIENT, PATIENT | {"id": "B-7"}),
        bundle(PATIENT, observation("mcv", 80, subject={"reference": "Patient/B-7"})),
        bundle(PATIENT, observation("mcv", 80, subject={"identifier": {"value": "B-7"}})),
        bundle(observation("wbc", 5), observation("mcv", 80, subject={"reference": "Patient/B-7"})),
        bundle(PATIENT, condition("77386006", subject={"reference": "Patient/B-7"})),
        oru(obx("mcv", 80), "PID|2||B-7||||19900601|F", obr("F-2"), obx("wbc", 5)),
    ],
)
def test_two_patients_are_refused(app, message):
    assert read(app, message).json()["code"] == "several_patients"


def test_members_inherit_from_their_report_through_any_nesting(app):
    member = observation("hemoglobin", 9, when=None, id="h")
    references = [{"reference": "#h"}, {"reference": "#group"}]
    group = observation(
        "58410-2", None, when=None, id="group", status="unknown", hasMember=references
    )
    report = {
        "resourceType": "DiagnosticReport",
        "status": "final",
        "effectiveDateTime": WHEN,
        "contained": [member, group],
        "result": references[1:],
    }
    assert read(app, report).json()["collected"] == "2025-03-10T08:30:00+00:00"
    assert values(read(app, report)) == {"hemoglobin": 9}
    assert values(read(app, report | {"status": "entered-in-error"})) == {}
    assert warnings(read(app, report | {"status": "preliminary"}).json()) == ["preliminary_results"]


def pregnancy_status(code, when):
    answer = concept(code, "http://snomed.info/sct")
    return observation("82810-3", None, when=when, valueCodeableConcept=answer)


@pytest.mark.parametrize(
    ("evidence", "trimester"),
    [
        ([observation("11778-8", "2025-10-01")], "1"),
        ([observation("11778-8", "2025-07-01"), condition("77386006")], "2"),
        ([observation("49051-6", 25, "wk", when=MONTH_BEFORE)], "3"),
        ([observation("11778-8", "2023-07-01", when="2023-01-01")], None),
        ([pregnancy_status("77386006", "2021-01-01")], None),
        (
            [
                observation("11778-8", "2025-07-01", when=MONTH_BEFORE),
                pregnancy_status("60001007", DAY_BEFORE),
            ],
            "0",
        ),
    ],
)
def test_the_trimester_at_collection(app, evidence, trimester):
    assert inputs(app, PATIENT, *observations(), *evidence).get("pregnancy_trimester") == trimester


def test_a_critical_value_too_old_to_use_is_still_told(app):
    old = observation("hemoglobin", 5, when=MONTH_BEFORE)
    response = predict_fhir(app, PATIENT, old, observation("mcv", 72))
    assert issues(response)[:2] == ["earlier_critical_value", "missing_input"]


def test_an_unreadable_due_date_is_not_taken_for_no_pregnancy(app):
    response = predict_fhir(app, PATIENT, *observations(), observation("11778-8", "01/07/25"))
    assert issues(response) == ["trimester_needed"]


def test_an_undated_pregnancy_does_not_get_the_cutoff_of_other_women(app):
    response = predict_fhir(app, PATIENT, *observations(), pregnancy_status("77386006", DAY_BEFORE))
    assert issues(response) == ["trimester_needed"]


def test_contradicting_indices_and_lab_comments_are_warnings(app):
    results = obx("hemoglobin", 9), "NTE|1||Lipemic \\T\\ clotted", obx("rbc", 3), obx("mch", 20)
    unrelated = obr("F-2"), obx("2345-7", 90, "mg/dL"), "NTE|1||Not fasting"
    shown = read(app, oru(*results, *unrelated)).json()
    assert warnings(shown) == ["inconsistent_values", "lab_comment"]
    assert shown["warnings"][1]["message"].endswith("hemoglobin: Lipemic & clotted")


def test_json_is_read_field_by_field(app):
    panel = {"hemoglobin": {"value": 85, "unit": "g/L"}, "albumin": 4.2, "hemglobin": 1}
    response = app.client.post("/v1/panels/read", json=panel)
    assert values(response) == {"hemoglobin": 8.5}
    assert reasons(response) == {("albumin", "unit_needed"), (None, "unknown_field")}
    assert values(app.client.post("/v1/panels/read", json={})) == {}


def test_a_map_gives_one_sender_its_codes_and_default_units(fresh_app):
    message = oru(obx("HCT", 0.48, ""), obx("mcv", 80))
    codes = {"HCT": {"input": "hematocrit", "unit": "L/L"}, "787-2": {"input": None, "unit": None}}
    code_map = {"sender": "LIS^CENTRAL", "codes": codes}
    assert fresh_app.clinician.put("/v1/code-maps", json=code_map).status_code == 403
    fresh_app.admin.put("/v1/code-maps", json=code_map).raise_for_status()
    assert fresh_app.admin.get("/v1/code-maps").json() == [code_map]
    assert values(read(fresh_app, message)) == {"hematocrit": 48, "sex": "female", "age": 34}
    assert "hematocrit" not in values(read(fresh_app, message.replace("CENTRAL", "NORTH")))
    wrong = code_map | {"codes": {"HCT": {"input": "hematocrit", "unit": "fL"}}}
    assert fresh_app.admin.put("/v1/code-maps", json=wrong).json()["code"] == "unknown_unit"


def test_a_request_that_names_no_task_is_told_so(app):
    reply = app.client.post("/fhir/$predict", json={"resourceType": "Bundle"})
    assert (reply.status_code, "parameter `task` is missing" in reply.text) == (404, True)
