"""A message of many orders is stored in several transactions, and says what a few would."""

import pytest

from hemacast.errors import Unavailable
from hemacast.services.feed import in_parts, receiving
from hemacast.services.large_messages import LARGE_BYTES
from tests.support.feed import chart, measured, message, pid, results, send, standing
from tests.support.messages import Hl7Reply, obr, obx, obxs, oru

DAYS = [f"2024{month:02}{day:02}083000" for month in (1, 2, 3) for day in range(1, 21)]
ORDERS = [
    [obr(f"F-{n}", day), *obxs({"hemoglobin": 9 + n % 3, "mcv": 72, "platelets": 200 + n})]
    for n, day in enumerate(DAYS)
]
FERRITIN = [obr("IRON", DAYS[0]), obx("ferritin", 6)]  # in the last part, for the first count
SEGMENTS = [segment for order in (*ORDERS, FERRITIN) for segment in order]
PADDING = "ZPD|" + "x" * LARGE_BYTES


def said(app, number="P-1"):
    return sorted(
        (measured(one)["platelets"], one["summary"]) for one in standing(app.clinician, number)
    )


def test_it_gives_what_its_orders_give_singly_and_supersedes_nothing(either_app):
    app, whole = either_app, message(pid(), *SEGMENTS)
    send(app, *(message(pid("P-2"), *order) for order in (FERRITIN, *ORDERS)))
    assert send(app, whole, whole) == "AA"
    assert said(app) == said(app, "P-2")
    assert len(chart(app.clinician)["assessments"]) == len(DAYS)


@pytest.mark.parametrize("step", ["Filing", "store_changes"])
def test_one_that_is_cut_short_is_completed_when_it_is_sent_again(fresh_app, monkeypatch, step):
    app, whole, real = fresh_app, message(pid(), *SEGMENTS), getattr(in_parts, step)
    steps = [real]

    def while_up(*arguments):
        if not steps:
            raise Unavailable("database_unavailable", "It is down.")
        return steps.pop()(*arguments)

    monkeypatch.setattr(in_parts, step, while_up)
    with pytest.raises(Unavailable) as refused:
        receiving.receive(app.site, [receiving.Delivery(whole.encode())])
    steps += [real] * 10
    assert refused.value.code == "commit_unknown"
    assert len(standing(app.clinician)) < len(DAYS)
    assert send(app, whole) == "AA"
    assert len(said(app)) == len(chart(app.clinician)["assessments"]) == len(DAYS)


@pytest.mark.parametrize("times", [1, 3])
def test_a_correction_that_overtakes_its_assessment_is_heeded(fresh_app, monkeypatch, times):
    app, whole, values = fresh_app, message(pid(), *SEGMENTS), [60 + n for n in range(times)]

    class Overtaken(in_parts.Reassessor):
        def changes(self, touched, stands):
            changes = super().changes(touched, stands)
            if touched and values:
                correction = message(
                    pid(), obr("F-30", DAYS[30]), obx("mcv", values.pop(), status="C")
                )
                receiving.receive(app.site, [receiving.Delivery(correction.encode())])
            return changes

    monkeypatch.setattr(in_parts, "Reassessor", Overtaken)
    assert send(app, whole) == "AA"
    answers = sorted(standing(app.clinician), key=lambda one: measured(one)["platelets"])
    assert [measured(one)["mcv"] for one in answers] == [72] * 30 + [60] + [72] * 29


def test_a_body_that_is_read_in_a_child_gets_the_same_replies(fresh_app):
    app = fresh_app
    assert send(app, f"{results()}\r{PADDING}", f"{results(who='PID|1')}\r{PADDING}") == "AE"
    assert len(standing(app.clinician)) == 1
    assert Hl7Reply(app, oru(*obxs(), PADDING)).verdict == "AA"
    assert Hl7Reply(app, oru(*obxs(), PADDING, mode="T", number=2)).errors == ["not_production"]
