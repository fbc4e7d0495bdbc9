"""Who saw which patient, who failed to sign in, and finding either in the trail."""

import re
from datetime import timedelta

from fastapi.testclient import TestClient

from hemacast.app.rendering.scores_csv import scores_csv
from hemacast.clock import now
from hemacast.intake.tables import TableFile, TableOptions
from hemacast.services import access_log, spreadsheets
from hemacast.store import audit
from hemacast.store.outages import nothing_done
from tests.app.cds.ehr import days_ago
from tests.app.console.visitor import Visitor, text_of
from tests.support import feed
from tests.support.feed import found
from tests.support.messages import CBC, hook_call, observations
from tests.support.panels import ANEMIA, predict
from tests.support.routes import all_routes, filled
from tests.support.servers import wait_for
from tests.support.sites import upload
from tests.support.synthetic import SURVIVAL, cohort_csv

MARKER = "MARKER-77"


def events(app, **filters):
    return app.admin.get("/v1/audit", params=filters).raise_for_status().json()


def seen_by(app, patient):
    return [(event["actor"], event["action"]) for event in reversed(events(app, patient=patient))]


def id_of(app, identifier):
    found = app.admin.post("/v1/patients/search", json={"patient_id": identifier}).json()
    return found["patients"][0]["id"]


def test_an_admin_learns_who_saw_a_patient_even_after_erasure(either_app):
    app = either_app
    own, other = (predict(app.client, name).json()["id"] for name in (MARKER, "B-2"))
    patient = id_of(app, MARKER)
    app.client.get(f"/v1/predictions/{own}")
    app.clinician.get(f"/v1/predictions/{other}")
    app.clinician.get("/v1/predictions?limit=1")
    app.clinician.get("/v1/predictions")
    app.clinician.get(f"/v1/patients/{patient}")
    app.clinician.post(f"/v1/predictions/{own}/outcome", json={"anemia_type": "iron_deficiency"})
    assert app.caller("stranger", "client").get(f"/v1/predictions/{own}").status_code == 404
    app.admin.get("/v1/audit/export?until=2020-01-01")
    app.admin.get("/v1/audit/export")
    expected = [
        ("admin", "patient.search"),
        ("client", "prediction.view"),
        ("clinician", "prediction.list"),
        ("clinician", "patient.view"),
        ("clinician", "outcome.set"),
        ("admin", "audit.export"),
    ]
    assert seen_by(app, patient) == expected
    app.admin.post("/v1/erasures", json={"patient_id": MARKER}).raise_for_status()
    assert seen_by(app, patient)[:6] == expected
    assert MARKER not in str(events(app))
    assert app.admin.get(f"/v1/audit?patient={MARKER}").json()["code"] == "not_a_patient_id"


def test_who_saw_a_merged_record_outlives_the_erasure(either_app):
    app = either_app
    feed.send(
        app, feed.results(who=feed.pid("OLD")), feed.results(who=feed.pid("NEW"), order="F-2")
    )
    app.clinician.get(f"/v1/patients/{id_of(app, 'OLD')}").raise_for_status()
    feed.send(app, feed.merge(feed.pid("NEW"), "OLD"))
    patient = id_of(app, "NEW")
    before = seen_by(app, patient)
    assert ("clinician", "patient.view") in before
    app.admin.delete(f"/v1/patients/{patient}").raise_for_status()
    assert seen_by(app, patient) == [*before, ("admin", "patient.erase")]


def test_a_slip_in_a_search_does_not_clear_anyone(either_app):
    app = either_app
    prediction = predict(app.client, MARKER).json()["id"]
    app.caller("Lee@Ward.example", "clinician").get(f"/v1/predictions/{prediction}")
    assert [one["action"] for one in events(app, actor="lee@ward.example")] == ["prediction.view"]
    assert app.admin.get(f"/v1/audit?patient={prediction}").json()["code"] == "not_a_patient_id"
    # Some clients send their earliest date for "no bound".
    assert MARKER in app.admin.get("/v1/audit/export?since=0001-01-01").text
    assert MARKER not in app.admin.get("/v1/audit/export?until=0001-01-01").text


def test_listing_a_patients_unread_tests_is_recorded(fresh_app):
    feed.send(fresh_app, feed.results() + "\r" + feed.local("VIRAL", 40, "/mL"))
    assert "VIRAL" in fresh_app.admin.get("/v1/feed/held").text
    assert "VIRAL" in Visitor(fresh_app, "admin").get("/feed").text
    assert len(events(fresh_app, patient=id_of(fresh_app, "P-1"), action="feed.view")) == 2


def test_no_page_or_route_shows_a_patient_without_recording_it(fresh_app):
    prediction = predict(fresh_app.client, MARKER).json()["id"]
    patient, showing = id_of(fresh_app, MARKER), set()
    admin = Visitor(fresh_app, "admin", headers=fresh_app.admin.headers)
    for route in (route for route in all_routes(fresh_app.asgi) if route.startswith("GET")):
        for id in (prediction, patient) if "{id}" in route else ("",):
            before = len(seen_by(fresh_app, patient))
            _, path = filled(route, task=ANEMIA.name, n="1", id=id)
            if MARKER in admin.get(path, follow_redirects=False).text:
                showing.add(route)
                assert len(seen_by(fresh_app, patient)) > before, route
    assert {"GET /assessments/{id}", "GET /v1/patients/{id}", "GET /v1/audit/export"} <= showing


