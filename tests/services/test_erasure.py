import random
from datetime import timedelta
from unittest.mock import Mock

import sqlalchemy as sa

from hemacast.clock import now
from hemacast.services.retention import remove_older
from hemacast.store import erasing, patients, tables
from hemacast.store.erasing import SLICE
from hemacast.store.outages import nothing_done
from tests.support.commands import hemacast
from tests.support.feed import results, send
from tests.support.panels import ANEMIA, predict
from tests.support.sites import submit, upload
from tests.support.synthetic import SURVIVAL, cohort_csv

VERSIONS = f"/v1/models/{SURVIVAL}/versions"


def bytes_on_disk(app):
    return b"".join(path.read_bytes() for path in app.site.settings.data_dir.iterdir())


def train(app, method=None):
    job = {"method": method, "options": {"folds": 3}}
    return app.run(submit(app.admin, SURVIVAL, cohort_csv(SURVIVAL), **job))


def test_a_patient_goes_with_their_outcomes_and_others_stay(either_app):
    app, once = either_app, {"Idempotency-Key": "1"}
    theirs = predict(app.client, "A-1042", headers=once).json()["id"]
    other = predict(app.client, "A-10420").json()["id"]
    outcome = app.client.post(f"/v1/predictions/{theirs}/outcome", json={"anemia_type": "none"})
    assert outcome.is_success
    assert app.admin.post("/v1/erasures", json={"patient_id": "A-1042"}).json()["predictions"] == 1
    assert [row["id"] for row in app.admin.get("/v1/predictions").json()] == [other]
    assert predict(app.client, "A-1042", headers=once).json()["code"] == "prediction_erased"
    with app.database.read() as connection:
        assert connection.execute(tables.outcomes.select()).all() == []
    trail = app.admin.get("/v1/audit")
    assert [event["action"] for event in trail.json()[:2]] == ["prediction.list", "patient.erase"]
    assert "A-1042" not in trail.text


def secrets(app):
    with app.database.read() as connection:
        return set(connection.scalars(sa.select(tables.data_keys.c.secret)))


def test_an_erased_patient_leaves_no_id_finding_or_key_in_the_sqlite_files(fresh_app):
    """Enough patients, in no order, to split the pages of every table."""
    app, numbers = fresh_app, random.Random(0).choices(range(900), k=1500)
    ids = [*(f"MARKER-{number:03}-" for number in numbers), *["MARKER-OFTEN"] * (SLICE + 5)]
    panels = [{"patient_id": patient_id, **ANEMIA.example} for patient_id in ids]
    refused = {"patient_id": ids[0], "hemoglobin": 4, "mcv": -1}
    batch, once = f"/v1/predict/{ANEMIA.name}/batch", {"Idempotency-Key": "1"}
    first = app.client.post(batch, json=[refused, *panels], headers=once).json()["results"][0]
    before, gone = secrets(app), {*ids[:40], "MARKER-OFTEN"}
    for patient_id in gone:
        report = app.admin.post("/v1/erasures", json={"patient_id": patient_id}).json()
        assert (report["predictions"], report["overwritten"]) == (ids.count(patient_id), True)
    remains, destroyed = bytes_on_disk(app), before - secrets(app)
    assert len(destroyed) == len(gone)
    assert {secret for secret in before if secret not in remains} == destroyed
    assert b"MARKER" not in remains
    assert b"CRITICAL" not in remains
    again = app.client.post(batch, json=[refused, *panels], headers=once).json()["results"]
    assert again[0] == first
    assert "CRITICAL" in str(first)
    assert (
        app.admin.post("/v1/patients/search", json={"patient_id": ids[0]}).json()["patients"] == []
    )


def test_an_id_that_names_nobody_or_several_erases_nothing(either_app):
    app = either_app

    def erase(**sought):
        return app.admin.post("/v1/erasures", json=sought)

    for authority in ("EAST", "WEST", "WEST"):
        panel = {"patient_id": "77", "authority": authority, **ANEMIA.example}
        app.client.post(f"/v1/predict/{ANEMIA.name}", json=panel).raise_for_status()
    assert erase(patient_id="78").json()["code"] == "unknown_patient"
    assert erase(patient_id="77", authority="NORTH").status_code == 404
    assert erase(patient_id="77").json()["code"] == "ambiguous_patient"
    report = erase(patient_id="77", authority="WEST").json()
    assert report["predictions"] == 2
    (other,) = report["other_patients"]
    assert app.admin.delete(f"/v1/patients/{other}").json()["predictions"] == 1
    assert app.admin.get("/v1/predictions").json() == []


