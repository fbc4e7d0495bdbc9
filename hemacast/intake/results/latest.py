"""Choosing, among the results for one input, the one that stands."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from hemacast.errors import Cause, InvalidInput
from hemacast.intake.results.recognition import NEUTROPHIL_KINDS, Result
from hemacast.intake.results.reported import Reported
from hemacast.labs.catalogue import DIFFERENTIAL, QUANTITIES
from hemacast.labs.relations import NEEDS_WBC, count_from_percent
from hemacast.labs.values import to_standard

_FIRMNESS = {"corrected": 2, "preliminary": 0}
_AGREEMENT = 0.02  # one value, rounded in two units
_REPLACED = Cause("superseded", "A later, firmer or directly measured result was used instead.")
LONG_AGO = datetime(1, 1, 2, tzinfo=UTC)


def collection_start(result: Result) -> datetime:
    return result.source.collected.start if result.source.collected else LONG_AGO


def contenders(results: Sequence[Result]) -> list[Result]:
    """The results that nothing outranks, in whatever order they were sent."""
    if len(results) == 1:
        return list(results)
    newest = max(map(collection_start, results))
    best = [
        result
        for result in results
        if (result.source.collected.end if result.source.collected else LONG_AGO) >= newest
    ]
    best = [result for result in best if not result.is_percent] or best
    # Firmness and time of issue rank the versions of a result, and not two collections.
    if len({result.source.collected for result in best}) > 1:
        return best
    firmest = max(_FIRMNESS.get(result.source.status, 1) for result in best)
    best = [result for result in best if _FIRMNESS.get(result.source.status, 1) == firmest]
    issued = [result.source.issued for result in best if result.source.issued]
    if len(issued) < len(best):
        return best
    last = max(issued)
    return [result for result in best if result.source.issued == last]


def latest(results: Sequence[Result]) -> Result:
    """The result that stands: unreadable if a contender is or they disagree, never an older one."""
    best = contenders(results)
    if len(best) == 1:
        return best[0]
    chosen = next((result for result in best if result.unreadable), None)
    if chosen is None:
        chosen = min(best, key=lambda result: (result.value, result.comparator))
        if not all(_agree(chosen, other) for other in best):
            message = f"{chosen.name} has results that differ, and none is known to be the latest."
            chosen = unreadable(chosen, Cause("conflicting_results", message, chosen.name))
    return chosen


def unreadable(result: Result, cause: Cause) -> Result:
    return replace(result, value=None, unreadable=True, unused=cause)


def _agree(one: Result, other: Result) -> bool:
    is_close = math.isclose(one.value or 0, other.value or 0, rel_tol=_AGREEMENT)
    return is_close and one.comparator == other.comparator


def latest_of_each(by_name: Mapping[str, Sequence[Result]]) -> dict[str, Result]:
    """Each input's standing result, with the differential as counts. The others learn why not."""
    chosen = {name: ones[0] if len(ones) == 1 else latest(ones) for name, ones in by_name.items()}
    for name, result in chosen.items():
        if result.is_percent and not result.unreadable:
            chosen[name] = _as_count(result, by_name.get("wbc", ()))
    segmented, bands = map(chosen.pop, NEUTROPHIL_KINDS, (None, None))
    total = chosen.get("neutrophils")
    if segmented and (not total or collection_start(segmented) > collection_start(total)):
        chosen["neutrophils"] = _neutrophils(segmented, bands)
    # A result that stands as it came has nothing to learn.
    others = [one for name, ones in by_name.items() for one in ones if one is not chosen.get(name)]
    used = {id(result.source): result for result in chosen.values()} if others else {}
    if bands and segmented and id(segmented.source) in used:
        used[id(bands.source)] = bands
    for result in others:
        standing = used.get(id(result.source))
        result.unused = standing.unused if standing else result.unused or _REPLACED
    return chosen


def _same_specimen(one: Reported, other: Reported) -> bool:
    if one.specimen and other.specimen and one.specimen != other.specimen:
        return False
    if one.collected and other.collected:
        is_named = bool(one.specimen and other.specimen)
        is_same_day = not one.collected.gap(other.collected).days
        return one.collected == other.collected or (is_named and is_same_day)
    return one.order == other.order


def _as_count(percent: Result, white_cells: Sequence[Result]) -> Result:
    name = percent.name or ""
    own = [wbc for wbc in white_cells if _same_specimen(wbc.source, percent.source)]
    wbc = latest(own) if own else None
    if wbc is None or wbc.value is None or wbc.comparator:
        return unreadable(percent, Cause("wbc_needed", f"{name} {NEEDS_WBC}.", name))
    return _derived(percent, name, count_from_percent(percent.value, wbc.value))


def _neutrophils(segmented: Result, bands: Result | None) -> Result:
    """A manual differential splits them, and leaves out the bands when it saw none."""
    parts = [segmented]
    if bands and _same_specimen(segmented.source, bands.source):
        parts.append(bands)
    for part in parts:
        if part.unreadable:
            return replace(part, name="neutrophils")
    return _derived(segmented, "neutrophils", sum(part.value or 0 for part in parts))


def _derived(result: Result, name: str, count: float) -> Result:
    quantity = QUANTITIES[name if name in DIFFERENTIAL else "neutrophils"]
    try:
        value = to_standard(quantity, round(count, 9), quantity.unit)
    except InvalidInput as refusal:
        return unreadable(result, refusal.causes[0])
    derived = result.copy()
    derived.name, derived.value, derived.is_percent, derived.is_derived = name, value, False, True
    return derived
