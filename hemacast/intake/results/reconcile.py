"""One panel from a patient's report, with what was passed over and why."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache, partial

from hemacast.errors import Cause, InvalidInput, Notice
from hemacast.intake.results.cautions import caution, cautions
from hemacast.intake.results.flags import is_flag, is_unread_alarm
from hemacast.intake.results.identity import Identity
from hemacast.intake.results.latest import collection_start, contenders, latest_of_each
from hemacast.intake.results.pregnancy import trimester_at
from hemacast.intake.results.recognition import (
    NEUTROPHIL_KINDS,
    PREGNANCY_SOURCES,
    STANDING,
    CodeMaps,
    Result,
    recognise,
)
from hemacast.intake.results.reported import Report
from hemacast.intake.results.times import Span, age_at, read_days
from hemacast.intake.results.window import TOO_FAR_APART, less_outgrown, within_window
from hemacast.labs.analyte import NO_OWN, Own
from hemacast.labs.catalogue import ANALYTES, CHOICES, DIFFERENTIAL, MALE, QUANTITIES, SECOND_LINE
from hemacast.labs.panel import ABOUT_THE_PATIENT, Panel, checked_panel, refuse
from hemacast.labs.relations import DERIVATIONS
from hemacast.labs.rules.critical import critical_findings
from hemacast.labs.rules.limits import GENERAL_LIMITS, Limits
from hemacast.labs.values import to_standard

EARLIER_CRITICAL = "earlier_critical_value"
_AGE_DECIDES_UNDER = 18
_FIRST_LINE = frozenset(ANALYTES).difference(SECOND_LINE)
_ONLY_SOURCES = frozenset({*PREGNANCY_SOURCES, *NEUTROPHIL_KINDS})
_MAX_LABEL = 60
_STRAY_CRITICAL = Cause(
    "critical_result_apart",
    "That result could not be placed in this panel, and no assessment is given beside it.",
)


@dataclass(slots=True)
class Reconciled:
    """A report's panel, with the results behind it and what stands in its way."""

    panel: Panel  # the values that could be read
    results: list[Result]
    identity: Identity
    used: dict[str, Result] = field(default_factory=dict)
    collected: Span | None = None
    problems: list[Cause] = field(default_factory=list)  # each forbids an assessment
    limits: Limits = GENERAL_LIMITS  # by which `critical` is found
    stray: list[Notice] = field(default_factory=list)  # critical, but not placed in the panel

    @property
    def critical(self) -> list[Notice]:
        return [*_critical(self.panel, self.limits, self.used.values()), *self.stray]

    def panel_or_refusal(self) -> Panel | InvalidInput:
        return refuse(self.panel, self.problems) if self.problems else self.panel

    def warn(self, code: str, message: str, names: Iterable[str | None] | None = None) -> None:
        self.panel.warnings += caution(code, message, names)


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


@lru_cache(256)
def _scope(
    needed: frozenset[str], dated_by: frozenset[str]
) -> tuple[frozenset[str], frozenset[str], frozenset[str]]:
    """Both with their sources, and the inputs that must not be unreadable."""
    needed, dated_by = with_sources(needed | {"age"}), with_sources(dated_by)
    return needed, dated_by, needed & (_FIRST_LINE | dated_by)


