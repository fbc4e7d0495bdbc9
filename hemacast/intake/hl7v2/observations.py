"""An order's OBX segments as reported results."""

import re
from collections.abc import Iterable
from datetime import datetime, tzinfo
from operator import itemgetter
from typing import NamedTuple

from hemacast.intake.hl7v2.message import Excerpt, Segment
from hemacast.intake.results.memo import Memo
from hemacast.intake.results.reported import Code, Reported, Status
from hemacast.intake.results.times import Span, read_past_time

Observation = tuple[int, Segment, list[str]]  # an OBX, with its position and its notes

OWN_SYSTEM = "99HEMACAST"
_STATUSES: dict[str, Status] = {
    **dict.fromkeys("FV", "final"),
    **dict.fromkeys("CAB", "corrected"),
    **dict.fromkeys("PRS", "preliminary"),
    **dict.fromkeys("IO", "pending"),
    **dict.fromkeys("DWXN", "withdrawn"),
    "U": "made_final",
    "": "unstated",
}
_CODED = ("CE", "CWE", "CNE")
_SENTENCE = re.compile(r"\W*[^\W\d]{2}\S*(\s+\S+){2}")
_FIGURE = re.compile(r"[<>= ]*[0-9.]")
_OFF_SCALE = ("<", ">")  # as abnormal flags
_OF_DESCRIPTION = (2, 3, 6, 8, 11)
_choose_description = itemgetter(*_OF_DESCRIPTION)


class _Description(NamedTuple):
    """What an OBX says beside its value and its time, which thousands of others say too."""

    kind: str
    codes: tuple[Code, ...]
    label: str
    units: tuple[str, ...]
    flags: tuple[str, ...]
    comparator: str
    status: Status
    deletes: bool


def _description(excerpt: Excerpt, sender: str) -> _Description:
    segment = Segment.from_excerpt(excerpt, _OF_DESCRIPTION)
    identifier, status = segment.components(3, 12), segment.first(11).upper()
    flags = tuple(repetition[0][0] for repetition in segment.repetitions(8))
    return _Description(
        segment.first(2),
        _codes(identifier, sender),
        identifier[1] or identifier[4],
        _units(segment),
        flags,
        next((flag for flag in flags if flag in _OFF_SCALE), ""),
        _STATUSES.get(status, "unrecognised"),
        status in ("D", "W"),
    )


_DESCRIPTIONS = Memo(_description)


def read_observations(
    observations: Iterable[Observation], shared: Reported, sender: str, zone: tzinfo
) -> list[Reported]:
    """`shared` is what the order says of them all."""
    results = []
    standing: dict[tuple[Code, ...], list[Reported]] = {}
    last_time, collected, issued = "", shared.collected, None
    for position, segment, notes in observations:
        described = _DESCRIPTIONS[segment.excerpt(_choose_description), sender]
        kind, codes, label, units, flags, comparator, status, deletes = described
        if (time := segment.first(14)) != last_time:
            last_time, (collected, issued) = time, _times(time, shared.collected, zone)
        if status == "made_final" and any(segment.components(5, 2)):
            status = "final"  # U need not repeat the value, but many senders do.
        result = Reported(
            f"segment {position}",
            codes,
            label,
            None,
            comparator,
            _texts(segment, kind),
            kind.upper() in ("NM", "SN"),
            units,
            shared.status if shared.status == "withdrawn" or status == "unstated" else status,
            collected,
            issued,
            shared.specimen,
            shared.specimen_type,
            shared.order,
            shared.service,
            notes,
            flags,
        )
        if (remarked := standing.get(codes)) and _is_remark(result, remarked[-1]):
            remarked[-1].comments += [*result.texts, *notes]
            continue
        if deletes:
            _withdraw(standing.pop(codes, ()), result)
        else:
            standing.setdefault(codes, []).append(result)
        results.append(result)
    return results


def _withdraw(results: Iterable[Reported], deletion: Reported) -> None:
    for earlier in results:
        # After a correction, a D that gives another value is about the one it replaced.
        if earlier.status != "corrected" or deletion.texts in (earlier.texts, ("",), ()):
            earlier.status = "withdrawn"


def _is_remark(later: Reported, earlier: Reported) -> bool:
    """Some systems repeat a number's code to add a line of text, such as whom they called."""
    is_sentence = bool(_SENTENCE.match(" ".join(later.texts)))
    is_number = bool(_FIGURE.match(" ".join(earlier.texts)))
    return is_sentence and is_number and later.status == earlier.status


def _times(text: str, ordered: Span | None, zone: tzinfo) -> tuple[Span | None, datetime | None]:
    """Of collection and issue. OBX-14 is often the analysis, so it counts only on another day."""
    observed = read_past_time(text, zone)
    is_as_ordered = ordered and not (observed and observed.gap(ordered).days)
    return ordered if is_as_ordered else observed, observed.start if observed else None


def _codes(identifier: list[str], sender: str) -> tuple[Code, ...]:
    """LOINC is sent under all kinds of system names, so any code may be one."""
    coded = [(identifier[n], identifier[n + 2]) for n in (0, 3, 9) if identifier[n]]
    return tuple(
        Code(sender, code, "hemacast" if system == OWN_SYSTEM else "loinc")
        for code, system in coded or [(identifier[1] or "?", "")]
    )


def _texts(observation: Segment, kind: str) -> tuple[str, ...]:
    if kind in _CODED and not observation.is_repeated(5):
        code, words = observation.components(5, 2)
        return tuple(filter(None, (words, code)))
    if kind == "SN" and not observation.is_repeated(5):
        comparator, number, separator, second = observation.components(5, 4)
        # With no separator between them, two numbers would run together as one.
        return (f"{comparator}{number}{separator.replace('.', '^') or (second and '^')}{second}",)
    return (observation.prose(5),)


def _units(observation: Segment) -> tuple[str, ...]:
    code, words, system, other = observation.components(6, 4)
    if code.endswith("10") or (code.endswith(("mm", "um")) and words == "3"):  # ^ was not escaped
        return (f"{code}^{words}^3" if system == "3" else f"{code}^{words}",)
    return tuple(filter(None, (code, words, other)))
