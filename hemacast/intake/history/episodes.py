"""Which of a patient's results each assessment is made from.

A task without a diagnosis is assessed once for each draw that holds its first required result,
such as a hemoglobin. One with a diagnosis is assessed once, from the last blood before treatment.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import takewhile
from operator import itemgetter
from typing import NamedTuple

from hemacast.errors import Cause, Notice
from hemacast.intake.history.draws import Draw
from hemacast.intake.history.reports import UNMAPPED_ALARM, is_unmapped_alarm
from hemacast.intake.results.cautions import caution
from hemacast.intake.results.flags import is_unread_alarm
from hemacast.intake.results.latest import collection_start, latest, latest_of_each
from hemacast.intake.results.recognition import PREGNANCY_SOURCES, STANDING, Result, recognise
from hemacast.intake.results.reconcile import with_sources
from hemacast.intake.results.reported import Code, Reported
from hemacast.intake.results.revisions import SAME_DRAW
from hemacast.intake.results.times import Span
from hemacast.intake.results.window import WINDOW, window_of
from hemacast.labs.analyte import Choice, Range
from hemacast.labs.catalogue import DIFFERENTIAL
from hemacast.labs.numbers import just_inside
from hemacast.labs.panel import ABOUT_THE_PATIENT, Panel
from hemacast.labs.relations import DERIVATIONS
from hemacast.labs.rules.critical import critical_findings
from hemacast.labs.rules.limits import Limits
from hemacast.models.inference.version import ModelVersion
from hemacast.models.tasks.declaration import MAX_MISSING_SHARE, Task
from hemacast.models.tasks.outcomes import Survival

HEMOGLOBIN_FALL = "hemoglobin_fall"
BASELINE = timedelta(days=90)  # how long before treatment, or the diagnosis, blood still counts
_DISPUTED = (
    "Other results of the same specimen were since reported under another patient. Check whose "
    "blood gave these"
)
_UNMAPPED_CRITICAL = Cause(
    "critical_result_apart",
    "That result's code is not mapped, so no assessment is given beside it.",
)
_MAX_LABEL = 60
_FALL = 1.0  # g/dL: less is within a healthy person's variation from one count to the next

# After a bleed or a transfusion, those of another count would contradict the hemoglobin.
_MOVE_WITH_HEMOGLOBIN = frozenset({"hematocrit", "rbc"})


class Episode(NamedTuple):
    """The results for one assessment."""

    at: datetime
    anchor: Draw | None  # the draw that it is about
    results: list[Result]
    warnings: list[Notice]
    alarms: Sequence[Cause] = ()  # critical values that cannot be read, and forbid an assessment

    @property
    def has_fallen(self) -> bool:
        return HEMOGLOBIN_FALL in map(itemgetter("code"), self.warnings)


class Reach(NamedTuple):
    """What a task reads from a history."""

    names: frozenset[str]
    required: tuple[str, ...]  # the first one starts an episode
    watched: Mapping[str, Range]  # so does a value beyond one of these limits


def reach_of(task: Task, limits: Limits) -> Reach:
    required = tuple(name for name in task.required if name not in ABOUT_THE_PATIENT)
    # A task that rests on a value with critical limits speaks up for any critical value.
    watches = not needs_enrolment(task) and required[0] in limits.critical
    names = {*task.inputs, *task.context, *task.rule_inputs, *task.required, *ABOUT_THE_PATIENT}
    names |= {*DIFFERENTIAL, "platelets", UNMAPPED_ALARM} if watches else set()
    return Reach(with_sources(names), required, limits.critical if watches else {})


def needs_enrolment(task: Task) -> bool:
    """Whether results alone cannot show that the task applies to a patient."""
    has_test = any(name not in (*ABOUT_THE_PATIENT, *STANDING) for name in task.required)
    # A site's task was learned from patients whom the site chose.
    return (
        bool(task.diagnosis or task.definition)
        or isinstance(task.outcome, Survival)
        or not has_test
    )


def episodes_from(
    draws: Sequence[Draw], reach: Reach, since: datetime | None, limits: Limits
) -> Iterator[Episode]:
    """Newest first, back to the first one that a change to results from `since` on may reach."""
    until, start = None, reach.required[0]
    for position in reversed(range(len(draws))):
        draw = draws[position]
        at = draw.collected.start
        if until is not None and at >= until:
            continue
        if not draw.has(start) and not _alarms(draws, position, reach, limits):
            continue
        yield _episode(draws, position, reach, until)
        if not position:
            return
        # A new draw that follows all others takes nothing from the episode before it.
        is_new = (
            position == len(draws) - 1 and len(draw.reports) == len(_near(draws, position)) == 1
        )
        if since is not None and (at + SAME_DRAW < since or (is_new and at <= since)):
            return
        until = at


def _near(draws: Sequence[Draw], position: int) -> range:
    """The draws that were taken with this one."""
    at, first, last = draws[position].collected.start, position, position
    while first > 0 and at - draws[first - 1].collected.start <= SAME_DRAW:
        first -= 1
    while last + 1 < len(draws) and draws[last + 1].collected.start - at <= SAME_DRAW:
        last += 1
    return range(first, last + 1)


def _alarms(draws: Sequence[Draw], position: int, reach: Reach, limits: Limits) -> bool:
    """Whether the draw has a critical value that no episode around it would report."""
    draw = draws[position]
    near = (draws[n] for n in _near(draws, position))
    unmapped = _unmapped_alarms([draw], reach)
    is_watched = unmapped or not draw.names.isdisjoint(reach.watched)
    if not is_watched or any(one.has(reach.required[0]) for one in near):
        return False
    if unmapped or any(one.name in reach.watched and is_unread_alarm(one) for one in draw.results):
        return True
    by_name: dict[str, list[Result]] = defaultdict(list)
    for one in draw.results:
        if one.name and one.value is not None:
            by_name[one.name].append(replace(one))
    # Neutrophils may be critical only once they are worked out from a percentage.
    read = (*draw.results, *latest_of_each(by_name).values())
    counted = [one for one in read if one.value is not None and not one.is_percent]
    panel = Panel({one.name or "": one.value or 0 for one in counted if one.name in reach.watched})
    panel.comparators = {one.name or "": one.comparator for one in counted if one.comparator}
    return bool(critical_findings(panel, limits))


def _episode(draws: Sequence[Draw], position: int, reach: Reach, until: datetime | None) -> Episode:
    """The draw, with the latest result of each input that it lacks, up to the next episode."""
    anchor = draws[position]
    at = anchor.collected.start
    own, others = _around(draws, position, until) if len(draws) > 1 else (draws, ())
    critical = _critical_in(own, reach)
    results, used = _gathered(own, others, at, reach.names | critical if critical else reach.names)
    warnings = _of_draws(used)
    if position and "hemoglobin" in reach.required:
        warnings += _fall(anchor, (d for d in reversed(draws[:position]) if d.collected.start < at))
    return Episode(at, anchor, results, warnings, _unmapped_alarms(own, reach))


def _around(
    draws: Sequence[Draw], position: int, until: datetime | None
) -> tuple[Sequence[Draw], Sequence[Draw]]:
    """The draws taken with this one; and the others up to the next episode, latest first."""
    at = draws[position].collected.start
    own = [draws[n] for n in _near(draws, position) if _is_before(draws[n], at, until)]
    later = takewhile(lambda draw: _is_before(draw, at, until), draws[position + 1 :])
    return own, [draw for draw in reversed([*draws[:position], *later]) if draw not in own]


def _unmapped_alarms(draws: Iterable[Draw], reach: Reach) -> list[Cause]:
    labels = [
        f'"{(one.source.label or one.source.codes[0].code)[:_MAX_LABEL]}"'
        for draw in draws
        if UNMAPPED_ALARM in draw.names and UNMAPPED_ALARM in reach.names
        for one in filter(is_unmapped_alarm, draw.results)
    ]
    if not labels:
        return []
    message = (
        f"CRITICAL VALUE: The laboratory marked {', '.join(dict.fromkeys(labels))} as critical. "
        "See the laboratory's own report urgently."
    )
    return [Cause("critical_value", message), _UNMAPPED_CRITICAL]


def _critical_in(draws: Iterable[Draw], reach: Reach) -> set[str]:
    """A test that the task does not read, such as an INR, is part of it only when critical."""
    critical = set()
    for draw in draws:
        for one in () if draw.names <= reach.names else draw.results:
            if one.name and one.name in reach.watched:
                low, high = reach.watched[one.name]
                value = one.value
                is_within = value is None or low <= just_inside(value, one.comparator) <= high
                if not is_within or is_unread_alarm(one):
                    critical.add(one.name)
    return critical


def _is_before(draw: Draw, at: datetime, until: datetime | None) -> bool:
    """Whether it is not the next episode's."""
    collected = draw.collected.start
    return until is None or collected <= at or collected < until - SAME_DRAW