def reconcile(
    report: Report,
    maps: CodeMaps,
    needed: Collection[str] = ANALYTES,
    dated_by: Collection[str] = _FIRST_LINE,
    limits: Limits = GENERAL_LIMITS,
    recognised: Sequence[Result] = (),
    own: Own = NO_OWN,
) -> Reconciled:
    """Make one panel of a report, and of any further results that are `recognised` already.

    The latest of `dated_by` gives the panel its date. No `needed` input may be unreadable, except
    a second-line test outside `dated_by`: the blood count is still worth an answer without it.
    """
    needed, dated_by, vital = _scope(frozenset(needed), frozenset(dated_by))
    read = [recognise(source, maps, own) for source in report.results]
    panel = Panel({}, patient_id=report.patient_id, own=own)
    reconciled = Reconciled(panel, [*read, *recognised], report.identity, limits=limits)
    by_name: dict[str, list[Result]] = {}
    apart: list[Result] = []
    if uncontested := _uncontested(reconciled.results):
        reconciled.collected = reconciled.results[0].source.collected
    else:
        reconciled.results = [*read, *map(Result.copy, recognised)]  # to learn why each is not used
        by_name, apart = _in_window(reconciled, report.birth_date, dated_by)
    pregnancy = {name: by_name.pop(name) for name in PREGNANCY_SOURCES if name in by_name}
    unreadable = _take_values(reconciled, uncontested or latest_of_each(by_name))
    moment = (
        reconciled.collected.start if reconciled.collected else report.written or datetime.now(UTC)
    )
    unreadable |= _add_patient(reconciled, report, moment, pregnancy)
    if unreadable:
        _note_unreadable(reconciled, unreadable, needed, vital)
    if not uncontested:
        _find_stray_critical(reconciled, by_name, apart)
    panel.unread = [] if uncontested else _unread(reconciled.results)
    _check(reconciled, unreadable)
    panel.warnings += cautions(
        report, reconciled.results, reconciled.used, reconciled.collected, needed
    )
    return reconciled


def _uncontested(results: Sequence[Result]) -> dict[str, Result] | None:
    """By name, if each is the one value of an input and all are of one collection, as is usual."""
    chosen: dict[str, Result] = {}
    collected = results[0].source.collected if results else None
    for one in results:
        if not one.name or one.value is None or one.is_percent or one.source.collected != collected:
            return None
        chosen[one.name] = one
    return chosen if len(chosen) == len(results) and _ONLY_SOURCES.isdisjoint(chosen) else None


def _in_window(
    reconciled: Reconciled, birth_date: str, dated_by: Collection[str]
) -> tuple[dict[str, list[Result]], list[Result]]:
    """Date the panel. Gives what `within_window` does."""
    given = [one for one in reconciled.results if one.value is not None or one.unreadable]
    reconciled.collected = collected = _date_of(given, dated_by)
    return within_window(less_outgrown(given, birth_date, collected), collected)


def _note_unreadable(
    reconciled: Reconciled,
    unreadable: dict[str, Cause],
    needed: frozenset[str],
    vital: frozenset[str],
) -> None:
    reconciled.problems = [cause for name, cause in unreadable.items() if name in vital]
    for name in sorted(unreadable.keys() & needed - vital):
        reconciled.warn("unreadable_results", f"Not used: {unreadable[name].message}")
    others = [name for name in unreadable if name not in needed]
    reconciled.warn("unreadable_results", "Sent, but unreadable and not needed here", others)


def _unread(results: Iterable[Result]) -> list[str]:
    """The tests that were sent with a value and are no input, by their names or codes."""
    sent = [one.source for one in results if not one.name and one.source.codes and not is_flag(one)]
    valued = (one for one in sent if one.number is not None or any(one.texts))
    return list(dict.fromkeys((one.label or one.codes[0].code)[:_MAX_LABEL] for one in valued))


def _date_of(given: Sequence[Result], dated_by: Collection[str]) -> Span | None:
    """The panel's date. Such things as the stage give it only if no other input does."""
    if len(times := {one.source.collected for one in given}) == 1:
        return times.pop()
    tests = [one for one in given if one.name not in ("age", "sex", *PREGNANCY_SOURCES)]
    own = [one for one in tests if one.name in dated_by]
    first_line = [one for one in tests if one.name not in SECOND_LINE]
    dating = [one for one in own if one.name not in STANDING] or own or first_line or tests or given
    return max(dating, key=collection_start).source.collected if dating else None


def _take_values(reconciled: Reconciled, chosen: dict[str, Result]) -> dict[str, Cause]:
    panel, unreadable = reconciled.panel, {}
    for name, result in chosen.items():
        if result.value is None:
            assert result.unused
            unreadable[name] = result.unused
            continue
        reconciled.used[name], panel.values[name] = result, result.value
        if result.comparator:
            panel.comparators[name] = result.comparator
        if result.is_derived:
            panel.derived.append(name)
    return unreadable


