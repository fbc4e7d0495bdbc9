"""From the feed's results to standing assessments."""

import pytest

from hemacast.models.tasks import task_named
from hemacast.services.feed import receiving
from hemacast.store import tables
from tests.app.console.visitor import Visitor
from tests.support.feed import (
    cancellation,
    chart,
    fields,
    found,
    local,
    measured,
    message,
    pid,
    results,
    send,
    standing,
)
from tests.support.messages import CBC, CODES, ER7, Hl7Reply, obr, obx, obxs, warnings
from tests.support.synthetic import SURVIVAL, add_version

BLOOD = {
    n: v for n, v in task_named(SURVIVAL).example.items() if n in CODES and n[:3] not in "agesextnm"
}
MAN = pid(born="19600101", sex="M")


def said(answer, code):
    return " ".join(one["message"] for one in answer["warnings"] if one["code"] == code)


def test_an_order_in_pieces_gives_one_assessment(either_app):
    app, rest = either_app, {"rbc": 4.3, "mcv": 70}
    assert send(app, results({"hemoglobin": 9.6}), results(rest)) == "AA"
    (answer,) = chart(app.clinician)["assessments"]
    assert measured(answer) == {"hemoglobin": 9.6, **rest}
    kept = {one["input"]: one["value"] for one in chart(app.clinician)["results"]}
    assert kept == measured(answer)
    assert app.client.get(f"/v1/predictions/{answer['id']}").status_code == 404


def test_a_result_that_no_task_needs_is_accepted_and_leaves_nothing(fresh_app):
    sodium = message(pid(), obr(), obx("2951-2", 139, "mmol/L"), "NTE|1||Slightly lipemic")
    assert send(fresh_app, sodium) == "AA"
    assert found(fresh_app.clinician) == []
    assert fresh_app.admin.get("/v1/feed/held").json()["total"] == 0


def test_a_resend_is_known_by_its_content_and_a_control_id_may_be_reused(fresh_app):
    app, other = fresh_app, pid("P-2")
    send(
        app, results(control="1"), results(control="1"), results(), results(who=other, control="1")
    )
    assert [len(chart(app.clinician, n)["assessments"]) for n in ("P-1", "P-2")] == [1, 1]
    assert send(app, cancellation(control="1")) == "AA"
    assert chart(app.clinician)["assessments"][0]["superseded_by"] == "withdrawn"
    assert chart(app.clinician)["results"] == []
    assert len(standing(app.clinician, "P-2")) == 1


def test_a_correction_supersedes_and_takes_the_outcome_and_a_late_original_undoes_nothing(
    either_app,
):
    app = either_app
    send(app, results())
    (first,) = standing(app.clinician)
    app.clinician.post(f"/v1/predictions/{first['id']}/outcome", json={"anemia_type": "none"})
    send(app, results({"hemoglobin": 8.7}, status="C"), results())
    second, replaced = chart(app.clinician)["assessments"]
    assert (measured(second), replaced["superseded_by"]) == (
        CBC | {"hemoglobin": 8.7},
        second["id"],
    )
    assert chart(app.clinician)["outcomes"][0]["prediction_id"] == second["id"]


def test_each_count_has_its_own_assessment_which_reports_a_fall(fresh_app):
    app = fresh_app
    send(app, results(day=13), results(CBC | {"hemoglobin": 9.0}, day=14))
    assert not any("hemoglobin_fall" in warnings(one) for one in standing(app.clinician))
    send(app, results({"hemoglobin": 12.4, "mcv": 80}, day=10))
    falls = [said(one, "hemoglobin_fall") for one in standing(app.clinician)]
    assert len(falls) == 3
    assert list(filter(None, falls)) == [
        "Hemoglobin has fallen by 3.3 g/dL since the last count, 3 days earlier: "
        "from 12.4 to 9.1 g/dL."
    ]


def test_a_later_test_joins_the_count_before_it_and_others_change_nothing(fresh_app):
    app = fresh_app
    send(
        app,
        results(),
        results({"albumin": 40}, order="A"),
        results({"platelets": 300}, order="B", day=12),
    )
    assert len(chart(app.clinician)["assessments"]) == 1
    send(app, results({"ferritin": 6}, order="C", day=25))
    (answer,) = standing(app.clinician)
    assert measured(answer) == CBC | {"ferritin": 6}


@pytest.mark.parametrize("values", [{"platelets": 9}, {"inr": 9}])
def test_a_critical_value_is_reported_though_nothing_can_be_assessed(fresh_app, values):
    send(fresh_app, results(values))
    (answer,) = standing(fresh_app.clinician)
    assert (answer["result"], answer["probability"]) == ("undetermined", None)
    assert warnings(answer)[0] == "critical_value"


