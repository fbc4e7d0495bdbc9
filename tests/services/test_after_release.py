"""Outcomes to a cohort, recalibration, local validation, suspension and rollback."""

import csv
import io
from datetime import timedelta

import numpy as np
import pytest

from hemacast.clock import now
from hemacast.models.tasks import task_named
from hemacast.store import cohorts
from tests.app.console.visitor import MARKUP, Visitor, shows_as_text, text_of
from tests.support import feed
from tests.support.commands import hemacast
from tests.support.follow_up import assess, patients, record, report, sicker
from tests.support.sites import submit, upload
from tests.support.synthetic import SURVIVAL, activate_every_task, add_version, cohort_csv

ANEMIA, BREAST = "anemia-type", "breast-surgery-survival"


def run(app, cohort_id, **job):
    job = app.admin.post("/v1/jobs", json={"cohort_id": cohort_id, **job}).raise_for_status()
    return app.run(job.json()["id"])


def answer(app, task, **change):
    return app.client.post(f"/v1/predict/{task}", json=task_named(task).example | change)


def codes(reply):
    return [warning["code"] for warning in reply.json()["warnings"]]


def card(app, task, number, **query):
    return app.admin.get(f"/v1/models/{task}/versions/{number}/card", params=query)


def command(app, *arguments):
    return hemacast(app.site.settings.resolved_database_url(), *arguments)


def rewritten(content, change):
    rows = [change(n, row) for n, row in enumerate(csv.DictReader(io.StringIO(content.decode())))]
    rows, text = list(filter(None, rows)), io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def test_a_failed_validation_reaches_a_loaded_version_and_guards_activation(app):
    before = answer(app, BREAST).json()["model"]
    job = app.run(
        submit(app.admin, BREAST, cohort_csv(BREAST, seed=4, shuffled=True), kind="evaluate")
    )
    reply = answer(app, BREAST)
    assert reply.json()["model"]["auc"] == round(job["headline"]["auc"], 3) != before["auc"]
    assert "failed_validation" in codes(reply)
    assert "failed its validation" in reply.json()["summary"]
    assert report(app, BREAST)["status"] == "review"

    add_version(app.database, BREAST, seed=1)
    page = text_of(Visitor(app, "admin").get(f"/models/{BREAST}"))
    assert "Failed its validation here" in page
    assert "despite the failed validation" in page
    assert app.admin.post(f"/v1/models/{BREAST}/rollback").status_code == 409
    back = app.admin.post(f"/v1/models/{BREAST}/rollback", json={"reason": "A trial"}).json()
    assert (back["version"], back["forced_reason"]) == (before["version"], "A trial")

    app.run(submit(app.admin, BREAST, cohort_csv(BREAST, seed=5), kind="evaluate"))
    assert "failed_validation" not in codes(answer(app, BREAST))


def test_carriers_alone_give_a_sensitivity_and_change_no_answer(fresh_app, tmp_path):
    before = answer(fresh_app, ANEMIA).json()["model"]
    rows = [f"F,25,{10 + n / 50},{61 + n / 10},{5.3 + n / 100},thalassemia" for n in range(30)]
    file = tmp_path / "carriers.csv"
    file.write_text("\n".join(["sex,age,hemoglobin,mcv,rbc,anemia_type", *rows]))
    done = command(fresh_app, "evaluate", ANEMIA, file)
    assert done.exit_code == 0, done.output
    assert "Thalassemia: sensitivity 100.0% (95% interval 88.6% to 100.0%) in 30" in done.stdout
    assert answer(fresh_app, ANEMIA).json()["model"] == before
    assert "Thalassemia: sensitivity" in card(fresh_app, ANEMIA, 1, format="html").text
    for path in ("/jobs", f"/models/{ANEMIA}"):
        assert Visitor(fresh_app, "admin").get(path).status_code == 200


def test_suspension_leaves_the_rules_and_lets_the_version_be_erased(either_app, tmp_path):
    app = either_app
    activate_every_task(app.database)
    number = answer(app, ANEMIA).json()["model"]["version"]
    assert app.admin.post(f"/v1/models/{ANEMIA}/suspend", json={"reason": " "}).status_code == 422
    for task in (ANEMIA, SURVIVAL):
        app.admin.post(f"/v1/models/{task}/suspend", json={"reason": MARKUP}).raise_for_status()
    admin = Visitor(app, "admin")
    assert shows_as_text(admin.get(f"/assess/{ANEMIA}"))
    assert "Erased" in text_of(admin.submit(f"/models/{ANEMIA}/erase", {"version": number}))

    reply = answer(app, ANEMIA, platelets=9)
    found = reply.json()
    assert (found["result"], found["probability"]) == ("undetermined", None)
    assert found["who"]["anemic"]
    assert found["workup"]
    assert {"critical_value", "model_suspended"} <= set(codes(reply))
    assert admin.get(f"/assessments/{found['id']}").status_code == 200
    assert answer(app, ANEMIA, ferritin=4).json()["result"] == "iron_deficiency"
    assert feed.send(app, feed.results()) == "AA"
    (fed,) = feed.standing(app.clinician)
    assert (fed["probability"], fed["who"]["anemic"]) == (None, True)

    (tmp_path / "ward.csv").write_text("sex,age,hemoglobin (g/dL),mcv\nF,40,6.1,70\n")
    (row,) = csv.DictReader(
        command(app, "predict", ANEMIA, tmp_path / "ward.csv").stdout.splitlines()
    )
    assert (row["result"], row["probability"]) == ("undetermined", "")
    assert row["critical"]
    assert "model_suspended" in row["warnings"]

    refused = answer(app, SURVIVAL, platelets=9)
    assert refused.status_code == 409
    assert "suspended" in refused.text
    assert "critical_value" in refused.text
    for path in ("/", "/models", f"/monitoring/{ANEMIA}", f"/monitoring/{SURVIVAL}"):
        assert admin.get(path).status_code == 200
    resumed = report(app)["version"]
    app.admin.post(f"/v1/models/{SURVIVAL}/versions/{resumed}/activate").raise_for_status()
    assert answer(app, SURVIVAL).json()["probability"]


