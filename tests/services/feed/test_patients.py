"""Who is who: identifiers, updates, merges, review and retention."""

import json
from datetime import timedelta

import pytest

from hemacast.clock import now
from hemacast.services.retention import remove_older
from tests.app.console.visitor import Visitor
from tests.support.feed import chart, found, measured, merge, message, pid, results, send, standing
from tests.support.messages import CBC, PATIENT, hook_call, observations, warnings
from tests.support.panels import ANEMIA, predict


def open_chart(app, patient=PATIENT, **changed):
    call = hook_call(observations(**changed), patient=patient)
    return app.client.post("/cds-services/anemia-type", content=json.dumps(call)).json()["cards"][
        0
    ]["uuid"]


@pytest.mark.parametrize(
    "listed",
    [
        "987-65-4320^^^USSSA^SS~77^^^EAST^MR",
        '""~555^^^EAST^AN~77^^^EAST&1.2.3&ISO^MR',
        "987654320^^^&2.16.840.1.113883.4.1&ISO~77^^^EAST",
        "987-65-4320~77^^^EAST",
    ],
)
def test_the_record_number_is_chosen_and_a_social_security_number_is_not_kept(fresh_app, listed):
    send(fresh_app, results(who=f"PID|1||{listed}||Marker^Name||19900601|F"))
    patient = chart(fresh_app.clinician, "77", authority="EAST")
    assert [one["value"] for one in patient["identifiers"]] == ["77"]
    assert "4320" not in str(patient["identifiers"])
    assert "Marker" not in str(patient)


def test_one_number_from_two_authorities_is_two_patients(fresh_app):
    bare = "PID|1||77||||19900601|F"
    send(fresh_app, results(who=bare), results(who=bare, sender="LIS|WEST"))
    send(
        fresh_app,
        results(who=pid("77", "GEN&1.2&ISO"), day=11),
        results(who=pid("77", "WEST"), day=11),
    )
    assert len(found(fresh_app.clinician, "77")) == 2
    assert len(standing(fresh_app.clinician, "77", authority="WEST")) == 2


@pytest.mark.parametrize("is_declared_first", [True, False])
def test_an_hl7_authority_and_a_fhir_system_can_be_one(either_app, is_declared_first):
    app, same = either_app, {"same": [["GEN", "urn:oid:2.999.7"]]}
    if is_declared_first:
        app.admin.put("/v1/authorities", json=same).raise_for_status()
    send(app, results(), results(who=pid(authority="OTHER", sex="M")))
    open_chart(app, PATIENT | {"identifier": [{"system": "urn:oid:2.999.7", "value": "P-1"}]})
    assert app.admin.put("/v1/authorities", json=same).json() == {
        "joined": int(not is_declared_first)
    }
    assert app.admin.get("/v1/authorities").json() == same
    erased = app.admin.post("/v1/erasures", json={"patient_id": "P-1", "authority": "GEN"}).json()
    assert erased["predictions"] == 2
    assert (found(app.admin, "A-1042"), len(standing(app.admin))) == ([], 1)


def test_opening_a_chart_again_makes_a_prediction_only_if_something_changed(fresh_app):
    ids = {open_chart(fresh_app) for _ in range(5)}
    assert len(ids) == 1
    assert open_chart(fresh_app, hemoglobin=9.0) not in ids


