"""Which results are close enough in time to be combined."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from hemacast.errors import Cause
from hemacast.intake.results.latest import collection_start
from hemacast.intake.results.recognition import STANDING, Result
from hemacast.intake.results.times import Span, read_time

WINDOW = timedelta(days=7)
# HbA2 rises through the first year, so one from then holds no longer than a blood count.
UNSETTLED_IN_INFANCY, INFANCY = "hba2", timedelta(days=366)
# How long a slower value holds, before or after the blood count. HbA2 is inherited.
_LONGER_WINDOWS = {
    **dict.fromkeys(["crp", "bilirubin", "ldh", "haptoglobin"], timedelta(days=14)),
    **dict.fromkeys(["iron", "tibc", "transferrin_saturation"], timedelta(days=30)),
    **dict.fromkeys(["ferritin", "folate", "creatinine"], timedelta(days=90)),
    **dict.fromkeys(["b12", "active_b12"], timedelta(days=180)),
    **dict.fromkeys(["hba2", *STANDING], timedelta.max),
}
_SLOWER = {name for name, window in _LONGER_WINDOWS.items() if window < timedelta.max}
_SAME_DAY = timedelta(days=1)
TOO_FAR_APART = Cause(
    "too_far_apart",
    f"It was collected too long from the panel's date: over {WINDOW.days} days, for most tests.",
)
UNDATED = Cause("undated", "It has no readable collection time, while other results have one.")


def window_of(name: str | None) -> timedelta:
    """How far from the panel's date this input may have been collected."""
    return _LONGER_WINDOWS.get(name or "", WINDOW)


def _of_the_day(given: Sequence[Result], collected: Span | None) -> set[str | None]:
    """The slower values drawn with the count. A later one may show treatment, not the cause."""
    return {
        one.name
        for one in given
        if one.name in _SLOWER
        and one.value is not None
        and (collected and (own := one.source.collected) and own.gap(collected) <= _SAME_DAY)
    }


def _is_near(result: Result, collected: Span, of_the_day: set[str | None]) -> bool:
    own, window = result.source.collected, window_of(result.name)
    if result.name in of_the_day and own and own.start > collected.start:
        window = _SAME_DAY
    return window == timedelta.max or bool(own and own.gap(collected) <= window)


def within_window(
    given: Sequence[Result], collected: Span | None
) -> tuple[dict[str, list[Result]], list[Result]]:
    """The results that may be combined, and those left out that may yet be the current ones."""
    by_name: dict[str, list[Result]] = defaultdict(list)
    apart, of_the_day = [], _of_the_day(given, collected)
    for result in given:
        own = result.source.collected
        if not collected or own == collected or _is_near(result, collected, of_the_day):
            by_name[result.name or ""].append(result)
            continue
        result.unused = TOO_FAR_APART if own else UNDATED
        if not own or own.start > collected.start:
            apart.append(result)
    if not apart:
        return by_name, apart
    newest: dict[str | None, datetime] = {}
    for result in sorted(apart, key=collection_start):
        newest[result.name] = collection_start(result)
    return by_name, [one for one in apart if collection_start(one) == newest[one.name]]


def less_outgrown(given: list[Result], birth_date: str, collected: Span | None) -> list[Result]:
    """Without the results from infancy that say nothing of the patient by now."""
    outgrown = [
        one
        for one in given
        if one.name == UNSETTLED_IN_INFANCY and (own := one.source.collected) and collected
        if (born := read_time(birth_date)) and own.start - born.end < INFANCY
        if collected.start - own.start > WINDOW
    ]
    for one in outgrown:
        one.unused = TOO_FAR_APART
    return [one for one in given if one not in outgrown] if outgrown else given
