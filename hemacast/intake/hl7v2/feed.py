"""What a message of the laboratory's feed says: about whom, which results, and which diagnoses."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from hashlib import blake2b
from operator import attrgetter

from hemacast.clock import now
from hemacast.errors import InvalidInput
from hemacast.intake.history.reports import OrderReport, Origin, names_among, to_keep, unread_among
from hemacast.intake.hl7v2.message import Message, Segment
from hemacast.intake.hl7v2.patient import identifiers_in, only_patient, read_identity, with_facility
from hemacast.intake.hl7v2.reader import RESULT_MESSAGES, Oru, read_oru
from hemacast.intake.results.diagnoses import Coded
from hemacast.intake.results.identity import Identity, identity_of, is_placeholder
from hemacast.intake.results.pregnancy_codes import pregnancy_results
from hemacast.intake.results.recognition import CodeMaps, Result, recognise
from hemacast.intake.results.reported import Reported
from hemacast.intake.results.revisions import Timing, timing_among
from hemacast.intake.results.times import Span, read_past_time, read_stamp

_UPDATING = ("A08", "A31")
_MERGING = ("A40", "A34", "A47")  # the last is a change of identifier
_DESCRIBING = ("A01", "A03", "A04", "A05", "A28")
_MAX_PATIENTS = 50
_name_of = attrgetter("name")


@dataclass(slots=True)
class Entry:
    """What a message says about one patient."""

    identity: Identity
    updates: bool = False  # whether its sex, birth date and death replace those on record
    absorbs: list[Identity] = field(default_factory=list)  # who turned out to be this patient
    reports: list[OrderReport] = field(default_factory=list)
    asides: list[OrderReport] = field(default_factory=list)  # only remarks, on an order of inputs?
    diagnoses: list[Coded] = field(default_factory=list)
    unread: list[Result] = field(default_factory=list)


@dataclass(slots=True)
class FeedMessage:
    digest: str
    written: datetime
    entries: list[Entry]  # none, if it holds nothing that Hemacast needs


def digest_of(message: Message) -> str:
    """Senders reuse MSH-10, and an engine that resends may stamp the rest of the header anew."""
    named = message.sender, message.header.whole(9), message.header.whole(10)
    text = "\r".join([*named, *[segment.line for segment in message.segments]])
    return blake2b(text.encode(), digest_size=16).hexdigest()


def read_feed_message(message: Message, maps: CodeMaps, zone: tzinfo) -> FeedMessage:
    kind, event = message.kind
    written, zone = read_stamp(message.header.first(7), zone)
    read = FeedMessage(digest_of(message), written or now(), [])
    if kind == "ADT":
        event = event or next((s.first(1) for s in message.segments if s.name == "EVN"), "")
        entries = _of_adt(message, event, read, maps, zone)
    elif (kind, event) in RESULT_MESSAGES:
        entries = (_of_results(part, read, maps, zone) for part in _by_patient(message))
    else:
        words = "The feed takes ORU^R01, ORU^R30, OUL^R22 and ADT messages."
        raise InvalidInput("unsupported_message", words)
    for entry in entries:
        if _is_named(entry.identity):
            if kind == "ADT" or entry.reports or entry.asides or entry.diagnoses or entry.unread:
                read.entries.append(entry)
        elif entry.absorbs or entry.unread or any(report.names for report in entry.reports):
            raise _unnamed("PID-3")
    return read


def _is_named(identity: Identity) -> bool:
    return bool(identity.identifiers) and not is_placeholder(identity.identifiers[0].value)


def _unnamed(where: str) -> InvalidInput:
    words = "holds no identifier of one patient. A social security or account number is not used."
    return InvalidInput("patient_id_needed", f"{where} {words}")


def _by_patient(message: Message) -> list[Message]:
    """A message may hold several patients, each with the segments that follow their PID."""
    starts = [n for n, segment in enumerate(message.segments) if segment.name == "PID"]
    if len(starts) > _MAX_PATIENTS:
        raise InvalidInput("several_patients", f"A message has at most {_MAX_PATIENTS} patients.")
    if len(starts) < 2:
        return [message]
    if any(segment.name in ("OBR", "OBX") for segment in message.segments[: starts[0]]):
        only_patient(message)
        return [message]
    ends = [*starts[1:], len(message.segments)]
    return [
        Message(message.header, message.segments[a:b]) for a, b in zip(starts, ends, strict=True)
    ]


def _of_adt(
    message: Message, event: str, read: FeedMessage, maps: CodeMaps, zone: tzinfo
) -> Iterator[Entry]:
    for part in _by_patient(message) if event in (*_UPDATING, *_MERGING, *_DESCRIBING) else ():
        pid = only_patient(part)
        if pid is None:
            raise _unnamed("PID-3")
        entry = Entry(read_identity(pid, message.facility), event not in _DESCRIBING)
        if event in _MERGING:
            merges = [segment for segment in part.segments if segment.name == "MRG"]
            entry.absorbs = [_absorbed(segment, entry.identity) for segment in merges]
            if not entry.absorbs or not all(map(_is_named, entry.absorbs)):
                raise _unnamed("MRG-1")
        _add_diagnoses(entry, part, read, maps, zone)
        yield entry


def _absorbed(merge: Segment, survivor: Identity) -> Identity:
    """A prior identifier that names no authority has the survivor's."""
    named = identity_of(identifiers_in(merge, 1), "", "")
    named = named if named.identifiers else identity_of(identifiers_in(merge, 4), "", "")
    return with_facility(named, survivor.identifiers[0].authority if survivor.identifiers else "")