def test_a_rollback_goes_to_the_version_that_answered_before(fresh_app):
    app = fresh_app
    assert "none was suspended" in command(app, "suspend", BREAST, "--reason", "Why").output
    for activate in (True, False, True):
        add_version(app.database, BREAST, activate=activate)
    assert "Roll back to version 1" in text_of(Visitor(app, "admin").get(f"/models/{BREAST}"))
    assert command(app, "suspend", BREAST, "--reason", "New analyser").exit_code == 0
    assert "(suspended)" in command(app, "versions", BREAST).stdout
    assert "Version 1 now answers" in command(app, "rollback", BREAST).stdout
    assert "No other version" in command(app, "rollback", BREAST).output  # 3 was suspended


def test_from_outcomes_on_record_to_a_better_calibrated_version(app):
    answers, outcomes = zip(*assess(app, patients(240)), strict=True)
    record(app, zip(answers, sicker(outcomes), strict=True))
    parent = report(app)
    assert parent["status"] == "review"
    before = answer(app, SURVIVAL).json()
    done = command(app, "recalibrate", SURVIVAL, "--activate")
    assert done.exit_code == 0, done.output
    after = answer(app, SURVIVAL).json()
    number = after["model"]["version"]
    assert after["probability"] > before["probability"]
    assert after["interval"]["low"] < after["probability"] < after["interval"]["high"]
    change = card(app, SURVIVAL, number).json()["recalibration"]
    assert (change["parent"], change["brier"]["standing"]) == (parent["version"], "better")
    assert (
        f"What changed from version {parent['version']}"
        in card(app, SURVIVAL, number, format="html").text
    )

    # The same patients again: no outcome counts twice, and their figures are marked.
    record(app, assess(app, patients(5, seed=9)))
    cohort = app.admin.post(f"/v1/monitoring/{SURVIVAL}/cohort").json()
    again = run(app, cohort["id"], kind="recalibrate")
    assert again["cohort_name"].startswith("Patients on record")
    assert (
        card(app, SURVIVAL, again["version"]).json()["recalibration"]["parent"] == parent["version"]
    )
    run(app, cohort["id"], kind="evaluate", against=parent["version"])
    judged = card(app, SURVIVAL, number).json()["validations"][-1]
    assert judged["overlaps"]
    assert judged["against"]["brier"]["difference"]["high"] < 0
    assert judged["against"]["auc"]["difference"]["value"] == pytest.approx(0, abs=1e-9)
    assert answer(app, SURVIVAL).json()["model"] == after["model"]
    assert "Overlaps its training rows" in text_of(Visitor(app, "admin").get(f"/models/{SURVIVAL}"))


@pytest.mark.parametrize("task", [ANEMIA, "pancreatic-cancer", SURVIVAL])
def test_a_starter_can_be_recalibrated_from_a_few_outcomes(fresh_app, task):
    job = fresh_app.run(
        submit(fresh_app.admin, task, cohort_csv(task, 45, seed=2), kind="recalibrate")
    )
    assert job["state"] == "succeeded", job["error"]
    assert card(fresh_app, task, job["version"], format="html").status_code == 200
    path = f"/v1/models/{task}/versions/{job['version']}/activate"
    fresh_app.admin.post(path).raise_for_status()
    assert "recalibrated on" in answer(fresh_app, task).json()["summary"]


