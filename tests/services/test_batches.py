"""A batch is stored in slices, and its reply says exactly which panels are on record."""

import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from hemacast.services import batch_slices, batches
from hemacast.store import outages, tables
from tests.support.load import on_record
from tests.support.panels import ANEMIA, predict

BATCH = f"/v1/predict/{ANEMIA.name}/batch"
PANELS = [ANEMIA.example | {"patient_id": f"P-{number}"} for number in range(7)]
KEY = {"Idempotency-Key": "night run"}


@pytest.fixture
def app(either_app, monkeypatch):
    monkeypatch.setattr(batches, "SLICE_PANELS", 2)
    return either_app


@pytest.fixture
def before_slice(monkeypatch):
    """Runs an action once, when a small batch's slice from this patient on is to be scored."""
    actions, score = {}, batch_slices.assess_requests

    def act_and_score(*arguments):
        actions.pop(arguments[-1][0].panels[0].patient_id, lambda: None)()
        return score(*arguments)

    monkeypatch.setattr(batch_slices, "assess_requests", act_and_score)
    return actions


def send(app, panels=PANELS):
    return app.client.post(BATCH, json=panels, headers=KEY).json()


def test_a_batch_that_fails_midway_goes_on_when_it_is_sent_again(app, before_slice):
    def fail():
        raise outages.commit_unknown()

    before_slice["P-2"] = fail
    results = send(app)["results"]
    errors = [(one["error"]["status"], one["error"]["code"]) for one in results[2:]]
    assert errors == [(503, "commit_unknown")] * 2 + [(503, "database_unavailable")] * 3
    assert on_record(app) == {one["id"] for one in results[:2]}

    again = send(app)["results"]
    assert again[:2] == results[:2]
    assert [one["patient_id"] for one in again] == [one["patient_id"] for one in PANELS]
    assert on_record(app) == {one["id"] for one in again}
    assert send(app)["results"] == again
    assert send(app, PANELS[:1])["code"] == send(app, PANELS[1:])["code"] == "key_reused"


def test_a_batch_that_was_stored_whole_is_replayed_whole(app, monkeypatch):
    with monkeypatch.context() as as_first_released:
        as_first_released.setattr(batches, "SLICE_PANELS", 10_000)
        first = send(app, [*PANELS, {}])
    assert send(app, [*PANELS, {}]) == first


def test_a_model_withdrawn_midway_hides_no_critical_value(app, before_slice):
    def withdraw():
        with app.database.write() as connection:
            connection.execute(tables.active_versions.delete())

    before_slice["P-2"] = withdraw
    results = send(app, [*PANELS[:3], {"platelets": 5}])["results"]
    codes = [{cause["code"] for cause in one["error"]["errors"]} for one in results[2:]]
    assert ["critical_value" in found for found in codes] == [False, True]
    assert all("no_active_model" in found for found in codes)
    assert app.client.post(BATCH, json=PANELS).status_code == 409


def large(panels):
    return json.dumps(panels).ljust(2**20)


@pytest.fixture
def before_storing(monkeypatch):
    """Runs an action once, when the slice with this number is about to be stored."""
    actions, record, numbers = {}, batches.record, count()

    def act_and_record(*arguments):
        actions.pop(next(numbers), lambda: None)()
        return record(*arguments)

    monkeypatch.setattr(batches, "record", act_and_record)
    return actions


def test_a_prediction_and_a_small_batch_pass_a_large_batch(app, before_storing):
    is_midway, may_go_on = threading.Event(), threading.Event()
    before_storing[1] = lambda: (is_midway.set(), may_go_on.wait(60))
    with app.client as http, ThreadPoolExecutor(1) as sender:
        sent = sender.submit(http.post, BATCH, content=large(PANELS))
        assert is_midway.wait(60)
        assert predict(http).is_success
        assert http.post(BATCH, json=PANELS[:1]).json()["answered"] == 1
        assert not sent.done()
        may_go_on.set()
        assert sent.result().json()["answered"] == len(PANELS)


def test_child_processes_answer_as_this_one_does_with_ids_in_the_panels_order(app):
    panels = [*PANELS, {"platelets": 5}, "no panel", *PANELS]
    here, there = (
        app.client.post(BATCH, content=body).json()["results"]
        for body in (json.dumps(panels), large(panels))
    )
    ids = [one.pop("id") for one in here + there if "id" in one]
    assert there == here
    assert ids == sorted(on_record(app))
    assert app.client.post(BATCH, content=large([])).json()["results"] == []
    assert app.client.post(BATCH, content=large({})).json()["code"] == "malformed_body"


def test_a_large_batch_whose_child_dies_goes_on_when_it_is_sent_again(app, monkeypatch):
    def first_slice_only(*arguments):
        yield next(batch_slices._in_child(*arguments))
        os._exit(1)

    panels = PANELS * 2
    with monkeypatch.context() as dying:
        dying.setattr(batch_slices, "_in_child", first_slice_only)
        results = app.client.post(BATCH, content=large(panels), headers=KEY).json()["results"]
    answered = [one for one in results if "id" in one]
    assert {one["error"]["status"] for one in results[len(answered) :]} == {503}
    assert on_record(app) == {one["id"] for one in answered}

    again = app.client.post(BATCH, content=large(panels), headers=KEY).json()
    assert again["answered"] == len(panels)
    assert again["results"][: len(answered)] == answered
