"""Applying the work-up's tables to one panel."""

from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

from typing_extensions import TypedDict

from hemacast.errors import Notice
from hemacast.labs.catalogue import SECOND_LINE
from hemacast.labs.panel import Panel
from hemacast.labs.rules.workup.causes import CAUSES, Cause, Row, Status
from hemacast.labs.rules.workup.facts import REASSURING, Count, facts_of, may_be_carrier
from hemacast.labs.rules.workup.measures import MEASURES, with_worked_out
from hemacast.labs.rules.workup.next_steps import next_steps
from hemacast.labs.rules.workup.thresholds import GENERAL_THRESHOLDS

_TESTS = frozenset(SECOND_LINE)
_ODD_SIZES = ("microcytic", "macrocytic")
_TRAIT = "beta_thalassemia_trait"
_BY_EXCLUSION = frozenset({"inflammation", "kidney_disease"})  # these do not end the search
# The rows that can hold with no second-line test, so that a plain blood count skips the rest.
_ROWS_OF_THE_COUNT = {
    cause.name: [
        row for row in cause.rows if all(one.measure == "mch" for one in row.condition.comparisons)
    ]
    for cause in CAUSES
}


class CauseStatus(TypedDict):
    """What the tests say of one cause, because of which values, and by which guideline."""

    cause: str
    status: Status
    because: str
    source: str


class Workup(NamedTuple):
    causes: list[CauseStatus]
    next_tests: list[str]
    prompts: list[Notice]
    tested: list[str]  # the causes that are worth a sentence


class _Reading(NamedTuple):
    values: Mapping[str, float]
    facts: set[str]
    found: list[tuple[Status, Row | None]]  # for each cause


def work_up(panel: Panel, count: Count, thresholds: Mapping[str, float]) -> Workup:
    """It is empty for an unremarkable count with no further test. The panel has a hemoglobin.

    A status holds only if it holds wherever a value such as `<50` may lie.
    """
    own, *others = [_read(end.values, count, thresholds) for end in panel.interval_ends()]
    if not own.found:
        return Workup([], [], [], [])
    causes = [
        _described(cause, *found, own.values, panel, thresholds)
        for cause, found in zip(CAUSES, own.found, strict=True)
    ]
    facts = own.facts
    for other in (other for other in others if other.found):
        facts -= REASSURING - other.facts
        for entry, (status, _) in zip(causes, other.found, strict=True):
            if entry["status"] not in (status, "indeterminate"):
                facts.remove(f"{entry['cause']} {entry['status']}")
                facts.add(f"{entry['cause']} indeterminate")
                bounds = ", ".join(_amount(name, own.values, panel) for name in panel.comparators)
                entry["status"] = "indeterminate"
                entry["because"] = f"It depends on a value known only by its bound: {bounds}."
    explaining = {entry["cause"] for entry in causes if entry["status"] == "supported"}
    if "too low for a trait" in facts or "small cells" not in facts:
        explaining.discard(_TRAIT)
    if count.is_anemic and explaining <= _BY_EXCLUSION:
        facts.add("unexplained")
    tests, prompts = next_steps(frozenset(facts))
    tested = [
        cause.name
        for cause, entry in zip(CAUSES, causes, strict=True)
        if entry["status"] in ("supported", "indeterminate")
        or (count.is_anemic and not own.values.keys().isdisjoint(cause.tests))
    ]
    return Workup(causes, list(tests), list(prompts), tested)


def _read(given: Mapping[str, float], count: Count, thresholds: Mapping[str, float]) -> _Reading:
    is_tested = not _TESTS.isdisjoint(given)
    is_remarkable = count.is_anemic or count.size in _ODD_SIZES
    if not (is_tested or is_remarkable or may_be_carrier(given, count, thresholds)):
        return _Reading(given, set(), [])
    values = with_worked_out(given) if is_tested else given
    reading = _Reading(values, facts := facts_of(values, count, thresholds), [])
    for cause in CAUSES:
        status: Status = "untested"
        for row in cause.rows if is_tested else _ROWS_OF_THE_COUNT[cause.name]:
            if row.condition.holds(facts, values, thresholds):
                reading.found.append((status := row.status, row))
                break
        else:
            if is_tested and not values.keys().isdisjoint(cause.tests):
                status = "indeterminate"
            reading.found.append((status, None))
        facts.add(f"{cause.name} {status}")
    return reading


def _described(
    cause: Cause,
    status: Status,
    row: Row | None,
    values: Mapping[str, float],
    panel: Panel,
    thresholds: Mapping[str, float],
) -> CauseStatus:
    if status == "untested":
        return {
            "cause": cause.name,
            "status": status,
            "because": cause.untested,
            "source": cause.source,
        }
    if row is None:
        held = " and ".join(_amount(name, values, panel) for name in cause.tests if name in values)
        because = _sentence(f"{held} cannot settle it alone")
    else:
        clauses = [
            f"{_amount(measure, values, panel)} "
            + " and ".join(f"{one.words} {thresholds[one.threshold]:g}" for one in comparisons)
            for measure, comparisons in groupby(row.condition.comparisons, lambda one: one.measure)
        ]
        because = f"{_sentence('; '.join(clauses))} {row.remark}".strip()
    source = row.source if row else cause.source
    used = [one.threshold for one in row.condition.comparisons] if row else []
    if any(thresholds[name] != GENERAL_THRESHOLDS[name] for name in used):
        source += ", with this site's threshold"
    return {"cause": cause.name, "status": status, "because": because, "source": source}


def _amount(name: str, values: Mapping[str, float], panel: Panel) -> str:
    label, unit = MEASURES.get(name, (name, ""))
    number = f"{panel.comparators.get(name, '')}{round(panel.values.get(name, values[name]), 2):g}"
    return f"{label} {number}{'' if unit in ('', '%') else ' '}{unit}"


def _sentence(words: str) -> str:
    if not words or words.startswith("eGFR"):
        return words and f"{words}."
    return f"{words[0].upper()}{words[1:]}."