def test_an_analysers_flags_qualify_the_answer_and_its_unknown_age_is_no_age(fresh_app):
    marked = obx("platelets", 60).replace("|||||F", "||L~A|||F")
    flags = ["OBX|1|IS|X1^PLT Clumps?^L||T||||||F", "OBX|1|IS|X2^Blasts?^L||F||||||F"]
    sent = message(pid(), obr(), obx("age", -1, "Year"), *obxs(platelets=None), marked, *flags)
    send(fresh_app, sent)
    direct = fresh_app.clinician.get(f"/v1/predictions/{Hl7Reply(fresh_app, sent).id}").json()
    for answer in (standing(fresh_app.clinician)[-1], direct):
        assert answer["inputs"]["age"]["value"] == 34
        flagged = said(answer, "analyser_flag")
        assert "falsely low" in flagged
        assert "unreliable: platelets" in flagged
        assert "Blasts" not in answer["summary"]


@pytest.mark.parametrize(
    ("kind", "segments"),
    [
        ("ORU^R30", ["ORC|NW||F-9", obr(""), *obxs()]),
        (
            "OUL^R22",
            [
                "SPM|1|S1||BLD",
                obr(""),
                "ORC|SC||F-9",
                *obxs(),
                "SPM|2|S2||UR",
                obr("U"),
                obx("wbc", 1),
            ],
        ),
    ],
)
def test_other_kinds_of_result_message(fresh_app, kind, segments):
    send(
        fresh_app,
        message(pid(), *segments, kind=kind),
        results({"mcv": 71}, order="F-9", status="C"),
    )
    (answer,) = standing(fresh_app.clinician)
    assert measured(answer) == CBC | {"mcv": 71}


@pytest.mark.parametrize("step", [1, -1])
def test_a_correction_under_another_patient_withdraws_the_first_ones(fresh_app, step):
    send(fresh_app, *[results(), results(who=pid("P-2"), status="C")][::step])
    assert [len(standing(fresh_app.clinician, n)) for n in ("P-1", "P-2")] == [0, 1]


@pytest.mark.parametrize("step", [1, -1])
def test_a_correction_under_another_patient_moves_only_its_own_tests(fresh_app, step):
    app, other, kept = fresh_app, pid("P-2"), CBC | {"platelets": 8}
    moved = results({"ferritin": 7}, other, status="C")
    send(app, *[results(kept | {"ferritin": 7}, written="20250311"), moved][::step])
    (answer,) = standing(app.clinician)
    assert measured(answer) == kept
    assert {"critical_value", "identity_conflict"} <= set(warnings(answer))
    send(app, results(kept, other, status="C"))
    assert [len(standing(app.clinician, n)) for n in ("P-1", "P-2")] == [0, 1]


def test_three_departments_give_one_assessment_from_the_blood_before_treatment(app):
    names = list(BLOOD)
    parts = [{name: BLOOD[name] for name in names[n::3]} for n in range(3)]
    send(app, *(results(part, MAN, f"O{n}", hour=8 + 3 * n) for n, part in enumerate(parts)))
    send(app, results(BLOOD | {"albumin": 25}, MAN, "after", day=20))

    def survival():
        return [one for one in standing(app.clinician) if one["task"] == SURVIVAL]

    assert survival() == []
    route = f"/v1/patients/{chart(app.clinician)['id']}/enrolments/{SURVIVAL}"
    given = {"treatment_began": "2025-03-20", "tnm_stage": "II"}
    assert app.clinician.put(route, json=given | {"albumin": 3}).json()["code"] == "unknown_field"
    app.clinician.put(route, json=given).raise_for_status()
    (answer,) = survival()
    assert measured(answer) == BLOOD | {"tnm_stage": "II"}
    send(app, results(BLOOD, MAN, "later", day=22))
    assert survival() == [answer]
    app.clinician.delete(route).raise_for_status()
    assert survival() == []


def test_a_diagnosis_makes_its_task_apply_with_a_warning(app):
    staged = message(MAN, obr(), *obxs(BLOOD), obx("tnm_stage", "II", "", kind="ST"))
    send(app, staged, message(MAN, "DG1|1||C15.4^^I10||20250301|W", kind="ADT^A08"))
    assert SURVIVAL not in {one["task"] for one in standing(app.clinician)}
    send(app, message(MAN, "DG1|1||C15.4^^I10||20250301|F", kind="ADT^A08"))
    (answer,) = [one for one in standing(app.clinician) if one["task"] == SURVIVAL]
    assert "treatment_start_unknown" in warnings(answer)


