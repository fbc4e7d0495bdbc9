"""One panel from a patient's report, with what was passed over and why."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from hemacast.models.clinical.critical import critical_findings
from hemacast.models.errors import Cause, InvalidInput
from hemacast.models.labs.catalogue import ANALYTES, CHOICES, DIFFERENTIAL, MALE, QUANTITIES
from hemacast.models.labs.panel import Notice, Panel, checked_panel
from hemacast.models.labs.relations import DERIVATIONS
from hemacast.models.labs.results.comments import comments_by_result
from hemacast.models.labs.results.latest import collection_start, contenders, latest_of_each
from hemacast.models.labs.results.pregnancy import trimester_at
from hemacast.models.labs.results.recognition import (
    NEUTROPHIL_KINDS,
    PREGNANCY_SOURCES,
    STANDING,
    CodeMaps,
    Result,
    recognise,
)
from hemacast.models.labs.results.reported import Report
from hemacast.models.labs.results.times import Span, age_at, read_time
from hemacast.models.labs.values import to_standard

WINDOW = timedelta(days=7)
_MAX_COMMENTS = 30
_AGE_DECIDES_UNDER = 18
_TOO_FAR_APART = Cause(
    "too_far_apart", f"It was collected more than {WINDOW.days} days from the latest result."
)
_UNDATED = Cause("undated", "It has no readable collection time, while other results have one.")
_STRAY_CRITICAL = Cause(
    "critical_result_apart",
    "That result could not be placed in this panel, and no assessment is given beside it.",
)
_DOUBTFUL_STATUSES = {
    "preliminary": ("preliminary_results", "Preliminary, and may change"),
    "unstated": ("unknown_status", "Not stated to be final"),
}


@dataclass(slots=True)
class Reading:
    panel: Panel  # the values that could be read
    results: list[Result]
    used: dict[str, Result] = field(default_factory=dict)
    collected: Span | None = None
    problems: list[Cause] = field(default_factory=list)  # each forbids an assessment
    critical: list[Notice] = field(default_factory=list)

    def panel_or_refusal(self) -> Panel | InvalidInput:
        return InvalidInput.of(self.problems) if self.problems else self.panel

    def warn(self, code: str, message: str, names: Iterable[str | None] | None = None) -> None:
        """With `names`, only if there are any."""
        if names is not None:
            listed = ", ".join(sorted({name for name in names if name}))
            if not listed:
                return
            message = f"{message}: {listed}."
        self.panel.warnings.append({"code": code, "message": message})


def with_sources(names: Collection[str]) -> frozenset[str]:
    """These inputs, and the results from which they can be worked out."""
    found = set(names)
    for derivation in DERIVATIONS:
        if derivation.name in names:
            found |= {derivation.first, derivation.second}
    if not found.isdisjoint(DIFFERENTIAL):
        found.add("wbc")
    if "neutrophils" in found:
        found.update(NEUTROPHIL_KINDS)
    if "pregnancy_trimester" in found:
        found.update(PREGNANCY_SOURCES)
    return frozenset(found)


def read_report(report: Report, maps: CodeMaps, needed: Collection[str] = ANALYTES) -> Reading:
    """The latest of the `needed` inputs dates the panel, and none of them may be unreadable."""
    needed = with_sources({*needed, "age"})
    results = [recognise(source, maps) for source in report.results]
    reading = Reading(Panel({}, patient_id=report.patient_id), results)
    given = [result for result in results if result.value is not None or result.unreadable]
    timed = [one for one in given if one.name not in STANDING and one.name != "age"]
    dating = [one for one in timed if one.name in needed] or timed or given
    if dating:
        reading.collected = max(dating, key=collection_start).source.collected
    by_name, apart = _within_window(given, reading.collected)
    pregnancy = {name: by_name.pop(name, []) for name in PREGNANCY_SOURCES}
    rivals = [one for group in by_name.values() for one in contenders(group)]
    unreadable = _take_values(reading, latest_of_each(by_name))
    moment = reading.collected.start if reading.collected else report.written or datetime.now(UTC)
    unreadable |= _add_patient(reading, report, moment, pregnancy)
    reading.problems = [cause for name, cause in unreadable.items() if name in needed]
    others = [name for name in unreadable if name not in needed]
    reading.warn("unreadable_results", "Sent, but unreadable and not needed here", others)
    _check(reading, unreadable, [*rivals, *apart])
    _warn_of_timing(reading, needed, apart)
    _warn_of_gaps(reading, report, needed)
    _add_comments(reading)
    return reading


def _within_window(
    given: Sequence[Result], collected: Span | None
) -> tuple[dict[str, list[Result]], list[Result]]:
    """The results that may be combined, and those left out that may yet be the current ones."""
    by_name: dict[str, list[Result]] = defaultdict(list)
    apart = []
    for result in given:
        own = result.source.collected
        if result.name in STANDING or not collected or (own and own.gap(collected) <= WINDOW):
            by_name[result.name or ""].append(result)
            continue
        result.unused = _TOO_FAR_APART if own else _UNDATED
        if not own or own.start > collected.start:
            apart.append(result)
    newest: dict[str | None, datetime] = {}
    for result in sorted(apart, key=collection_start):
        newest[result.name] = collection_start(result)
    return by_name, [one for one in apart if collection_start(one) == newest[one.name]]


def _take_values(reading: Reading, chosen: dict[str, Result]) -> dict[str, Cause]:
    panel, unreadable = reading.panel, {}
    for name, result in chosen.items():
        if result.value is None:
            assert result.unused
            unreadable[name] = result.unused
            continue
        reading.used[name], panel.values[name] = result, result.value
        if result.comparator:
            panel.comparators[name] = result.comparator
        if result.is_derived:
            panel.derived.append(name)
    return unreadable


def _add_patient(
    reading: Reading, report: Report, moment: datetime, pregnancy: dict[str, list[Result]]
) -> dict[str, Cause]:
    panel, unreadable = reading.panel, {}
    if (sex := CHOICES["sex"].code(report.sex)) is not None:
        panel.values.setdefault("sex", sex)
    try:
        if report.birth_date:
            panel.comparators.pop("age", None)
            panel.values["age"] = _age(reading, report.birth_date, moment)
            panel.derived.append("age")
    except InvalidInput as refusal:
        if "age" not in panel.values:
            unreadable["age"] = refusal.causes[0]
    try:
        if "pregnancy_trimester" not in panel.values:
            trimester = trimester_at(moment, pregnancy)
            if trimester or (trimester == 0 and panel.values.get("sex") != MALE):
                panel.values["pregnancy_trimester"] = trimester or 0.0
                panel.derived.append("pregnancy_trimester")
    except InvalidInput as refusal:
        unreadable["pregnancy_trimester"] = refusal.causes[0]
    return unreadable


def _age(reading: Reading, birth_date: str, moment: datetime) -> float:
    born = read_time(birth_date)
    if born is None:
        raise InvalidInput("malformed_birth_date", "The birth date cannot be read.", "age")
    oldest, youngest = age_at(born.start, moment), age_at(born.end, moment)
    if oldest != youngest:
        if youngest < _AGE_DECIDES_UNDER:
            message = "The birth date is incomplete, and a child's age must be exact."
            raise InvalidInput("malformed_birth_date", message, "age")
        reading.warn("approximate_age", "The birth date is incomplete: age may be a year more.")
    return to_standard(QUANTITIES["age"], youngest, "years")


def _check(reading: Reading, unreadable: Collection[str], others: Sequence[Result]) -> None:
    """Contradictions and critical values, the latter also among results that were not used."""
    panel = reading.panel
    own = critical_findings({name: _inside(result) for name, result in reading.used.items()})
    stray = {
        notice["message"]: notice
        for result in others
        if result.name and result.value is not None and not result.is_percent
        for notice in critical_findings({result.name: _inside(result)})
        if notice not in own
    }
    reading.critical = [*own, *stray.values()]
    if stray:
        reading.problems.append(_STRAY_CRITICAL)
    try:
        checked_panel(panel)
    except InvalidInput as refusal:
        reading.problems += refusal.causes
    for name in set(unreadable).intersection(panel.derived):
        del panel.values[name]
        panel.derived.remove(name)


def _inside(result: Result) -> float:
    """For `<50`, a value just below 50."""
    value = result.value or 0.0
    direction = {"<": -math.inf, ">": math.inf}.get(result.comparator, value)
    return math.nextafter(value, direction)


def _warn_of_timing(reading: Reading, needed: Collection[str], apart: Sequence[Result]) -> None:
    collected = reading.collected
    timed = {
        name: one.source.collected for name, one in reading.used.items() if name not in STANDING
    }
    if collected is None:
        if timed:
            reading.warn("undated_results", "No collection time was given, or none is readable.")
        return
    undated = [one.name for one in apart if not one.source.collected]
    reading.warn("undated_results", "Not used, for want of a collection time", undated)
    earlier = [name for name, own in timed.items() if own and own.gap(collected).days]
    reading.warn("results_combined", "Collected on another day than the latest result", earlier)
    left_out = [
        one.name
        for one in reading.results
        if one.unused is _TOO_FAR_APART and one.name in needed and one.name not in reading.used
    ]
    message = f"Not used, being more than {WINDOW.days} days from the latest result"
    reading.warn("results_too_far_apart", message, left_out)


def _warn_of_gaps(reading: Reading, report: Report, needed: Collection[str]) -> None:
    for status, (code, message) in _DOUBTFUL_STATUSES.items():
        names = [name for name, one in reading.used.items() if one.source.status == status]
        reading.warn(code, message, names)
    lacking = [
        one.name
        for one in reading.results
        if one.name in needed and one.value is None and not one.unreadable
        if _is_current(one, reading.collected)
        if one.name not in reading.used
        or collection_start(one) > collection_start(reading.used[one.name])
    ]
    reading.warn("results_without_value", "The latest is pending, withdrawn or empty", lacking)
    if report.unresolved:
        message = f"The request names {len(report.unresolved)} results that it does not hold."
        reading.warn("unresolved_references", message)
    if report.is_partial:
        reading.warn("partial_results", "Only one page of the patient's results was sent.")


def _is_current(result: Result, collected: Span | None) -> bool:
    own = result.source.collected
    return not own or not collected or own.start >= collected.start - WINDOW


def _add_comments(reading: Reading) -> None:
    comments = {
        text: None
        for result, texts in comments_by_result(reading.results)
        if _is_current(result, reading.collected)
        for text in texts
    }
    for text in list(comments)[:_MAX_COMMENTS]:
        reading.warn("lab_comment", f"Laboratory comment: {text}")
    if len(comments) > _MAX_COMMENTS:
        reading.warn("lab_comment", "The laboratory's report has more comments than these.")
