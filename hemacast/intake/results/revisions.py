"""Applying a later message to the results that an order already has."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from hemacast.intake.results.comments import comments_by_result
from hemacast.intake.results.flags import is_flag
from hemacast.intake.results.recognition import CodeMaps, Result, recognise
from hemacast.intake.results.reported import Reported
from hemacast.intake.results.times import Span
from hemacast.intake.results.window import WINDOW

_AMENDING = ("corrected", "withdrawn")
_OPEN = ("preliminary", "pending")
SAME_DRAW = timedelta(hours=1)


class Sent(NamedTuple):
    result: Reported
    at: datetime  # when its message was written


def _amends(results: Sequence[Sent]) -> bool:
    return any(sent.result.status in _AMENDING for sent in results)


class Timing(NamedTuple):
    """What tells whether two reports with one order number are about one specimen."""

    collected: Span | None
    amends: bool
    is_open: bool  # more is to come

    def gap(self, other: "Timing") -> timedelta:
        mine, theirs = self.collected, other.collected
        return mine.gap(theirs) if mine and theirs else timedelta(0)


def timing_of(results: Sequence[Sent]) -> Timing:
    return timing_among([sent.result for sent in results])


def timing_among(results: Sequence[Reported]) -> Timing:
    collected = min(filter(None, [result.collected for result in results]), default=None)
    statuses = {result.status for result in results}
    return Timing(collected, not statuses.isdisjoint(_AMENDING), not statuses.isdisjoint(_OPEN))


def is_same_collection(earlier: Timing, later: Timing) -> bool:
    """An order number may be used again, as for a test that is repeated daily."""
    return earlier.gap(later) <= SAME_DRAW


def may_revise(earlier: Timing, later: Timing) -> bool:
    """Whether `later` follows up on `earlier`, though it gives another time of collection."""
    return later.amends or (earlier.is_open and earlier.gap(later) <= WINDOW)


def is_refiled(earlier: Timing, later: Timing) -> bool:
    """Whether `later`, about another patient, corrects results filed under the wrong one."""
    return later.amends and earlier.gap(later) <= WINDOW


def bearing_on_inputs(read: Sequence[Result]) -> list[Result]:
    """Inputs, and the comments and flags on them. Other tests are never stored."""
    remarks = {id(result) for result, _ in comments_by_result(read)}
    orders = {one.source.order for one in read if one.name}
    return [
        one
        for one in read
        if one.name or id(one) in remarks or (is_flag(one) and one.source.order in orders)
    ]


def worth_keeping(results: Sequence[Sent], maps: CodeMaps) -> list[Sent]:
    read = {recognise(sent.result, maps): sent.at for sent in results}
    return [
        Sent(replace(one.source, where="an earlier message"), read[one])
        for one in bearing_on_inputs(list(read))
    ]


def values_of(results: Sequence[Sent], maps: CodeMaps) -> set[tuple[object, ...]]:
    read = (recognise(sent.result, maps) for sent in results)
    return {
        (one.name, one.value, one.comparator, one.source.collected)
        for one in read
        if one.value is not None
    }


def revised(earlier: Sequence[Sent], later: Sequence[Sent], maps: CodeMaps) -> list[Sent]:
    """Each test stands as last sent, and one that the later message leaves out stays as it was."""
    before, after = _by_test(_less_cancelled(earlier, later), maps), _by_test(later, maps)
    name_of = {_code(sent): test for test, results in before.items() for sent in results}
    collected = max(filter(None, (sent.result.collected for sent in earlier)), default=None)
    for test, results in after.items():
        known = name_of.get(_code(results[0]), test)
        old = before.get(known, [])
        if old and results[0].result.status == "made_final":
            before[known] = [_made_final(sent) for sent in old]
        elif not old or _replaces(results, old):
            # A correction need not say again when the specimen was collected.
            before[known] = [
                Sent(replace(result, collected=result.collected or collected), at)
                for result, at in results
            ]
    return [sent for results in before.values() for sent in results]


def cancelled(results: Sequence[Sent], at: datetime) -> list[Sent]:
    return [Sent(replace(sent.result, status="withdrawn"), at) for sent in results]


def _less_cancelled(earlier: Sequence[Sent], later: Sequence[Sent]) -> Sequence[Sent]:
    """Many laboratories give all the tests of a specimen one number, and cancel them singly."""
    for order, at in (sent for sent in later if sent.result.cancels):
        earlier = [
            cancelled([sent], at)[0] if _is_of_service(sent.result, order) else sent
            for sent in earlier
        ]
    return earlier


def _is_of_service(result: Reported, order: Reported) -> bool:
    is_unnamed = not result.service or not order.service
    return is_unnamed or not set(result.service).isdisjoint(order.service)


def _code(sent: Sent) -> object:
    return sent.result.codes or tuple(sent.result.comments)


def _by_test(results: Sequence[Sent], maps: CodeMaps) -> dict[object, list[Sent]]:
    tests: dict[object, list[Sent]] = {}
    for sent in results:
        read = recognise(sent.result, maps)
        test = (read.name, read.is_percent) if read.name else _code(sent)
        tests.setdefault(test, []).append(sent)
    return tests


def _made_final(sent: Sent) -> Sent:
    is_preliminary = sent.result.status == "preliminary"
    return Sent(replace(sent.result, status="final"), sent.at) if is_preliminary else sent


def _replaces(new: Sequence[Sent], old: Sequence[Sent]) -> bool:
    """A message that was delayed on its way must not undo a later one."""
    if _amends(new):
        return new[0].at >= old[0].at or not _amends(old)
    was_corrected = any(sent.result.status == "corrected" for sent in old)
    return new[0].at > old[0].at if was_corrected else new[0].at >= old[0].at
