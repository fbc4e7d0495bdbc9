"""The verdict on a version, through the API."""

import json
from datetime import timedelta

import numpy as np
import pytest
from lifelines import KaplanMeierFitter
from sklearn.metrics import roc_auc_score

from hemacast.clock import now
from hemacast.labs.panel import EXAMPLE_ID
from hemacast.models.tasks import task_named
from hemacast.services import baselines
from hemacast.services.monitoring import Watch
from hemacast.store.tables import predictions
from tests.support.follow_up import assess, patients, record, report, sicker
from tests.support.synthetic import SURVIVAL, activate_every_task, add_version


def backwards(assessed):
    """The deaths all fall among those who were called low risk."""
    ranked = sorted((a for a, _ in assessed if a["probability"]), key=lambda a: a["probability"])
    deaths = round(sum(answer["probability"] for answer in ranked))
    return [
        (answer, {"follow_up": 20 if place < deaths else 70, "died": place < deaths})
        for place, answer in enumerate(ranked)
    ]


def backdate(app, answers, days):
    theirs = predictions.c.id.in_([answer["id"] for answer in answers])
    with app.database.write() as connection:
        connection.execute(
            predictions.update().where(theirs).values(collected_at=now() - timedelta(days))
        )


def test_a_good_model_holds_and_its_figures_match_independent_ones(either_app):
    app = either_app
    activate_every_task(app.database)
    assessed = assess(app, patients(300))
    assert report(app)["status"] == "too_early"
    record(app, assessed[:250])
    found = report(app)
    assert found["status"] == "holding", found["reasons"]
    assert found["counts"]["missing_share"] == pytest.approx(1 - 250 / len(assessed))
    assert [row["result"] for row in found["by_result"]][:2] == ["high", "low"]
    for row in found["by_result"][:2]:
        theirs = [one for answer, one in assessed[:250] if answer["result"] == row["result"]]
        fit = KaplanMeierFitter().fit(*zip(*(one.values() for one in theirs), strict=True))
        assert row["rate"]["value"] == pytest.approx(1 - fit.predict(60))
        assert row["rate"]["low"] < row["rate"]["value"] < row["rate"]["high"]
    assert len(found["performance_over_time"]) == 3
    assert report(app, until=str(now().date() - timedelta(1)))["counts"]["patients"] == 0
    assert report(app, since=str(now().date()))["status"] == "holding"


def test_a_backwards_model_is_reviewed_though_its_mean_risk_is_right(app, capsys):
    known = backwards(assess(app, patients(200)))
    record(app, known)
    watch = Watch(app.site)
    for _ in range(10):
        watch.check_next()
    assert f'hemacast_model_review{{task="{SURVIVAL}"}} 1.0' in app.admin.get("/metrics").text
    found = report(app)
    assert (found["status"], "backwards" in found["reasons"][0]) == ("review", True)
    (row,) = found["observed_against_predicted"]
    assert row["observed"] == pytest.approx(row["predicted"], abs=0.01)
    pairs = zip(*((one["died"], answer["probability"]) for answer, one in known), strict=True)
    assert found["performance"]["auc"]["value"] == pytest.approx(roc_auc_score(*pairs))
    lines = map(json.loads, capsys.readouterr().err.splitlines())
    (logged,) = [line for line in lines if line["event"] == "model_status"]
    assert (logged["task"], logged["status"], logged["level"]) == (SURVIVAL, "review", "warning")

    add_version(app.database, SURVIVAL, seed=1)
    assert f'hemacast_model_review{{task="{SURVIVAL}"}} 0.0' in app.admin.get("/metrics").text
    assert report(app)["status"] == "too_early"
    assert report(app, version=found["version"])["status"] == "review"


def test_a_shift_is_found_and_dated_and_ends(app):
    usual = len(assess(app, patients(300)))
    assess(app, patients(50, seed=8, albumin=-6))
    found = report(app)
    (shift,) = [one for one in found["shifts"] if one["name"] == "albumin"]
    assert found["status"] == "review"
    assert any(reason.startswith("Albumin has shifted") for reason in found["reasons"])
    assert "albumin" in [row["input"] for row in found["drift"] if row["drifted"]]
    assert shift["began_at_patient"] == pytest.approx(usual, abs=8)
    assert shift["during"] - shift["before"] == pytest.approx(-6, abs=1.5)
    assess(app, patients(200, seed=9))
    found = report(app)
    assert found["status"] == "too_early"
    assert all(one["ended"] for one in found["shifts"])


def test_a_site_that_differs_from_the_first_day_is_reviewed(app):
    assess(app, patients(60, albumin=-9))
    assert "lower here than in the training patients" in " ".join(report(app)["reasons"])


def test_an_input_that_stops_coming_is_a_shift(app):
    assess(app, patients(100))
    assess(app, [(panel | {"tt": None}, one) for panel, one in patients(40, seed=8)])
    assert [(one["kind"], one["name"]) for one in report(app)["shifts"]] == [("missing", "tt")]


