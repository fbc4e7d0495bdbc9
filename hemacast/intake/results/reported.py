"""What each format's reader produces: results as the sender wrote them."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from hemacast.errors import InvalidInput, TooLarge
from hemacast.intake.results.identity import Identity
from hemacast.intake.results.times import Span

MAX_RESULTS = 50_000
MAX_TEXT = 2000

Status = Literal[
    "corrected",
    "final",
    "preliminary",
    "unstated",
    "unrecognised",
    "pending",
    "withdrawn",
    "made_final",  # an earlier preliminary value is final, and is not sent again
]
Vocabulary = Literal["loinc", "hemacast", "local"]


class Code(NamedTuple):
    sender: str  # whose map of local codes applies
    code: str
    vocabulary: Vocabulary


@dataclass(slots=True)
class Reported:
    """One result. With no codes it only carries comments. Its fields are stored by position."""

    where: str
    codes: tuple[Code, ...] = ()
    label: str = ""
    number: float | None = None
    comparator: str = ""
    texts: tuple[str, ...] = ()  # the value in words or codes, the most telling first
    is_typed: bool = False  # the format declares the text a number, with a decimal point
    units: tuple[str, ...] = ()  # the most trusted first
    status: Status = "final"
    collected: Span | None = None
    issued: datetime | None = None
    specimen: str = ""
    specimen_type: str = ""
    order: str = ""  # the order or report that holds it
    service: tuple[int, ...] = ()  # digests of the names of what was ordered, such as a blood count
    comments: list[str] = field(default_factory=list)
    flags: tuple[str, ...] = ()  # the analyser's, such as H or A

    @property
    def cancels(self) -> bool:
        """Whether this is no result, but word that its order's `service` was cancelled."""
        return self.status == "withdrawn" and not self.codes


@dataclass(slots=True)
class Report:
    """All that one request says about one patient."""

    results: list[Reported] = field(default_factory=list)
    patient_id: str | None = None
    sex: str = ""
    birth_date: str = ""
    written: datetime | None = None
    identity: Identity = field(default_factory=Identity)
    unresolved: list[str] = field(default_factory=list)  # results named, but not included
    is_partial: bool = False  # one page of a longer list
    has_withheld: bool = False  # the sender says that it left results out


def check_count(count: int) -> None:
    if count > MAX_RESULTS:
        message = f"A request holds at most {MAX_RESULTS:,} results, resources or segments."
        raise TooLarge("too_many_results", message)


def several_patients() -> InvalidInput:
    message = "The request is about more than one patient. Send each patient separately."
    return InvalidInput("several_patients", message)