def _gathered(
    own: Sequence[Draw], others: Sequence[Draw], at: datetime, names: frozenset[str]
) -> tuple[list[Result], list[Draw]]:
    """What `own` have of these inputs, and each other one from the first of `others` with it."""
    used = [draw for draw in own if not draw.names.isdisjoint(names)]
    results = [one for draw in used for one in _chosen(draw, names)]
    if not others:
        return results, used
    lacking = set(names).difference(*(draw.given for draw in used))
    lacking.update(names.intersection(PREGNANCY_SOURCES))  # which are weighed all together
    for draw in others:
        if draw.names.isdisjoint(lacking):  # Its results are then never parsed.
            continue
        gap = abs(draw.collected.start - at)
        wanted = {name for name in draw.names & lacking if gap <= window_of(name)}
        if wanted and own and "hemoglobin" not in lacking and draw.has("hemoglobin"):
            wanted -= _MOVE_WITH_HEMOGLOBIN
        if wanted and (found := wanted & draw.given):
            used.append(draw)
            has_percentages = any(one.is_percent and one.name in found for one in draw.results)
            results += _chosen(draw, found | {"wbc"} if has_percentages else found)
            lacking -= found.difference(PREGNANCY_SOURCES)
    return results, used


def _chosen(draw: Draw, names: Collection[str]) -> list[Result]:
    """These inputs, with the remarks and flags on their order."""
    return [one for one in draw.results if not one.name or one.name in names]