def test_a_patient_counts_once_and_examples_and_withheld_answers_do_not(app):
    first = assess(app, patients(40))
    panel = task_named(SURVIVAL).example
    assess(app, [(panel | {"patient_id": "often", "albumin": 25}, None)] * 60)
    assess(app, [(panel | {"patient_id": EXAMPLE_ID}, None)] * 5)
    danger = {"patient_id": "ill", "platelets": 8, "age": 40, "tnm_stage": "I", "albumin": 48}
    ((withheld, _),) = assess(app, [(panel | danger, None)])
    assert withheld["probability"] is None
    record(app, [(withheld, {"follow_up": 70, "died": False})])
    found = report(app)
    assert (found["counts"]["patients"], found["shifts"]) == (len(first) + 2, [])
    assert (found["counts"]["without_estimate"], found["observed_against_predicted"]) == (1, [])
    assert [row["result"] for row in found["by_result"]] == ["undetermined"]


def test_follow_up_counts_from_the_first_answer_that_stands(app):
    panel = task_named(SURVIVAL).example | {"patient_id": "one"}
    albumins = ({"albumin": value, "globulin": None} for value in (50, 44, 26))
    (wrong, _), (first, _), (last, _) = assess(app, [(panel | one, None) for one in albumins])
    backdate(app, [wrong, first], 62 * 31)
    with app.database.write() as connection:
        correction = predictions.update().where(predictions.c.id == wrong["id"])
        connection.execute(correction.values(superseded_by=first["id"]))
    record(app, [(last, {"follow_up": 0.5, "died": True})])
    (row,) = report(app)["observed_against_predicted"]
    assert (row["predicted"], row["observed"]) == (first["probability"], 0)


def test_early_deaths_are_judged_by_the_curve(app):
    assessed = assess(app, patients(300))
    answers = [answer for answer, _ in assessed]
    early = [
        {"follow_up": min(one["follow_up"], 13), "died": one["died"] and one["follow_up"] <= 13}
        for _, one in assessed
    ]
    record(app, zip(answers, early, strict=True))
    found = report(app)
    assert (found["performance"]["months"], found["status"]) == (12, "holding"), found["reasons"]
    record(app, [(answer, {"follow_up": 5, "died": True}) for answer in answers[::4]])
    assert "death within 12 months run too low" in " ".join(report(app)["reasons"])


def test_deaths_alone_are_no_verdict_but_too_many_are(app):
    assessed = assess(app, patients(200))
    record(app, [(answer, one) for answer, one in assessed if one["died"]])
    found = report(app)
    assert found["status"] == "too_early"
    assert "missing or out of date" in " ".join(found["reasons"])
    answers, outcomes = zip(*assessed, strict=True)
    record(app, [pair for pair in zip(answers, sicker(outcomes), strict=True) if pair[1]["died"]])
    assert report(app)["status"] == "review"


@pytest.mark.parametrize("task", ["anemia-type", "pancreatic-cancer", "escc-grade"])
def test_a_diagnosis_is_judged_by_what_the_answers_gave(app, task):
    assessed = assess(app, patients(200, task=task), task)
    record(app, assessed)
    found = report(app, task)
    assert found["status"] == "holding", found["reasons"]
    # A case-control model gives a likelihood ratio, and no probability to calibrate.
    assert bool(found["performance"]["calibration"]) == (task != "pancreatic-cancer")
    answers, outcomes = zip(*assessed, strict=True)
    record(app, zip(answers, np.roll(outcomes, 1), strict=True))
    assert report(app, task)["status"] == "review"


def test_a_busy_site_is_judged_by_its_first_and_latest_patients(app, monkeypatch):
    monkeypatch.setattr(baselines, "_LATEST_ANSWERS", 60)
    monkeypatch.setattr(baselines, "_FIRST_ANSWERS", 60)
    early = assess(app, patients(150))
    record(app, early)
    later = assess(app, patients(150, seed=8, albumin=-6))
    found = report(app)
    assert found["counts"] | {"missing_share": 0, "without_estimate": 0} == {
        "patients": len(early) + len(later),
        "is_estimated": True,
        "with_outcome": len(early),
        "missing_share": 0,
        "overdue_share": 0,
        "without_estimate": 0,
        "learned_from": 0,
    }
    assert "albumin" in [one["name"] for one in found["shifts"]]


def test_a_model_that_has_lately_gone_wrong_is_not_hidden_by_its_past(app):
    record(app, assess(app, patients(900)))
    assert report(app)["status"] == "holding"
    lately = assess(app, patients(230, seed=8))
    answers, outcomes = zip(*lately, strict=True)
    record(app, zip(answers, sicker(outcomes), strict=True))
    found = report(app)
    assert found["status"] == "review"
    assert found["reasons"][0].startswith("In the latest")