def _add_patient(
    reconciled: Reconciled, report: Report, moment: datetime, pregnancy: dict[str, list[Result]]
) -> dict[str, Cause]:
    panel, unreadable = reconciled.panel, {}
    if (sex := CHOICES["sex"].code(report.sex)) is not None:
        panel.values.setdefault("sex", sex)
    try:
        if report.birth_date:
            panel.comparators.pop("age", None)
            panel.values["age"] = _age(reconciled, report.birth_date, moment)
            panel.derived.append("age")
    except InvalidInput as refusal:
        if "age" not in panel.values:
            unreadable["age"] = refusal.causes[0]
    try:
        if pregnancy and "pregnancy_trimester" not in panel.values:
            trimester = trimester_at(moment, pregnancy)
            if trimester or (trimester == 0 and panel.values.get("sex") != MALE):
                panel.values["pregnancy_trimester"] = trimester or 0.0
                panel.derived.append("pregnancy_trimester")
    except InvalidInput as refusal:
        unreadable["pregnancy_trimester"] = refusal.causes[0]
    return unreadable


def _age(reconciled: Reconciled, birth_date: str, moment: datetime) -> float:
    born = read_days(birth_date)
    if born is None:
        raise InvalidInput("malformed_birth_date", "The birth date cannot be read.", "age")
    oldest, youngest = age_at(born[0], moment), age_at(born[1], moment)
    if oldest != youngest:
        if youngest < _AGE_DECIDES_UNDER:
            message = "The birth date is incomplete, and a child's age must be exact."
            raise InvalidInput("malformed_birth_date", message, "age")
        reconciled.warn("approximate_age", "The birth date is incomplete: age may be a year more.")
    return to_standard(QUANTITIES["age"], youngest, "years")


def _find_stray_critical(
    reconciled: Reconciled, by_name: dict[str, list[Result]], apart: Sequence[Result]
) -> None:
    """Find critical values among the results that are not used, and may be the current ones."""
    used = set(reconciled.used.values())
    left = [one for one in reconciled.results if one.name and one not in used]
    if all(one.is_percent and not one.unreadable for one in left):  # critical only as counts
        return
    critical = partial(_critical, reconciled.panel, reconciled.limits)
    own = critical(reconciled.used.values())
    rivals = [one for group in by_name.values() for one in contenders(group)]
    groups = [*([result] for result in (*rivals, *apart) if result not in used), apart]
    stray = {one["message"]: one for group in groups for one in critical(group) if one not in own}
    stray |= {one["message"]: one for one in _unread_alarms(reconciled)}
    if stray:
        reconciled.stray = list(stray.values())
        reconciled.problems.append(_STRAY_CRITICAL)
    earlier = [
        result
        for result in reconciled.results
        if result.unused is TOO_FAR_APART and result.name not in reconciled.used
    ]
    last_known = {result.name: result for result in sorted(earlier, key=collection_start)}
    names = [name for name, one in last_known.items() if critical([one]) and one not in apart]
    reconciled.warn(EARLIER_CRITICAL, "Critical when last measured, too long ago to be used", names)


def _unread_alarms(reconciled: Reconciled) -> Iterator[Notice]:
    for one in filter(is_unread_alarm, reconciled.results):
        is_current = one.name not in reconciled.used and one.unused is not TOO_FAR_APART
        if is_current and one.name in reconciled.limits.critical:
            message = (
                f"CRITICAL VALUE: The laboratory marked {one.name} as critical, and the value "
                "cannot be read here. See the laboratory's own report urgently."
            )
            yield {"code": "critical_value", "message": message}


def _critical(patient: Panel, limits: Limits, results: Iterable[Result]) -> list[Notice]:
    """Among these results alone, by the limits for this patient."""
    panel = Panel({n: v for n, v in patient.values.items() if n in ABOUT_THE_PATIENT})
    for one in results:
        if one.name and one.value is not None and not one.is_percent:
            panel.values[one.name] = one.value
            panel.comparators |= {one.name: one.comparator} if one.comparator else {}
    return critical_findings(panel, limits)


def _check(reconciled: Reconciled, unreadable: Collection[str]) -> None:
    """Contradictions, and derived values that would hide an unreadable one."""
    panel = reconciled.panel
    try:
        checked_panel(panel)
    except InvalidInput as refusal:
        reconciled.problems += refusal.causes
    for name in set(unreadable).intersection(panel.derived) if unreadable else ():
        del panel.values[name]
        panel.derived.remove(name)
