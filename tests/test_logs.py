import json

import pytest

from hemacast.logs import log_event


@pytest.fixture
def logged(capsys, monkeypatch):
    def with_demo(is_demo):
        monkeypatch.setenv("HEMACAST_DEMO", str(is_demo))
        log_event("job_started", job="7")
        log_event("outbox_waiting", "warning", reason="refused")
        return capsys.readouterr().err.splitlines()

    return with_demo


def test_each_event_is_a_line_of_json(logged):
    assert [json.loads(line)["event"] for line in logged(False)] == [
        "job_started",
        "outbox_waiting",
    ]


def test_the_demo_tells_only_what_went_wrong_and_in_words(logged):
    assert logged(True) == ["Warning: outbox_waiting, reason: refused"]
