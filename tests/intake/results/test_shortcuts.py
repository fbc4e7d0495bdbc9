"""The short ways that common results take agree with the general ones."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from dateutil.relativedelta import relativedelta

from hemacast.intake.history.reports import OrderReport
from hemacast.intake.hl7v2.feed import read_feed_message
from hemacast.intake.hl7v2.message import parse_message
from hemacast.intake.results.memo import Memo
from hemacast.intake.results.recognition import recognise
from hemacast.intake.results.reconcile import reconcile
from hemacast.intake.results.reported import Code, Report, Reported
from hemacast.intake.results.times import age_at, read_days, read_time
from hemacast.labs.catalogue import QUANTITIES
from tests.support.feed import message, pid
from tests.support.messages import obr, obx, obxs


def numbers(name, unit):
    codes = (Code("", name, "hemacast"),)
    for text in ("0", ".5", "3.", "007.50", "1.234", "48", "130.5", "250000"):
        yield Reported("", codes, texts=(text,), units=(unit,), is_typed=True)


def test_a_plain_number_reads_as_one_with_a_sign_does():
    for name, quantity in QUANTITIES.items():
        for plain in (one for unit in (*quantity.units, "%") for one in numbers(name, unit)):
            signed = replace(plain, texts=(f"+{plain.texts[0]}",))
            short, long = recognise(plain, {}), recognise(signed, {})
            assert vars_of(short) == vars_of(long), plain


def vars_of(result):
    return result.name, result.value, result.is_percent, result.unreadable, result.unused


def test_uncontested_results_make_the_panel_that_they_make_beside_a_blank():
    chosen, when = random.Random(0), read_time("20250310083000")
    read = [recognise(one, {}) for n, q in QUANTITIES.items() for one in numbers(n, q.unit)]
    valued = [one.source for one in read if one.value is not None]
    for _ in range(300):
        status, collected = chosen.choice(["final", "preliminary"]), chosen.choice([when, None])
        some = [
            replace(one, collected=collected, status=status) for one in chosen.sample(valued, 5)
        ]
        short, long = (
            reconcile(Report(results, "P-1", "F", "19900601", when.start), {})
            for results in (some, [*some, Reported("")])
        )
        assert (short.panel, short.collected) == (long.panel, long.collected)
        assert (short.problems, short.critical) == (long.problems, long.critical)


def test_ages_are_the_calendars():
    for born in (datetime(2020, m, d, tzinfo=UTC) for m, d in ((1, 31), (2, 29), (3, 1), (8, 30))):
        assert age_at(born, born - timedelta(days=1)) == -1
        for moment in (born + timedelta(days=days) for days in range(1500)):
            age = relativedelta(moment, born)
            expected = age.years if age.years >= 2 else round(age.years + age.months / 12, 9)
            assert age_at(born, moment) == expected


def test_the_days_of_a_birth_are_those_of_its_time():
    for text in ("19900601", "1990-06-01", "1990-0601", "199002", "1990", "19900231", "17000101"):
        span = read_time(text)
        assert read_days(text) == (span and (span.start.date(), span.end.date()))


def test_a_report_is_stored_whole():
    flagged = obx("wbc", "<2", when="202503141200+0530").replace("|||||F", "||LL~A|||P")
    for segments in obxs(), [*obxs(wbc=None), flagged, "NTE|1||Checked\\.br\\twice, 5 µL"]:
        sent = parse_message(message(pid(), obr(), *segments).encode())
        (report,) = read_feed_message(sent, {}, UTC).entries[0].reports
        assert OrderReport.from_bytes(report.to_bytes()).results == report.results
    report.content = []
    assert OrderReport.from_bytes(report.to_bytes()).results == []


def test_a_memo_stays_small():
    memo = Memo(str.upper)
    assert memo[("x" * 5000,)] == "X" * 5000
    assert not memo
    assert [memo[(f"a{n}",)] for n in range(10_000)][-1] == "A9999"
    assert 0 < len(memo) < 5000