def test_recalibration_refuses_one_kind_of_outcome_and_cannot_mend_a_failed_model(app):
    deaths = rewritten(
        cohort_csv(BREAST, seed=3),
        lambda _, row: row["died"] == "1" and float(row["follow_up (months)"]) < 60 and row,
    )
    assert upload(app.admin, BREAST, deaths).json()["code"] == "only_deaths"
    vouched = upload(app.admin, BREAST, deaths, reading='{"trusted": ["died"]}').json()
    job = app.admin.post("/v1/jobs", json={"cohort_id": vouched["id"], "kind": "recalibrate"})
    assert "every kind of outcome" in app.run(job.json()["id"])["error"]
    app.run(submit(app.admin, BREAST, cohort_csv(BREAST, seed=4, shuffled=True), kind="evaluate"))
    made = app.run(submit(app.admin, BREAST, cohort_csv(BREAST, 30, seed=5), kind="recalibrate"))
    refused = app.admin.post(f"/v1/models/{BREAST}/versions/{made['version']}/activate")
    assert "failed its validation" in refused.text


def test_a_cohort_takes_baseline_values_and_is_refused_without_the_survivors(app):
    people = patients(80)
    first = assess(app, people)
    later = assess(app, [(panel | {"age": 99}, one) for panel, one in people])
    record(app, [pair for pair in later if pair[1]["died"]] + later[-1:])
    path = f"/v1/monitoring/{SURVIVAL}/cohort"
    assert app.admin.post(path).json()["code"] == "outcomes_missing"
    assert "fair sample" in text_of(Visitor(app, "admin").submit(f"/monitoring/{SURVIVAL}/cohort"))
    assert "vouched" in app.admin.post(path, json={"fair_sample": True}).text
    record(app, later)
    made = app.admin.post(path).json()
    with app.database.read() as connection:
        cohort = cohorts.load_cohort(connection, made["id"])
    assert cohort.columns["age"].tolist() == [one["inputs"]["age"]["value"] for one, _ in first]
    assert cohort.columns["follow_up"].tolist() == [one["follow_up"] for _, one in first]
    erased = app.admin.post("/v1/erasures", json={"patient_id": first[0][0]["patient_id"]}).json()
    assert made["id"] in erased["cohorts"]


def test_outcomes_from_a_file(either_app):
    app = either_app
    activate_every_task(app.database)
    ids = [one["id"] for one, _ in assess(app, patients(4))]
    today = now().date()
    rows = [
        "MRN,last contact,date of death",
        f"S7-0,{today},{today}",
        f"S7-1,{today},",
        f"S7-2,{today - timedelta(400)},",
        f"nobody,{today},",
        f"S7-3,{today},",
        f"S7-3,{today},{today}",
    ]
    for _ in range(2):
        files = {"file": ("outcomes.csv", "\n".join(rows))}
        done = app.admin.post(f"/v1/outcomes/{SURVIVAL}", files=files).json()
        assert done["recorded"] == 2, done
    assert sorted(group["rows"] for group in done["skipped"]) == [[4], [5], [6, 7]]
    stored = [app.admin.get(f"/v1/predictions/{id}").json()["observed"] for id in ids]
    assert stored == [{"follow_up": 0, "died": True}, {"follow_up": 0, "died": False}, None, None]


@pytest.mark.parametrize("option", [{"hold_out_latest": 0.25}, {"hold_out_site": "north"}])
def test_training_holds_out_the_latest_patients_or_one_site(app, option):
    def located(n, row):
        day = np.datetime64("2010-01-01") + (n * 7) % 400
        return row | {"site": "South" if n % 4 else "North", "diagnosis date": str(day)}

    plain = cohort_csv(BREAST, 400, seed=6)
    unplaced = {"cohort_id": upload(app.admin, BREAST, plain).json()["id"], "options": option}
    assert app.admin.post("/v1/jobs", json=unplaced).status_code == 422
    job = app.run(
        submit(app.admin, BREAST, rewritten(plain, located), method="logistic", options=option)
    )
    made = card(app, BREAST, job["version"]).json()
    (held,) = made["validations"]
    assert (made["headline"]["patients"], held["headline"]["patients"]) == (300, 100)
    assert held["cohort_name"].endswith("held out")


def test_a_suspended_version_does_not_answer_by_its_number(fresh_app, tmp_path):
    (table := tmp_path / "a.csv").write_text("sex,age,hemoglobin,mcv,rbc\nF,30,9.5,70,4.1\n")
    number = answer(fresh_app, ANEMIA).json()["model"]["version"]
    fresh_app.admin.post(f"/v1/models/{ANEMIA}/suspend", json={"reason": "New analyser"})
    scored = command(fresh_app, "predict", ANEMIA, str(table), "--version", str(number))
    (row,) = csv.DictReader(io.StringIO(scored.stdout))
    assert (row["probability"], "model_suspended" in row["warnings"]) == ("", True)


def test_patients_whom_a_version_learned_from_cannot_vouch_for_it(app):
    people = patients(150)
    record(app, assess(app, people))
    made = app.admin.post(f"/v1/monitoring/{SURVIVAL}/cohort").raise_for_status().json()
    number = run(app, made["id"], kind="recalibrate")["version"]
    app.admin.post(f"/v1/models/{SURVIVAL}/versions/{number}/activate").raise_for_status()
    again = assess(app, people)
    found = report(app)
    assert (found["status"], found["performance"]) == ("too_early", None)
    assert found["counts"]["learned_from"] == len(again)