def _of_draws(used: Sequence[Draw]) -> list[Notice]:
    names = [name for draw in used if not draw.timing.collected for name in draw.given - STANDING]
    undated = "Dated by their message, for want of a collection time"
    notices = caution("undated_results", undated, names)
    disputed = [name for draw in used if draw.refiled for name in draw.given]
    return notices + caution("identity_conflict", _DISPUTED, disputed) if disputed else notices


def _hemoglobin(draw: Draw) -> Result | None:
    if "hemoglobin" not in draw.names:
        return None
    valued = [one for one in draw.results if one.name == "hemoglobin" and one.value is not None]
    return latest(valued) if valued else None


def _fall(draw: Draw, earlier: Iterable[Draw]) -> list[Notice]:
    now = _hemoglobin(draw)
    counts = ((past, one) for past in earlier if (one := _hemoglobin(past)))
    past, before = next(counts, (None, None)) if now else (None, None)
    if not (now and now.value and past and before and before.value):
        return []
    if (fall := round(before.value - now.value, 2)) < _FALL:
        return []
    days = round((draw.collected.start - past.collected.start) / timedelta(days=1))
    when = f"{days} days earlier" if days > 1 else "a day earlier" if days else "hours earlier"
    message = (
        f"Hemoglobin has fallen by {fall:.1f} g/dL since the last count, {when}: from "
        f"{before.value:.1f} to {now.value:.1f} g/dL."
    )
    return caution(HEMOGLOBIN_FALL, message)


def baseline(
    draws: Sequence[Draw],
    version: ModelVersion,
    reach: Reach,
    stated: Mapping[str, float],
    period: tuple[datetime, datetime | None],
) -> Episode | None:
    """The last blood within `period` that is complete enough for the model, if there is any.

    `stated` are a clinician's values, such as the stage, which outrank the laboratory's.
    """
    first, end = period
    stated = {name: value for name, value in stated.items() if version.task.takes(name, value)}
    names = reach.names.difference(stated)
    measured = [n for n in version.model.inputs if n in names - STANDING - set(ABOUT_THE_PATIENT)]
    blood = [d for d in draws if first <= d.collected.start and (not end or d.collected.end < end)]
    chosen: list[Draw] = []
    for position in reversed(range(len(blood) if measured else 0)):
        last = blood[position]
        if last.names.isdisjoint(measured) or last.given.isdisjoint(measured):
            continue
        week = [d for d in blood[: position + 1] if last.collected.gap(d.collected) <= WINDOW]
        if _is_enough(version, measured, week):
            chosen = week[::-1]
            break
    if measured and not chosen:
        return None
    at = chosen[0].collected.start if chosen else first + BASELINE
    results, used = _gathered([], chosen, at, names - STANDING)
    results = [one for one in results if not end or collection_start(one) < end]
    results += _gathered([], draws[::-1], at, names & STANDING)[0]
    results += [_stated(version.task, name, value, at) for name, value in stated.items()]
    return Episode(at, chosen[0] if chosen else None, results, _of_draws(used))


def _is_enough(version: ModelVersion, measured: Sequence[str], draws: Sequence[Draw]) -> bool:
    given = set[str]().union(*(draw.given for draw in draws))
    given |= {one.name for one in DERIVATIONS if {one.first, one.second} <= given}
    given |= {"neutrophils"} if "segmented" in given else set()
    missing = set(measured) - given
    is_few = len(missing) <= MAX_MISSING_SHARE * len(version.model.inputs)
    return is_few and missing.isdisjoint(version.indispensable)


def _stated(task: Task, name: str, value: float, at: datetime) -> Result:
    result = Reported("the enrolment", (Code("", name, "hemacast"),), collected=Span(at, at))
    analyte = task.analytes[name]
    if isinstance(analyte, Choice):
        result.texts = (analyte.level(value),)
    else:
        result.number, result.units = value, (analyte.unit,) if analyte.unit else ()
    return recognise(result, {}, task.own)