def _of_results(message: Message, read: FeedMessage, maps: CodeMaps, zone: tzinfo) -> Entry:
    oru = read_oru(message, zone, message.facility)
    entry, sender = Entry(oru.report.identity), message.sender
    on_patient, *results = oru.report.results
    by_order: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        by_order[result.order].append(recognise(result, maps))
    for number, recognised in by_order.items():
        unread = unread_among(recognised)
        kept = to_keep(recognised, with_unmapped=True)
        has_inputs = any(map(_name_of, kept))
        is_needed = has_inputs or bool(unread) or any(one.source.cancels for one in kept)
        if not is_needed and not kept:
            continue
        order, origin = f"{sender}|{number}", _origin(oru, number)
        collected = recognised[0].source.collected
        if on_patient.comments and has_inputs:
            kept.append(
                recognise(Reported("NTE", order=number, comments=on_patient.comments), maps)
            )
        report = _report(order, kept, collected, read, origin)
        report.is_cancelled = oru.orders[number]
        (entry.reports if is_needed else entry.asides).append(report)
        entry.unread += unread
    _add_diagnoses(entry, message, read, maps, zone)
    return entry


def _origin(oru: Oru, number: str) -> Origin:
    identifiers = "~".join([one.as_sent for one in oru.report.identity.identifiers])
    return Origin(identifiers, *oru.numbers[number])


def _report(
    order: str, kept: list[Result], collected: Span | None, read: FeedMessage, origin: Origin
) -> OrderReport:
    results = [one.source for one in kept]
    _, amends, is_open = timing_among([one for one in results if one.codes or not one.cancels])
    # An order may repeat older results beside its own.
    times = filter(None, [one.source.collected for one in kept if one.name])
    timing = Timing(max(times, default=collected), amends, is_open)
    names = names_among(kept)
    return OrderReport(
        order, read.digest, read.written, timing, False, names, origin, results, recognised=kept
    )


def _add_diagnoses(
    entry: Entry, message: Message, read: FeedMessage, maps: CodeMaps, zone: tzinfo
) -> None:
    """From DG1, unless it is a working diagnosis or one that is being deleted."""
    for segment in message.segments:
        if segment.name == "DG1" and segment.first(6) != "W" and segment.first(21) != "D":
            noted = read_past_time(segment.first(5), zone) or Span(read.written, read.written)
            parts = segment.components(3, 6)
            entry.diagnoses += [
                Coded(parts[n + 2] or segment.first(2), parts[n], noted, "DG1")
                for n in (0, 3)
                if parts[n]
            ]
    for coded in entry.diagnoses:
        if said := [recognise(result, maps) for result in pregnancy_results([coded])]:
            entry.reports.append(_report(f"DG1 {coded.code}", said, coded.noted, read, Origin()))
