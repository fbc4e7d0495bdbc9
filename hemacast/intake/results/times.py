"""Times as FHIR and HL7 v2 write them: to the year, the month, the day or the instant."""

import re
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

_WRITTEN = re.compile(
    r"(18\d\d|19\d\d|2[01]\d\d)(?:-?(\d\d)(?:-?(\d\d)"
    r"(?:[T ]?(\d\d)(?::?(\d\d)(?::?(\d\d)(?:\.\d{1,9})?)?)?)?)?)?(Z|[+-]\d\d:?[0-5]\d)?",
    re.ASCII,
)
_TO_THE_SECOND = re.compile(r"(?:18|19|2[01])[0-9]{12}(?:[+-][0-9]{2}[0-5][0-9])?").fullmatch
_ONE_DAY = re.compile(r"(?:18|19|2[01])[0-9]{2}(-?)[0-9]{2}\1[0-9]{2}").fullmatch
_NO_TIME, _DAY = timedelta(), timedelta(days=1)
_LONGEST = 40
_SECOND = timedelta(seconds=1)
_CLOCK_SKEW = timedelta(days=2)


class Span(NamedTuple):
    """The first and last instant that a written time can mean."""

    start: datetime
    end: datetime

    def gap(self, other: "Span") -> timedelta:
        """How far apart their starts, or their ends, are."""
        if self is other:
            return _NO_TIME
        return max(abs(self.start - other.start), abs(self.end - other.end))


def read_time(text: str, zone: tzinfo = UTC) -> Span | None:
    """None if it is absent or malformed. `zone` is for a time that states none."""
    written = _as_written(text) if 0 < len(text) <= _LONGEST else None
    if written is None or written.start.tzinfo:
        return written
    start, end = written
    if end is not start:
        return Span(start.replace(tzinfo=zone), end.replace(tzinfo=zone))
    # With the zone itself, each comparison would work out its rules for summer time again.
    instant = datetime.combine(start, start.time(), timezone(zone.utcoffset(start) or _NO_TIME))
    return Span(instant, instant)


def read_stamp(text: str, zone: tzinfo) -> tuple[datetime | None, tzinfo]:
    """When a message was written, and the zone for its other times: the offset stated, if any."""
    span = read_past_time(text, zone)
    written = span and _as_written(text)
    return span and span.start, (written and written.start.tzinfo) or zone


@lru_cache(256)  # A message repeats its few times.
def _as_written(text: str) -> Span | None:
    if _TO_THE_SECOND(text):  # as HL7 v2 nearly always has it
        return _instant(f"{text[:8]}T{text[8:]}")
    written = _WRITTEN.fullmatch(text)
    if not written:
        return None
    year, month, day, hour, minute, second, offset = written.groups("")
    clock = f"{hour or '00'}{minute or '00'}{second}{offset}"
    first = _instant(f"{year}{month or '01'}{day or '01'}T{clock}")
    if hour or not first:
        return first
    width = _DAY if day else relativedelta(months=1 if month else 12)
    return Span(first.start, first.start + width - _SECOND)


def _instant(iso: str) -> Span | None:
    try:
        return Span(time := datetime.fromisoformat(iso), time)
    except ValueError:
        return None


def read_days(text: str) -> tuple[date, date] | None:
    """The first and last day that a written time can mean, as for a birth."""
    if _ONE_DAY(text):
        try:
            return (day := date.fromisoformat(text)), day
        except ValueError:
            return None
    span = read_time(text)
    return span and (span.start.date(), span.end.date())


def read_past_time(text: str, zone: tzinfo = UTC) -> Span | None:
    """A time in the future is a mistake, and would outrank every true one."""
    span = read_time(text, zone)
    return span if span and span.start < datetime.now(UTC) + _CLOCK_SKEW else None


def age_at(born: date, moment: datetime) -> float:
    """Completed years, as cohorts record them; below two years, completed months."""
    months = 12 * (moment.year - born.year) + moment.month - born.month
    # Who was born on a 31st completes a shorter month on its last day.
    if moment.day < born.day and (moment + _DAY).day != 1:
        months -= 1
    if months < 0:
        return -1
    return float(months // 12) if months >= 24 else round(months / 12, 9)