def test_another_birth_date_is_held_until_an_update_or_an_admin_settles_it(fresh_app):
    app, rest = fresh_app, {"hemoglobin": 9.5, "mcv": 70}
    send(app, results(), *(results(rest, pid(born=f"19{y}0601"), day=11) for y in (91, 50, 60)))
    first, *held = found(app.admin)
    assert app.admin.get("/v1/held-patients").json()["patients"] == held
    assert [one["conflicts_with"] for one in held] == [first["id"]] * 3
    (answer,) = app.admin.get(f"/v1/patients/{held[0]['id']}").json()["assessments"]
    assert measured(answer) == rest
    assert "identity_conflict" in warnings(answer)

    send(app, message(pid(born="19910601"), kind="ADT^A08"))
    app.admin.post(
        f"/v1/patients/{held[1]['id']}/merge", json={"into": first["id"]}
    ).raise_for_status()
    app.admin.post(f"/v1/patients/{held[2]['id']}/keep-apart").raise_for_status()
    assert app.admin.get("/v1/held-patients").json()["patients"] == []
    assert [one["birth_date"] for one in found(app.admin)] == ["1991-06-01", "1960-06-01"]
    answers = app.admin.get(f"/v1/patients/{first['id']}").json()["assessments"]
    ages = [one["inputs"]["age"]["value"] for one in answers if not one["superseded_by"]]
    assert ages == [33, 33]


def test_a_delayed_update_undoes_no_later_one_and_a_death_is_kept(fresh_app):
    earlier = message(pid(sex="M"), kind="ADT^A08")
    send(fresh_app, results(), message(pid(more="|" * 22 + "Y"), kind="ADT^A08"), earlier)
    (patient,) = found(fresh_app.clinician)
    assert (patient["sex"], patient["deceased"]) == ("female", True)


def test_a_merge_joins_results_and_can_be_undone_for_good(either_app):
    app, merging = either_app, merge(pid(), "TEMP")
    send(app, results(), results({"ferritin": 5}, pid("TEMP", born="19000101"), "F-2"), merging)
    assert found(app.admin) == found(app.admin, "TEMP")
    (answer,) = standing(app.admin)
    assert measured(answer) == CBC | {"ferritin": 5}
    retired = next(one for one in chart(app.admin)["identifiers"] if one["retired"])
    app.admin.post(f"/v1/patients/{retired['record']}/unmerge").raise_for_status()
    send(app, merging)
    assert measured(standing(app.admin)[0]) == CBC
    assert [one["input"] for one in chart(app.admin, "TEMP")["results"]] == ["ferritin"]


def test_an_outcome_is_the_patients_but_one_client_never_sees_anothers(fresh_app):
    app, other = fresh_app, fresh_app.caller("other", "client")
    first, second = (
        f"/v1/predictions/{predict(http, 'P-1').json()['id']}" for http in (app.client, other)
    )
    assert first != second
    app.client.post(f"{first}/outcome", json={"anemia_type": "none"}).raise_for_status()
    assert other.get(second).json()["observed"] is None
    assert app.clinician.get(second).json()["observed"] == {"anemia_type": "none"}
    other.post(f"{second}/outcome", json={"anemia_type": "iron_deficiency"}).raise_for_status()
    (outcome,) = chart(app.clinician)["outcomes"]
    assert (outcome["task"], outcome["created_by"]) == (ANEMIA.name, "other")
    assert app.clinician.delete(f"{first}/outcome").status_code == 204
    assert chart(app.clinician)["outcomes"] == []


def test_retention_removes_old_records_and_the_patients_who_have_no_others(either_app):
    app = either_app
    send(app, results(), results(who=pid("P-2")))
    assert remove_older(app.site, now() - timedelta(days=1)).total() == 0
    cutoff = now() + timedelta(milliseconds=1)
    assert len(standing(app.admin)) == 1
    send(app, results(day=28))
    removed = remove_older(app.site, cutoff)
    assert (removed["predictions"], removed["order_reports"], removed["patients"]) == (2, 2, 1)
    assert (len(chart(app.admin)["assessments"]), found(app.admin, "P-2")) == (1, [])


def test_a_resend_from_before_an_update_is_not_held(fresh_app):
    first = results()
    send(fresh_app, first, message(pid(born="19800601"), kind="ADT^A08"), first)
    (answer,) = standing(fresh_app.admin)
    assert answer["inputs"]["age"]["value"] == 44


CRITICAL = {"platelets": 6}


def death(when="", has_died="Y", number="P-1"):
    return pid(number, more=f"{'|' * 21}{when}|{has_died}")


def on_worklist(app, number="P-1"):
    page = Visitor(app, "clinician").get("/").text
    return [one["id"] in page for one in standing(app.admin, number)]