def test_unread_codes_are_listed_and_replayed_once_mapped(either_app):
    app = either_app
    sent = message(
        pid(), obr(), local("HB", 91, ""), local("K", 4, "mmol/L"), *obxs(hemoglobin=None)
    )
    assert send(app, sent, sent) == "AA"
    (held,) = app.admin.get("/v1/feed/held").json()["messages"]
    assert [(one["code"], one["reason"]) for one in held["causes"]] == [
        ("HB", "unmapped_code"),
        ("K", "unmapped_code"),
    ]

    def replay(**codes):
        app.admin.put(
            "/v1/code-maps", json={"sender": held["sender"], "codes": codes}
        ).raise_for_status()
        return app.admin.post("/v1/feed/replay").json()

    assert replay(HB={"input": "hemoglobin"}, K={"input": None}) == {"read": 0, "still_held": 1}
    assert "not_assessed" in warnings(standing(app.clinician)[0])
    assert replay(HB={"input": "hemoglobin", "unit": "g/L"}) == {"read": 1, "still_held": 0}
    (answer,) = standing(app.clinician)
    assert measured(answer) == pytest.approx(CBC)


@pytest.mark.parametrize("beside", [{}, CBC | {"platelets": None}], ids=["alone", "in a count"])
@pytest.mark.parametrize("meaning", ["platelets", None])
def test_a_critical_value_under_an_unmapped_code_reaches_the_clinician(fresh_app, beside, meaning):
    app = fresh_app
    flagged = local("THR", 6, "10*9/L").replace("|||||F", "||LL|||F")
    send(app, message(pid(), obr(), flagged, local("K", 4, "mmol/L"), *obxs(beside)))
    (answer,) = standing(app.clinician)
    assert (answer["result"], warnings(answer)[0]) == ("undetermined", "critical_value")
    assert '"THR"' in answer["summary"]
    assert answer["id"] in Visitor(app, "clinician").get("/").text
    (held,) = app.admin.get("/v1/feed/held").json()["messages"]
    mapped = {"sender": held["sender"], "codes": {"THR": {"input": meaning}}}
    app.admin.put("/v1/code-maps", json=mapped).raise_for_status()
    app.admin.post("/v1/feed/replay").raise_for_status()
    said = " ".join(one["summary"] for one in standing(app.clinician))
    assert ("CRITICAL" in said, "not mapped" in said) == (bool(meaning), False)


def test_dismissing_a_message_drops_what_was_unread(fresh_app):
    app = fresh_app
    send(app, message(pid(), obr(), local("VL", 900, "/mL")))
    (held,) = app.admin.get("/v1/feed/held").json()["messages"]
    assert app.admin.delete(f"/v1/feed/held/{held['id']}").status_code == 204
    with app.database.read() as connection:
        assert connection.execute(tables.order_reports.select()).all() == []


@pytest.mark.parametrize(
    ("sent", "verdict", "reason"),
    [
        (results(tail="T|2.5.1"), "AR", "not_production"),
        (results(kind="ORM^O01"), "AR", "unsupported_message"),
        (results(who="PID|1||123-45-6789^^^SSA^SS"), "AE", "patient_id_needed"),
        (results(who=pid("MÜ-7")).encode("latin-1"), "AE", "wrong_charset"),
    ],
    ids=range(4),
)
def test_what_cannot_be_taken_is_listed_once_with_its_cause(fresh_app, sent, verdict, reason):
    assert [send(fresh_app, sent), send(fresh_app, sent)] == [verdict] * 2
    (held,) = fresh_app.admin.get("/v1/feed/held").json()["messages"]
    assert (held["causes"][0]["reason"], held["patient"]) == (reason, None)


def test_a_server_for_testing_takes_test_messages(make_app):
    app = make_app(hl7_testing=True)
    reply = app.client.post("/hl7v2", content=results(tail="T|2.5.1"), headers=ER7)
    assert (fields(reply.text, "MSH")[0][10], len(standing(app.clinician))) == ("T", 1)


def test_a_fault_in_one_message_spares_the_rest_of_its_group(fresh_app, monkeypatch):
    read = receiving.read_feed_message
    monkeypatch.setattr(
        receiving,
        "read_feed_message",
        lambda m, *more: 1 / 0 if m.sender == "BAD" else read(m, *more),
    )
    group = [receiving.Delivery(one.encode()) for one in (results(sender="BAD|"), results())]
    failed, taken = receiving.receive(fresh_app.site, group)
    assert (failed.refusal.code, taken.refusal) == ("internal_error", None)
    assert len(standing(fresh_app.clinician)) == 1


def request(service, status="F", numbers="|F-1"):
    return f"OBR|1|{numbers}|{service}|||20250310083000{'|' * 18}{status}"