def test_erasing_a_cohort_cancels_its_jobs_and_names_what_holds_its_rows(either_app):
    app = either_app
    kernel, linear = train(app), train(app, "logistic")
    waiting = app.admin.post("/v1/jobs", json={"cohort_id": kernel["cohort_id"]}).json()["id"]
    report = app.admin.delete(f"/v1/cohorts/{kernel['cohort_id']}").json()
    assert report["cancelled_jobs"] == [waiting]
    assert report["versions_holding_rows"] == [kernel["version"]]
    assert report["identical_cohorts"] == [linear["cohort_id"]]
    assert app.admin.get(f"/v1/cohorts/{kernel['cohort_id']}").status_code == 404
    assert app.admin.get(f"/v1/jobs/{waiting}").json()["state"] == "cancelled"

    assert app.admin.delete(f"{VERSIONS}/1/artifact").is_success
    assert app.admin.post(f"{VERSIONS}/1/activate").json()["code"] == "version_erased"
    assert app.admin.get(f"{VERSIONS}/1/card").is_success


def test_artifacts_go_on_request_but_never_the_active_one(fresh_app):
    app = fresh_app
    cohort = f"/v1/cohorts/{train(app)['cohort_id']}"
    with app.database.read() as connection:
        data = connection.scalar(sa.select(tables.cohorts.c.data))
        trained = sa.select(tables.versions.c.artifact).filter_by(task=SURVIVAL, version=1)
        artifact = connection.scalar(trained)
    samples = [blob[at : at + 40] for blob in (data, artifact) for at in (-5000, -3000)]
    its_keys = secrets(app)
    assert all(any(one in bytes_on_disk(app) for one in two) for two in (samples[:2], samples[2:]))
    app.admin.post(f"{VERSIONS}/1/activate").raise_for_status()
    assert app.admin.delete(f"{cohort}?artifacts=true").json()["code"] == "version_active"
    assert app.admin.get(cohort).is_success

    app.run(submit(app.admin, SURVIVAL, cohort_csv(SURVIVAL, seed=1), method="logistic"))
    app.admin.post(f"{VERSIONS}/2/activate").raise_for_status()
    assert app.admin.delete(f"{cohort}?artifacts=true").json()["erased_versions"] == [1]
    assert app.admin.get(f"{VERSIONS}/1").json()["erased_at"]
    assert not any(sample in bytes_on_disk(app) for sample in (*samples, *its_keys))


def test_the_commands_ask_before_they_erase(fresh_app):
    url = fresh_app.site.settings.resolved_database_url()
    predict(fresh_app.client, "A-1042")
    assert hemacast(url, "erase", "patient", typed="A-1042\nn\n").exit_code == 1
    assert ": 1." in hemacast(url, "erase", "patient", typed="A-1042\ny\n").stdout
    assert "No patient" in hemacast(url, "erase", "patient", "--yes", typed="A-1042\n").stderr

    cohort_id = upload(fresh_app.admin, SURVIVAL, cohort_csv(SURVIVAL)).json()["id"]
    assert hemacast(url, "erase", "cohort", cohort_id).exit_code == 1
    assert cohort_id in hemacast(url, "erase", "cohort").stdout
    assert hemacast(url, "erase", "cohort", cohort_id, "--yes").exit_code == 0
    assert fresh_app.admin.get("/v1/cohorts").json() == []
    assert "Activate another" in hemacast(url, "erase", "version", ANEMIA.name, 1, "--yes").stderr


def test_an_erasure_that_fails_between_slices_says_so_and_is_on_record(fresh_app, monkeypatch):
    app = fresh_app
    for _ in range(3):
        predict(app.client, "A-1042")
    with monkeypatch.context() as patched:
        patched.setattr(erasing, "SLICE", 2)
        outage = Mock(side_effect=[None, nothing_done("its disk is full")])
        patched.setattr(patients, "lock_patients", outage)
        problem = app.admin.post("/v1/erasures", json={"patient_id": "A-1042"})
    assert (problem.status_code, problem.json()["code"]) == (503, "partly_done")
    assert "nothing" not in problem.text
    assert app.admin.get("/v1/audit").json()[0]["action"] == "patient.erase_begin"
    assert app.admin.post("/v1/erasures", json={"patient_id": "A-1042"}).json()["predictions"] == 1


def test_a_refused_messages_control_id_is_sealed_under_a_key_that_goes_with_it(fresh_app):
    app, others = fresh_app, secrets(fresh_app)
    for number in range(2):
        assert send(app, results(who="PID|1", control=f"MARKER-{number}")) == "AE"
    listed = app.admin.get("/v1/feed/held").json()["messages"]
    assert [one["control_id"] for one in listed] == ["MARKER-1", "MARKER-0"]
    assert b"MARKER" not in bytes_on_disk(app)
    its_keys = secrets(app) - others
    app.admin.delete(f"/v1/feed/held/{listed[0]['id']}").raise_for_status()
    assert len(its_keys & secrets(app)) == 1
    remove_older(app.site, now() + timedelta(1))
    assert its_keys.isdisjoint(secrets(app))