def test_findings_return_to_the_worklist_when_a_death_is_retracted(either_app):
    app = either_app
    send(app, results(CRITICAL), message(death(), kind="ADT^A08"), results(CRITICAL, day=20))
    assert on_worklist(app) == [False, False]
    send(app, message(death(has_died="N"), kind="ADT^A08"))
    assert on_worklist(app) == [True, True]


def test_a_death_does_not_stay_with_a_patient_who_was_merged_in_error(fresh_app):
    app = fresh_app
    send(app, results(CRITICAL), merge(pid("OTHER"), "P-1"))
    send(app, message(death(number="OTHER"), kind="ADT^A08"))
    assert on_worklist(app) == [False]
    retired = next(one for one in chart(app.admin)["identifiers"] if one["retired"])
    app.admin.post(f"/v1/patients/{retired['record']}/unmerge").raise_for_status()
    assert on_worklist(app) == [True]
    assert not chart(app.admin)["deceased"]


def test_blood_that_was_taken_after_a_reported_death_is_on_the_worklist(fresh_app):
    send(fresh_app, message(death(), kind="ADT^A08", written="20250301120000"))
    send(fresh_app, results(CRITICAL, death()), results({"albumin": 30}, death(), "F-2"))
    assert on_worklist(fresh_app) == [True]


@pytest.mark.parametrize(
    ("when", "flag", "has_died"),
    [
        ("00000000", "", False),
        ("99991231", "", False),
        ("20250311", "N", False),
        ("20250311", "", True),
    ],
)
def test_a_filler_in_the_date_of_death_is_no_death(fresh_app, when, flag, has_died):
    send(fresh_app, results(CRITICAL, death(when, flag)))
    assert chart(fresh_app.admin)["deceased"] == has_died


def test_erasure_reaches_an_identifier_in_the_control_id_of_a_refused_message(either_app):
    app = either_app
    send(app, results())
    for control in ("P-1.0830", "Q-2.0830"):
        assert send(app, results(who="PID|1", control=control)) == "AE"
    app.admin.post("/v1/erasures", json={"patient_id": "P-1"}).raise_for_status()
    listed = app.admin.get("/v1/feed/held").json()["messages"]
    assert [one["control_id"] for one in listed] == ["Q-2.0830", ""]


def test_what_fits_two_patients_with_one_identifier_is_filed_under_neither(fresh_app):
    app, rest = fresh_app, {"hemoglobin": 6.5, "mcv": 70}
    send(app, results(), results(who=pid(born="19500601"), order="F-2"))
    older, newer = found(app.admin)
    app.admin.post(f"/v1/patients/{newer['id']}/keep-apart").raise_for_status()
    send(app, *(results(rest, pid(born=""), f"F-{day}", day) for day in (11, 12)))
    send(app, message(pid(born="", more="|" * 22 + "Y"), kind="ADT^A08"))
    send(app, results(who=pid(sex=""), order="F-13", day=13))

    def counts(patient):
        answers = app.admin.get(f"/v1/patients/{patient['id']}").json()["assessments"]
        return [measured(one)["hemoglobin"] for one in answers if not one["superseded_by"]]

    (held,) = app.admin.get("/v1/held-patients").json()["patients"]
    assert [counts(one) for one in (older, newer, held)] == [[9.1, 9.1], [9.1], [6.5, 6.5]]
    assert [bool(one["deceased"]) for one in found(app.admin)] == [False, False, True]


def test_a_merge_takes_the_patient_who_fits_of_two_with_one_identifier(fresh_app):
    app = fresh_app
    send(app, results(), results(who=pid(born="19500601"), order="F-2"))
    send(app, merge(pid("P-2", born="19700601"), "P-1"), merge(pid("P-3", born="19500601"), "P-1"))
    assert [len(standing(app.admin, number)) for number in ("P-2", "P-3")] == [0, 1]
    assert standing(app.admin, "P-3")[0]["inputs"]["age"]["value"] == 74
