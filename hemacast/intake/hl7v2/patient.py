"""The patient of a message: PID's identifiers, sex, birth date and death."""

from collections.abc import Iterator
from datetime import UTC

from hemacast.intake.hl7v2.message import Message, Segment, joined
from hemacast.intake.results.identity import Identifier, Identity, identity_of
from hemacast.intake.results.reported import several_patients
from hemacast.intake.results.times import read_past_time
from hemacast.labs.panel import read_patient_id

_CX_COMPONENTS = 6
_URN_OF_TYPE = {"ISO": "urn:oid:", "UUID": "urn:uuid:"}
_DIED = {"Y": True, "N": False}


def only_patient(message: Message) -> Segment | None:
    patients = [segment for segment in message.segments if segment.name == "PID"]
    if len(patients) > 1 and len({tuple(map(p.whole, (2, 3, 5, 7, 8))) for p in patients}) > 1:
        raise several_patients()
    return patients[0] if patients else None


def read_identity(pid: Segment, facility: str = "") -> Identity:
    """`facility` is the authority of an identifier that names none."""
    # Some senders fill PID-29 for the living too, with zeros or the last day of time.
    died = _DIED.get(pid.first(30).upper(), True if read_past_time(pid.first(29), UTC) else None)
    stated = pid.first(8), pid.first(7), died
    social_security = pid.first(19).replace("-", "")
    for field in (3, 2):
        sent = [
            one
            for one in identifiers_in(pid, field)
            if one.type or one.value.replace("-", "") != social_security
        ]
        identity = identity_of(sent, *stated)
        if identity.identifiers:
            break
    return with_facility(identity, facility)


def with_facility(identity: Identity, facility: str) -> Identity:
    if all(one.authority for one in identity.identifiers):
        return identity
    named = (one._replace(authority=one.authority or facility) for one in identity.identifiers)
    return identity._replace(identifiers=tuple(named))


def as_cx(identifier: Identifier) -> str:
    """As it came, if it came in HL7 v2."""
    value, authority, _, kind, as_sent = identifier
    return as_sent or joined([[value], [""], [""], [authority], [kind]])


def identifiers_in(segment: Segment, field: int) -> Iterator[Identifier]:
    """From a field of the type CX, such as `123^^^HOSP&1.2.3&ISO^MR`."""
    for components in segment.repetitions(field):
        value, _, _, authority, kind, *_ = [*components, *[[""]] * 4]
        namespace, universal, universal_type, *_ = [*authority, "", ""]
        uri = universal and _URN_OF_TYPE.get(universal_type.upper(), "") + universal
        as_sent = joined(components[:_CX_COMPONENTS])
        yield Identifier(read_patient_id("&".join(value)), namespace or uri, uri, kind[0], as_sent)