def test_a_read_that_cannot_be_recorded_is_refused(fresh_app, monkeypatch):
    def refuse(*arguments, **details):
        raise nothing_done("its disk is full")

    prediction = predict(fresh_app.client, MARKER).json()["id"]
    monkeypatch.setattr(audit, "record", refuse)
    assert fresh_app.clinician.get(f"/v1/predictions/{prediction}").status_code == 503


def test_each_user_who_opens_a_chart_is_recorded(either_app):
    call = hook_call(observations(CBC, days_ago(1)))
    for user in ("Practitioner/P-7", "Practitioner/P-8", "Patient/A-1042"):
        call["context"]["userId"] = user
        either_app.client.post(f"/cds-services/{ANEMIA.name}", json=call).raise_for_status()
    (prediction,) = either_app.admin.get("/v1/predictions").json()
    views = events(either_app, patient=id_of(either_app, prediction["patient_id"]), action="cds")
    users = [view["details"]["user"] for view in views]
    assert users == ["Patient", "Practitioner/P-8", "Practitioner/P-7"]
    assert events(either_app, actor="Practitioner/P-8") == [views[1]]


def test_events_name_their_cohort_and_filters_combine(either_app):
    app, today = either_app, now().date()
    cohort = upload(app.admin, SURVIVAL, cohort_csv(SURVIVAL), name="Ward 5").json()["id"]
    wanted = {"cohort_id": cohort, "method": "logistic", "options": {"population": "x", "folds": 3}}
    cancelled, trained = (app.admin.post("/v1/jobs", json=wanted).json()["id"] for _ in range(2))
    app.admin.post(f"/v1/jobs/{cancelled}/cancel")
    version = f"/v1/models/{SURVIVAL}/versions/{app.run(trained)['version']}"
    app.admin.post(f"{version}/activate", json={"force": True, "reason": "A test"})
    named = events(app, cohort=cohort)
    actions = {"cohort.add", "job.train", "job.cancel", "version.activate"}
    assert {event["action"] for event in named} >= actions
    assert events(app, cohort="Ward 5") == named

    assert len(events(app, action="job", actor="admin", since=today - timedelta(1))) == 3
    first, second = events(app, action="job.train")
    assert events(app, action="job.train", before=first["id"]) == [second]
    for nothing in ({"actor": "client"}, {"until": today - timedelta(2)}, {"action": "%"}):
        assert events(app, cohort=cohort, **nothing) == []


def test_the_console_asks_by_identifier_and_keeps_it_out_of_the_url(fresh_app):
    prediction = predict(fresh_app.client, MARKER).json()["id"]
    fresh_app.caller("dr lee", "clinician").get(f"/v1/predictions/{prediction}")
    admin = Visitor(fresh_app, "admin")
    shown = admin.submit("/audit/patient", {"patient_id": MARKER})
    assert "dr lee prediction.view" in text_of(shown)
    assert MARKER not in f"{shown.url} {shown.text}"
    assert admin.submit("/audit/patient", {"patient_id": "nobody"}).status_code == 404
    assert "No event matches" in admin.get("/audit?actor=nobody&action=&since=&until=").text

    fresh_app.client.post(
        f"/v1/predict/{ANEMIA.name}",
        json={"patient_id": MARKER, "authority": "B", **ANEMIA.example},
    )
    choice = admin.submit("/audit/patient", {"patient_id": MARKER})
    assert len(re.findall(r'href="/audit\?patient=', choice.text)) == 2


def test_a_flood_of_failures_is_counted_in_a_few_events(make_app, monkeypatch):
    monkeypatch.setattr(access_log, "_TICK_SECONDS", 0.01)
    app = make_app(public_url="http://testserver")
    app.admin.post("/v1/keys/client/revoke").raise_for_status()

    def stored():
        with app.database.read() as connection:
            return audit.list_events(connection, 1000, only=audit.Filter(action="sign_in"))

    with TestClient(app.asgi) as stranger:
        for number in range(200):
            sent = {"Authorization": f"Bearer {MARKER}{number}"}
            sent["X-Forwarded-For"] = f"{MARKER}, 192.0.2.{number}"
            assert stranger.get("/v1/tasks", headers=sent).status_code == 401
        assert len(wait_for(stored)) == 1
        app.client.get("/v1/tasks")
    # The rest are written when the server stops.
    counts = {}
    for event in stored():
        kind = event["actor"], event["details"]["reason"]
        counts[kind] = counts.get(kind, 0) + event["details"]["count"]
        assert len(event["details"]["addresses"]) <= 10
    assert counts == {("unknown", "unknown_key"): 200, ("client", "revoked_key"): 1}
    assert len(stored()) == 3
    assert "192.0.2.0" in stored()[-1]["details"]["addresses"]
    assert MARKER not in str(stored())


def test_scoring_a_table_is_filed_under_each_patient_on_record_whom_it_names(fresh_app):
    app, names = fresh_app, ("answered", "refused", "absent")
    for name in names:
        predict(app.client, name)
    table = b"patient_id,hemoglobin,mcv,sex\nanswered,9,72,F\nrefused,-1,72,F\nstranger,9,72,F"
    spreadsheets.score(app.site, ANEMIA, TableFile("t", table), TableOptions(), "test", scores_csv)
    ids = [found(app.admin, name)[0]["id"] for name in names]
    sought = ({"patient": id, "action": "table.predict"} for id in ids)
    assert [len(app.admin.get("/v1/audit", params=one).json()) for one in sought] == [1, 1, 0]
