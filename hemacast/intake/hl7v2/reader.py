"""A result message's observations as reported results, order by order."""

import re
from collections.abc import Iterable
from datetime import UTC, tzinfo
from typing import NamedTuple
from zlib import crc32

from hemacast.errors import InvalidInput, TooLarge
from hemacast.intake.hl7v2.message import STANDARD, Message, Segment
from hemacast.intake.hl7v2.observations import OWN_SYSTEM as OWN_SYSTEM
from hemacast.intake.hl7v2.observations import Observation, read_observations
from hemacast.intake.hl7v2.patient import only_patient, read_identity
from hemacast.intake.results.memo import Memo
from hemacast.intake.results.reported import MAX_TEXT, Report, Reported, Status
from hemacast.intake.results.times import Span, read_past_time, read_stamp

RESULT_MESSAGES = (("ORU", "R01"), ("ORU", ""), ("ORU", "R30"), ("OUL", "R22"))
MAX_ORDERS = 500
_STATUS_OF_ORDER: dict[str, Status] = {"F": "final", "C": "corrected", "P": "preliminary"}
_CANCELLING = ("CA", "OC", "CR")
_NO_REQUEST = Segment("OBR", STANDARD)
_NOT_A_PATIENTS = frozenset("BCEFOQRV")  # SPM-11's controls and calibrators


class Oru(NamedTuple):
    report: Report
    orders: dict[str, bool]  # each order's number, and whether all that it names is cancelled
    patient: Segment | None
    numbers: dict[str, tuple[str, str]]  # each order's placer and filler fields, as they came


class _Order(NamedTuple):
    request: Segment
    control: Segment | None
    specimens: list[Segment]
    notes: list[str]
    observations: list[Observation]


def read_oru(message: Message, zone: tzinfo = UTC, facility: str = "") -> Oru:
    """`zone` is for a message that states none, and `facility` for an identifier's authority."""
    if message.kind not in RESULT_MESSAGES:
        raise InvalidInput("unsupported_message", "Only ORU^R01, ORU^R30 and OUL^R22 hold results.")
    written, zone = read_stamp(message.header.first(7), zone)
    report = Report(written=written)
    if patient := only_patient(message):
        report.identity = read_identity(patient, facility)
        named = report.identity.identifiers
        report.patient_id = named[0].value if named else None
        report.birth_date, report.sex = patient.first(7), patient.first(8)
    notes, orders = _grouped(message)
    report.results.append(Reported("NTE", comments=notes))
    oru, sender = Oru(report, {}, patient, {}), message.sender
    for order in orders:
        roles = [specimen.first(11) for specimen in order.specimens]
        if _is_own(order) or not _NOT_A_PATIENTS.isdisjoint(roles):
            continue
        shared = _shared(order, zone)
        number = shared.order or _stand_in_number(message, report.patient_id, shared.collected)
        shared.order = number
        oru.orders[number] = shared.status == "withdrawn" and oru.orders.get(number, True)
        request, control = order.request, order.control or order.request
        placer = request.as_sent(2) or control.as_sent(2)
        oru.numbers.setdefault(number, (placer, request.as_sent(3) or control.as_sent(3)))
        report.results += [shared, *read_observations(order.observations, shared, sender, zone)]
    return oru


def _is_own(order: _Order) -> bool:
    """One of our own assessments, come back. It bears the number of the order that it is about."""
    return OWN_SYSTEM in order.request.line and any(
        segment.components(3, 3)[::2] == ["result", OWN_SYSTEM]
        for _, segment, _ in order.observations
    )


def _grouped(message: Message) -> tuple[list[str], list[_Order]]:
    """The notes on the patient, and each OBR with the segments that follow it."""
    orders: list[_Order] = []
    patient_notes: list[str] = []
    notes, control = patient_notes, None
    # From version 2.6 an OBX before any order describes the patient, as a pregnancy does.
    of_patient = _Order(_NO_REQUEST, None, [], [], [])
    for position, segment in _in_order_of_oru(message):
        if segment.name == "OBX":
            notes = []
            (orders[-1] if orders else of_patient).observations.append((position, segment, notes))
        elif segment.name == "ORC":
            control = segment
        elif segment.name == "OBR":
            orders.append(_Order(segment, control, [], [], []))
            notes, control = orders[-1].notes, None
        elif segment.name == "NTE" and re.search(r"\w", note := segment.prose(3)):
            notes.append(note)
        elif segment.name == "ADD" and notes:
            notes[-1] = f"{notes[-1]} {segment.whole(1)}"[:MAX_TEXT]
        elif segment.name == "SPM" and not orders:
            raise InvalidInput("malformed_message", "An SPM comes before any OBR.")
        elif segment.name == "SPM":
            orders[-1].specimens.append(segment)
    if len(orders) > MAX_ORDERS:
        raise TooLarge("too_many_orders", f"A message has at most {MAX_ORDERS} OBR segments.")
    return patient_notes, [*orders, of_patient] if of_patient.observations else orders


def _in_order_of_oru(message: Message) -> Iterable[tuple[int, Segment]]:
    """The segments with their positions. An OUL has each SPM before its OBRs, and ORC after."""
    numbered = enumerate(message.segments, 2)
    if message.kind[0] != "OUL":
        return numbered
    ordered: list[tuple[int, Segment]] = []
    specimen, request_at = [], None
    for entry in numbered:
        name = entry[1].name
        if name == "SPM":
            specimen, request_at = [entry], None
        elif name == "OBR":
            request_at = len(ordered)
            ordered += [entry, *specimen]
        elif name == "ORC" and request_at is not None:
            ordered.insert(request_at, entry)
        elif request_at is not None or not specimen:  # not what describes the specimen itself
            ordered.append(entry)
    return ordered


def _shared(order: _Order, zone: tzinfo) -> Reported:
    """The order's notes, with what all its results have in common."""
    request, control = order.request, order.control or order.request
    specimen = order.specimens[0] if len(order.specimens) == 1 else None
    collected = (
        (specimen and read_past_time(specimen.first(17).partition("&")[0], zone))
        or read_past_time(request.first(7), zone)
        or read_past_time(request.first(8), zone)
    )
    filler, status = request.first(3) or control.first(3), request.first(25)
    placer = "" if filler else request.first(2) or control.first(2)
    is_cancelled = status == "X" or (order.control and control.first(1) in _CANCELLING)
    return Reported(
        "OBR",
        status="withdrawn" if is_cancelled else _STATUS_OF_ORDER.get(status, "unstated"),
        collected=collected,
        specimen=specimen.whole(2) if specimen else "",
        specimen_type=(specimen.whole(4) if specimen else request.first(15))[:200],
        order=f"filler {filler}" if filler else placer and f"placer {placer}",
        service=_SERVICES[tuple(request.components(4, 5))],
        comments=[] if is_cancelled else order.notes,
    )


def _service(
    code: str, name: str, _system: str, other_code: str, other_name: str
) -> tuple[int, ...]:
    """OBR-4's codes and names. They are only compared, and may be those of any test."""
    names = {one.strip().casefold() for one in (code, name, other_code, other_name)} - {""}
    return tuple(sorted(crc32(one.encode()) for one in names))


_SERVICES = Memo(_service)


def _stand_in_number(message: Message, patient_id: str | None, collected: Span | None) -> str:
    """For an order with no number. Unless it is plainly one draw, it joins no other message."""
    if patient_id and collected:
        return f"collection {patient_id} {collected.start}"
    return f"message {message.header.whole(10)}"
