"""The pipe-and-hat encoding of HL7 v2."""

import re
from collections.abc import Callable, Sequence
from itertools import repeat
from typing import NamedTuple, Self

from hemacast.errors import InvalidInput
from hemacast.intake.hl7v2.charsets import decoded
from hemacast.intake.results.reported import MAX_RESULTS, MAX_TEXT, check_count
from hemacast.intake.results.rich_text import MAX_MARKUP, plain_text

ER7 = "x-application/hl7-v2+er7"

_HEADER = re.compile(r"MSH([^\w\s])((?:(?!\1)[^\w\s]){2,4})[^\w\s]??\1")
_LINE_ENDS = "\n\x0b\x1c\ufeff"  # beside the standard one, with MLLP's framing and byte-order marks
_SEGMENT = re.compile(f"[^\r{_LINE_ENDS}]+")
_MAX_LINES = 8 * MAX_RESULTS  # blank ones included
_FILE_SEGMENTS = {"FHS", "BHS", "BTS", "FTS"}
MAX_HEADER = 2000
_MAX_FIELDS = 32  # No later one is read.
_NO_FIELDS = [""] * _MAX_FIELDS
_MAX_REPETITIONS = 30
# Delimiters, highlighting, layout such as `.br` and `.sp2`, and ASCII in hexadecimal.
_ESCAPES = r"[FSRETHN]|\.(?:br|sp|fi|nf|in|ti|sk|ce) ?[+-]?\d*|X(?:[0-7][0-9A-Fa-f])+"
_ESCAPED = str.maketrans(
    {"|": "\\F\\", "^": "\\S\\", "~": "\\R\\", "\\": "\\E\\", "&": "\\T\\"}
    | dict.fromkeys(map(chr, range(32)), " ")
)


class Delimiters(NamedTuple):
    field: str
    component: str
    repetition: str
    escape: str
    subcomponent: str

    def unescape(self, text: str) -> str:
        if self.escape not in text:
            return text
        mark = re.escape(self.escape)
        return re.sub(rf"{mark}({_ESCAPES}){mark}", lambda found: self._meaning(found[1]), text)

    def _meaning(self, sequence: str) -> str:
        if sequence[0] == "X":
            return re.sub(r"[\x00-\x1f]+", " ", bytes.fromhex(sequence[1:]).decode())
        return dict(zip("FSRETHN", (*self, "", ""), strict=True)).get(sequence, " ")


STANDARD = Delimiters(*"|^~\\&")
Excerpt = tuple[Delimiters, Sequence[str]]


class Segment:
    """Fields and components count from 1, as in the standard. What is absent is empty."""

    __slots__ = ("_delimiters", "_fields", "line", "name")

    def __init__(self, line: str, delimiters: Delimiters) -> None:
        self.line, self._delimiters = line, delimiters
        fields = line.split(delimiters.field, _MAX_FIELDS)
        self.name = fields[0]
        if self.name == "MSH":
            fields.insert(1, delimiters.field)
        if '""' in line:
            fields = ["" if field == '""' else field for field in fields]
        self._fields = fields + _NO_FIELDS[len(fields) :]

    def excerpt(self, choose: Callable[[list[str]], Sequence[str]]) -> Excerpt:
        """The fields that an `itemgetter` chooses, unread, to remember their meaning by."""
        return self._delimiters, choose(self._fields)

    @classmethod
    def from_excerpt(cls, excerpt: Excerpt, numbers: Sequence[int]) -> Self:
        """With just the chosen fields, which had these numbers."""
        segment = cls("", excerpt[0])
        for number, field in zip(numbers, excerpt[1], strict=True):
            segment._fields[number] = field
        return segment

    def _raw(self, field: int) -> str:
        marks = self._delimiters  # empty parts at the end mean nothing
        return self._fields[field][:MAX_TEXT].rstrip(marks.component + marks.repetition)

    def whole(self, field: int, limit: int = MAX_TEXT) -> str:
        raw, marks = self._fields[field][:limit], self._delimiters
        raw = raw and raw.rstrip(marks.component + marks.repetition)
        return (marks.unescape(raw) if marks.escape in raw else raw).strip()

    def prose(self, field: int) -> str:
        """A field that may be rich text, as plain text."""
        text = self.whole(field, MAX_MARKUP)
        return plain_text(text) if "{" in text or len(text) > MAX_TEXT else text

    def is_repeated(self, field: int) -> bool:
        return self._delimiters.repetition in self._raw(field)

    def components(self, field: int, count: int) -> list[str]:
        """Of the first repetition."""
        marks = self._delimiters
        raw = self._fields[field][:MAX_TEXT].partition(marks.repetition)[0]
        parts = (raw + marks.component * count).split(marks.component, count)[:count]
        return list(map(str.strip, map(marks.unescape, parts) if marks.escape in raw else parts))

    def first(self, field: int) -> str:
        raw = self._fields[field][:MAX_TEXT]
        if not raw or raw.isalnum():  # as most are, with nothing to take apart
            return raw
        marks = self._delimiters
        part = raw.partition(marks.repetition)[0].partition(marks.component)[0]
        return (marks.unescape(part) if marks.escape in part else part).strip()

    def repetitions(self, field: int) -> list[list[list[str]]]:
        """Each as its components, and each of those as its subcomponents."""
        marks, raw = self._delimiters, self._raw(field)
        if self._is_plain(raw):
            return [[[part] for part in raw.split("^")]] if raw else []
        return [
            [
                [
                    "" if p == '""' else marks.unescape(p).strip()
                    for p in c.split(marks.subcomponent)
                ]
                for c in repetition.split(marks.component)
            ]
            for repetition in raw.split(marks.repetition)[:_MAX_REPETITIONS]
        ]

    def as_sent(self, field: int) -> str:
        """The field in the standard delimiters, to be sent back."""
        raw = self._raw(field)
        return raw if self._is_plain(raw) else "~".join(map(joined, self.repetitions(field)))

    def _is_plain(self, raw: str) -> bool:
        """Whether it is only components, in the standard delimiters, with nothing to undo."""
        is_standard = self._delimiters is STANDARD
        return not raw or (is_standard and raw.replace("^", "").replace("-", "").isalnum())