COUNT = request("FBC^Blood count"), *obxs(platelets=7)
IRON = request("FER^Ferritin"), obx("ferritin", 6)


@pytest.mark.parametrize(
    ("later", "left"),
    [
        ([request("K^Potassium", "X"), "NTE|1||Hemolysed"], {"hemoglobin", "ferritin"}),
        ([request("FER", "X")], {"hemoglobin"}),
        ([request("FER", "X"), request("K"), obx("2823-3", 4.1, "mmol/L")], {"hemoglobin"}),
        ([request("58410-2^^LN^fbc", "X")], set()),
        ([request("", "X")], set()),
    ],
)
def test_a_cancellation_spares_the_other_tests_under_its_number(fresh_app, later, left):
    first, second = message(pid(), *COUNT, *IRON), message(pid(), *later)
    assert send(fresh_app, first, second) == "AA"
    used = {name for answer in standing(fresh_app.admin) for name in measured(answer)}
    assert used & {"hemoglobin", "ferritin"} == left
    alone = Hl7Reply(fresh_app, first)
    Hl7Reply(fresh_app, second)
    successor = fresh_app.admin.get(f"/v1/predictions/{alone.id}").json()["superseded_by"]
    assert (successor == "withdrawn") == (not left)


def test_a_cancellation_may_have_only_the_placers_number(fresh_app):
    send(fresh_app, message(pid(), request("FBC", numbers="W-7^WARD|F-1"), *obxs()))
    send(fresh_app, message(pid(), request("FBC", "X", "W-8|")))
    assert standing(fresh_app.admin)
    send(fresh_app, message(pid(), request("FBC", "X", "W-7|")))
    assert not standing(fresh_app.admin)


def test_a_withdrawn_number_is_not_quoted_as_a_comment(fresh_app):
    send(fresh_app, results(), results({"platelets": 340}, status="W"))
    (answer,) = standing(fresh_app.admin)
    assert "platelets" not in measured(answer)
    assert "lab_comment" not in warnings(answer)


@pytest.mark.parametrize(("role", "patients"), [("Q", 0), ("C^Calibrator", 0), ("P", 1), ("", 1)])
def test_an_analysers_control_is_no_patient(fresh_app, role, patients):
    specimen = f"SPM|1|||WB|||||||{role}"
    assert send(fresh_app, message(pid(), specimen, *COUNT, kind="OUL^R22")) == "AA"
    assert len(found(fresh_app.admin)) == patients


@pytest.mark.parametrize("code", ["770-8", "769-0"])
def test_neutrophils_that_are_critical_as_a_share_of_the_white_count_are_reported(fresh_app, code):
    share = f"OBX|2|NM|{code}^^LN||6|%|||||F"
    send(fresh_app, message(pid(), obr(), obx("wbc", 3.5), share))
    (answer,) = standing(fresh_app.admin)
    assert "Neutrophil" in said(answer, "critical_value")


def test_a_lone_hemoglobin_is_not_contradicted_by_the_count_before_the_bleed(fresh_app):
    before = {"hemoglobin": 14.1, "hematocrit": 42.3, "rbc": 4.7, "mcv": 90, "mch": 30}
    send(fresh_app, results(before), results({"hemoglobin": 9.8}, order="GAS", hour=20))
    answer = standing(fresh_app.admin)[0]
    assert measured(answer) == {"hemoglobin": 9.8, "mcv": 90, "mch": 30}
    assert "hemoglobin_fall" in warnings(answer)
    assert "inconsistent_values" not in warnings(answer)


def test_what_is_urgent_is_reported_while_the_active_model_may_not_answer(fresh_app):
    add_version(fresh_app.site.database, "anemia-type", evidence="synthetic")
    fallen, critical = CBC | {"hemoglobin": 7.9}, CBC | {"hemoglobin": 7.9, "platelets": 6}
    send(fresh_app, results(), results(fallen, day=11), results(critical, day=12))
    last, first = map(warnings, standing(fresh_app.admin))
    assert "hemoglobin_fall" in first
    assert "critical_value" in last


@pytest.mark.parametrize("beside", [[], obxs(platelets=None)])
@pytest.mark.parametrize(("code", "flag"), [("777-3", "LL"), ("3255-7", "AA"), ("777-3", "N")])
def test_an_unreadable_value_that_the_laboratory_calls_critical_is_reported(
    fresh_app, code, flag, beside
):
    unreadable = f"OBX|1|NM|{code}^^LN||0.6|per drop||{flag}|||F"
    send(fresh_app, message(pid(), obr(), *beside, unreadable))
    told = "".join(said(one, "critical_value") for one in standing(fresh_app.admin))
    assert ("laboratory marked" in told) == (flag != "N")
