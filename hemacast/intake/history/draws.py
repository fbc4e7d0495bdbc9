"""Draws: each is one order's results for one collection, after all its corrections.

Reports are applied in the order in which they were written, so the order of arrival is immaterial.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter

from hemacast.intake.history.reports import OrderReport
from hemacast.intake.results import revisions
from hemacast.intake.results.recognition import CodeMaps, Result, recognise
from hemacast.intake.results.revisions import SAME_DRAW, Sent
from hemacast.intake.results.times import Span
from hemacast.intake.results.window import WINDOW

_collected_of = attrgetter("collected")


class Draw:
    __slots__ = (
        "_given",
        "_maps",
        "_results",
        "collected",
        "names",
        "refiled",
        "reports",
        "timing",
    )

    def __init__(self, first: OrderReport, maps: CodeMaps) -> None:
        self.reports, self._maps = [first], maps
        self.timing, self.names = first.timing, first.names
        # With no time of collection, the time of its first report.
        self.collected = first.timing.collected or Span(first.written, first.written)
        # The corrections that moved some of it to another patient; empty if they were erased.
        self.refiled: Sequence[OrderReport] | None = None
        self._results: list[Result] | None = None
        self._given: frozenset[str] | None = None

    def add(self, report: OrderReport) -> None:
        self.reports.append(report)
        self.names |= report.names
        has_results = bool(report.names)
        collected = (has_results and report.timing.collected) or self.timing.collected
        is_open = report.timing.is_open if has_results else self.timing.is_open
        self.timing = self.timing._replace(collected=collected, is_open=is_open)
        self.collected = collected or self.collected

    @property
    def results(self) -> list[Result]:
        if self._results is None:
            self._results = self._recognised()
        return self._results

    def _recognised(self) -> list[Result]:
        only, *others = self.reports
        is_refiled = self.refiled is not None
        is_plain = not (others or only.is_cancelled or is_refiled) and self.timing.collected
        if is_plain and all(map(_collected_of, only.results)):
            return only.recognised or [recognise(result, self._maps) for result in only.results]
        sent = self._less_refiled(self._sent()) if is_refiled else self._sent()
        dated = (
            one
            if one.collected and not self._has_moved(one.collected)
            else replace(one, collected=self.collected)
            for one, _ in sent
        )
        return [recognise(result, self._maps) for result in dated]

    @property
    def given(self) -> frozenset[str]:
        """The inputs that have a value now, readable or not."""
        if self._given is None:
            stated = [one.name for one in self.results if one.value is not None or one.unreadable]
            self._given = frozenset(filter(None, stated))
        return self._given

    def has(self, name: str) -> bool:
        return name in self.names and name in self.given

    def _less_refiled(self, sent: list[Sent]) -> list[Sent]:
        """Only the tests that a correction gave to another patient are withdrawn."""
        at = self.reports[-1].written
        if not self.refiled:
            return revisions.cancelled(sent, at)
        names = set[str]().union(*(report.names for report in self.refiled))
        codes = {code for report in self.refiled for one in report.results for code in one.codes}
        return [
            revisions.cancelled([one], at)[0]
            if not codes.isdisjoint(one.result.codes)
            or recognise(one.result, self._maps).name in names
            else one
            for one in sent
        ]

    def _has_moved(self, collected: Span) -> bool:
        """Whether this is the order's time as first reported, which was since corrected."""
        return collected != self.collected and any(
            report.timing.collected == collected for report in self.reports
        )

    def _sent(self) -> list[Sent]:
        sent: list[Sent] = []
        for position, report in enumerate(self.reports):
            later = [Sent(result, report.written) for result in report.results]
            if not sent:
                sent = later
            elif not self._is_stale(position):
                sent = revisions.revised(sent, later, self._maps)
        return sent

    def _is_stale(self, position: int) -> bool:
        """An original that is sent again under a new header must not undo its correction."""
        report, earlier = self.reports[position], self.reports[:position]
        return (
            not report.timing.amends
            and any(one.status == "corrected" for past in earlier for one in past.results)
            and any(past.results == report.results for past in earlier)
        )


def draws_of(
    reports: Sequence[OrderReport], records: Collection[str], maps: CodeMaps
) -> list[Draw]:
    """Of the patient with these records, oldest first."""
    if len(reports) == 1 and reports[0].refiled_to is None:
        return [Draw(reports[0], maps)]
    draws: list[Draw] = []
    by_hour: dict[tuple[str, int], list[Draw]] = defaultdict(list)
    last: dict[str, Draw] = {}
    for order, report in _with_orders(sorted(reports, key=_as_written)):
        hour = _hour(report)
        draw = _same_collection(by_hour, order, hour, report) if order in last else None
        if draw is None and order in last and _follows(last[order], report):
            draw = last[order]
        if draw is None:
            draws.append(draw := Draw(report, maps))
        else:
            draw.add(report)
        if report.refiled_to is not None and report.refiled_to not in records:
            draw.refiled = report.refiled
        by_hour[order, hour].append(draw)
        last[order] = draw
    return sorted(draws, key=lambda draw: (draw.collected.start, draw.reports[0].order))


def _same_collection(
    by_hour: Mapping[tuple[str, int], list[Draw]], order: str, hour: int, report: OrderReport
) -> Draw | None:
    near = (d for h in (hour, hour - 1, hour + 1) for d in by_hour.get((order, h), ()))
    return next((d for d in near if revisions.is_same_collection(d.timing, report.timing)), None)


def _with_orders(reports: Iterable[OrderReport]) -> Iterator[tuple[str, OrderReport]]:
    """A cancellation that has only the placer's number is about each order that came with it."""
    placed: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for report in reports:
        _, placer, filler = report.origin
        orders = {report.order: None}
        if placer:
            known = placed[report.order.partition("|")[0], placer.partition("^")[0]]
            if report.is_cancelled and not filler:
                orders = known or orders
            else:
                known |= orders
        yield from ((order, report) for order in orders)


def _as_written(report: OrderReport) -> tuple[object, ...]:
    """Within one second, what is preliminary comes first and a cancellation last."""
    return report.written, report.is_cancelled, not report.timing.is_open, report.id


def _hour(report: OrderReport) -> int:
    time = report.timing.collected.start if report.timing.collected else report.written
    return int(time.timestamp() // SAME_DRAW.total_seconds())


def _follows(draw: Draw, report: OrderReport) -> bool:
    """Whether a report with another time of collection, or with none, is about this draw."""
    amends = report.timing.amends or report.is_cancelled
    if report.timing.collected and draw.timing.collected:
        return revisions.may_revise(draw.timing, report.timing._replace(amends=amends))
    # With no times to compare, a finished order that brings the same tests again is a new one.
    is_more = draw.timing.is_open or draw.names.isdisjoint(report.names)
    return amends or (is_more and report.written - draw.reports[-1].written <= WINDOW)
