"""An analyser's flags, such as for platelet clumps, which say that a count may be false."""

import re
from collections.abc import Mapping, Sequence

from hemacast.errors import Notice
from hemacast.intake.results.recognition import Result

_SUSPECT = {"A", "W", "*"}
_PANIC = {"LL", "HH", "AA"}
_MAX_FLAGS = 20
_MAX_LABEL = 60
_EFFECTS = {
    re.compile(r"clump|7796-6|40741-1", re.IGNORECASE): "The platelet count may be falsely low.",
    re.compile(r"agglutin|50670-9", re.IGNORECASE): (
        "The red cell count may be falsely low, and the MCV, MCH and MCHC falsely high."
    ),
    re.compile(r"turbid|lipa?emi|hgb interf", re.IGNORECASE): "Hemoglobin may be falsely high.",
}


def is_flag(result: Result) -> bool:
    """Whether this row is a flag, raised or not, in place of a test."""
    source = result.source
    value = source.texts[0] if source.texts else ""
    is_bare = not value and source.number is None and bool(source.flags)
    return not result.name and bool(source.codes) and (value in ("T", "F") or is_bare)


def is_marked_critical(result: Result) -> bool:
    return not _PANIC.isdisjoint(result.source.flags) and result.source.status != "withdrawn"


def is_unread_alarm(result: Result) -> bool:
    """Whether the laboratory marked as critical a value that cannot be read."""
    return result.unreadable and is_marked_critical(result)


def _is_raised(result: Result) -> bool:
    source = result.source
    is_set = "T" in source.texts[:1] or (not any(source.texts) and "A" in source.flags)
    return is_set and source.status != "withdrawn"


def analyser_flags(results: Sequence[Result], used: Mapping[str, Result]) -> list[Notice]:
    """A warning for each flag on the orders that gave the `used` results."""
    raised = [one for one in results if not one.name and is_flag(one) and _is_raised(one)]
    marked = [name for name, one in used.items() if not _SUSPECT.isdisjoint(one.source.flags)]
    if not (raised or marked):
        return []
    orders = {(one.source.order, one.source.collected) for one in used.values()}
    messages = []
    for result in raised:
        source = result.source
        if (source.order, source.collected) in orders:
            code = source.codes[0].code
            effects = [e for sign, e in _EFFECTS.items() if sign.search(f"{source.label} {code}")]
            label = (source.label or code)[:_MAX_LABEL]
            messages.append(" ".join([f'The analyser raised the flag "{label}".', *effects]))
    if marked:
        names = ", ".join(sorted(marked))
        messages.append(f"Marked by the analyser as abnormal or unreliable: {names}.")
    return [{"code": "analyser_flag", "message": m} for m in dict.fromkeys(messages[-_MAX_FLAGS:])]