class Message:
    __slots__ = ("facility", "header", "kind", "segments", "sender")

    def __init__(self, header: Segment, segments: list[Segment]) -> None:
        self.header, self.segments = header, segments  # those after the header
        self.kind = tuple(header.components(9, 2))  # its type and event
        application = header.first(3) or header.components(3, 2)[1]
        self.facility = header.first(4) or header.components(4, 2)[1]
        self.sender = "^".join(filter(None, (application, self.facility))) or "hl7v2"


def escaped(text: str) -> str:
    return text if text.isalnum() else text.translate(_ESCAPED)


def joined(components: list[list[str]]) -> str:
    """Components and their subcomponents, in the standard delimiters."""
    if not "".join(map("".join, components)).isalnum():
        components = [list(map(escaped, parts)) for parts in components]
    return "^".join(map("&".join, components)).rstrip("^")


def check_processing(message: Message, is_testing: bool) -> None:
    """Refuse a message that is not for production, unless this server is for testing."""
    if message.header.first(11) not in (("P", "T", "D") if is_testing else ("P",)):
        words = "MSH-11 is not P. A server with HEMACAST_HL7_TESTING=true takes T and D."
        raise InvalidInput("not_production", words)


def header_of(body: bytes) -> Message | None:
    """As much of an unreadable message as is needed to answer it."""
    text = body[:MAX_HEADER].decode("ascii", "replace")
    header = _HEADER.search(text)
    line = _SEGMENT.match(text, header.start()) if header else None
    try:
        return line and Message(Segment(line[0], _delimiters(line[0])), [])
    except InvalidInput:
        return None


def parse_message(body: bytes, content_type: str = "") -> Message:
    lines = _lines(decoded(body, content_type))
    delimiters = _delimiters(lines[0] if lines else "")
    if any(map(str.startswith, lines[1:], repeat("MSH"))):
        message = "The body holds several messages, which may be about several patients. "
        raise InvalidInput("several_messages", message + "Send one in each request.")
    header, *segments = [Segment(line, delimiters) for line in lines]
    return Message(header, segments)


def _lines(text: str) -> list[str]:
    for end in _LINE_ENDS:
        text = text.replace(end, "\r")
    parts = text.rstrip("\r").split("\r", _MAX_LINES)
    check_count(len(parts) if len(parts) > _MAX_LINES else len(parts) - parts.count(""))
    return [line for line in map(str.lstrip, parts) if line and line[:3] not in _FILE_SEGMENTS]


def _delimiters(line: str) -> Delimiters:
    if line.startswith("MSH|^~\\&|"):
        return STANDARD
    header = _HEADER.match(line)
    if not header or len(set(header[2])) < len(header[2]):
        raise _no_header()
    # A sender that uses no escapes or subcomponents may leave out their marks.
    return Delimiters(header[1], *header[2].ljust(4, "\r"))


def _no_header() -> InvalidInput:
    return InvalidInput("malformed_message", "An HL7 v2 message starts with an MSH segment.")
