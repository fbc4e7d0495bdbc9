"""What one message said about one order, in the form in which it is kept."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from itertools import starmap
from operator import attrgetter
from types import GenericAlias
from typing import Any, NamedTuple, Self

import orjson
from pydantic import TypeAdapter

from hemacast.intake.results.comments import comments_of
from hemacast.intake.results.flags import is_flag, is_marked_critical
from hemacast.intake.results.recognition import Result
from hemacast.intake.results.reported import Reported
from hemacast.intake.results.revisions import Timing
from hemacast.intake.results.times import Span

_values_of = attrgetter(*(one.name for one in fields(Reported)))
_COLUMN_TYPES: Any = GenericAlias(
    tuple, tuple(GenericAlias(list, f.type) for f in fields(Reported))
)
_COLUMNS: TypeAdapter[tuple[list[Any], ...]] = TypeAdapter(_COLUMN_TYPES)
_LOINC = re.compile(r"\d{1,7}-\d")
_NUMBER = re.compile(r"[<>= ]*[-+]?[.,]?\d")
UNMAPPED_ALARM = "unmapped alarm"  # stands among a report's names for such a result


class Origin(NamedTuple):
    """How the sender knows an order and its patient, as HL7 fields that go back with a result."""

    identifiers: str = ""
    placer: str = ""
    filler: str = ""


@dataclass(slots=True, eq=False)
class OrderReport:
    """Its results are parsed only when asked for, since most of a long history never is."""

    order: str  # the sender and its number for the order
    message: str  # a digest
    written: datetime
    timing: Timing
    is_cancelled: bool
    names: frozenset[str]  # the inputs among its results
    origin: Origin
    content: list[Reported] | bytes = field(repr=False)
    id: str = ""  # in the order of arrival
    record_id: str = ""
    refiled_to: str | None = None  # another record, to which a correction moved the order
    refiled: Sequence["OrderReport"] = field(default=(), repr=False)  # what that record has of it
    recognised: list[Result] | None = field(default=None, repr=False)  # if it has just been read
    packed: bytes | None = field(default=None, repr=False)

    @property
    def results(self) -> list[Reported]:
        if isinstance(self.content, bytes):
            self.content = _unpacked(self.content)
        return self.content

    def pack(self) -> None:
        """Do the work of `to_bytes` now, before a lock is taken. It must not change after."""
        self.packed = self.to_bytes()

    def to_bytes(self) -> bytes:
        if self.packed:
            return self.packed
        collected, amends, is_open = self.timing
        times = list(map(datetime.timestamp, (self.written, *(collected or ()))))
        head = self.order, self.message, times, amends, is_open, self.is_cancelled
        return (
            orjson.dumps([*head, sorted(self.names), *self.origin]) + b"\n" + _packed(self.results)
        )

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        head, _, results = stored.partition(b"\n")
        order, message, times, amends, is_open, is_cancelled, names, *origin = orjson.loads(head)
        written, *span = [datetime.fromtimestamp(time, UTC) for time in times]
        timing = Timing(Span(*span) if span else None, amends, is_open)
        return cls(
            order,
            message,
            written,
            timing,
            is_cancelled,
            frozenset(names),
            Origin(*origin),
            results,
        )


def _packed(results: Sequence[Reported]) -> bytes:
    """A column for each field, in their order. One in which all are alike has a single value."""
    columns = zip(*map(_values_of, results), strict=True)
    short = [one[:1] if one.count(one[0]) == len(one) else one for one in columns]
    return b"%d %b" % (len(results), orjson.dumps(short, default=tuple))


def _unpacked(packed: bytes) -> list[Reported]:
    written, _, short = packed.partition(b" ")
    count = int(written)
    columns = _COLUMNS.validate_json(short) if count else ()
    whole = [one * count if len(one) == 1 else one for one in columns]
    return list(starmap(Reported, zip(*whole, strict=True)))


def is_unmapped(result: Result) -> bool:
    """A number under a local code: it may be an input, until an admin says what the code is."""
    source = result.source
    if not result.unused or result.unused.code != "unmapped_code" or not source.texts:
        return False
    is_local = not any(_LOINC.fullmatch(code.code) for code in source.codes)
    return is_local and bool(source.codes) and bool(_NUMBER.match(source.texts[0]))


def is_unmapped_alarm(result: Result) -> bool:
    """Whether the laboratory marked as critical a value that may or may not be an input."""
    return not result.name and is_marked_critical(result) and is_unmapped(result)


def names_among(results: Sequence[Result]) -> frozenset[str]:
    names = [one.name or (UNMAPPED_ALARM if is_unmapped_alarm(one) else "") for one in results]
    return frozenset(filter(None, names))


def unread_among(results: Sequence[Result]) -> list[Result]:
    """Those that an admin should hear of."""
    return [
        one
        for one in results
        if one.unused
        and (one.unreadable or is_unmapped(one) or one.unused.code == "conflicting_codes")
    ]


def to_keep(results: Sequence[Result], with_unmapped: bool) -> list[Result]:
    """Of one order: its inputs, remarks, flags and cancellations. Other tests are dropped."""
    return [
        one
        for one in results
        if one.name
        # Remarks count as if the order held an input, which an earlier message may have brought.
        or comments_of(one, [one.source.order])
        or is_flag(one)
        or one.source.cancels
        or (with_unmapped and is_unmapped(one))
        or is_unmapped_alarm(one)
    ]
