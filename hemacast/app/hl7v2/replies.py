"""Replies in HL7 v2.5.1: an ACK, or an ORF^R04, which both acknowledges and holds results."""

from collections.abc import Sequence

from hemacast.app.hl7v2.answers import order_segments, status_of
from hemacast.app.hl7v2.segments import NO_NAME, coded, header, message_of, segment, stamp
from hemacast.errors import CRITICAL_CODES, Cause, InvalidInput, Refusal
from hemacast.intake.hl7v2.message import Message, escaped
from hemacast.intake.hl7v2.reader import Oru
from hemacast.models.inference.answer import Answer

_MAX_ACKNOWLEDGEMENT_TEXT = 80
_INTERNAL = "207^Application internal error"
_ERROR_CONDITIONS = {
    **dict.fromkeys(["malformed_message", "several_messages"], "100^Segment sequence error"),
    **dict.fromkeys(
        ["missing_input", "message_id_needed", "patient_id_needed"], "101^Required field missing"
    ),
    **dict.fromkeys(["not_a_number", "wrong_charset"], "102^Data type error"),
    **dict.fromkeys(["unknown_unit", "unknown_charset"], "103^Table value not found"),
    "unsupported_message": "200^Unsupported message type",
    "not_production": "202^Unsupported processing id",
}
# The message itself is turned away, whatever its results.
_REJECTING = ("unsupported_message", "not_production", "message_id_needed")
_COMMIT_VERDICTS = {"AA": "CA", "AE": "CE", "AR": "CR"}


def _opening(message: Message | None, kind: str, verdict: str, words: str) -> list[str]:
    theirs, mode, answered = {}, "", ""
    if message:
        field = message.header.as_sent
        theirs = {4: field(6), 5: field(3), 6: field(4)}
        mode, answered = message.header.first(11), escaped(message.header.whole(10))
    text = escaped(words[:_MAX_ACKNOWLEDGEMENT_TEXT])
    return [
        header(kind, theirs | {11: mode if mode in ("T", "D") else "P"}),
        segment("MSA", {1: verdict, 2: answered or "UNKNOWN"} | ({3: text} if text else {})),
    ]


def verdict_on(refusal: Refusal | None) -> str:
    """AE is for a message's content. AR is for its kind, and for a fault that may pass."""
    if refusal is None:
        return "AA"
    return "AE" if isinstance(refusal, InvalidInput) and refusal.code not in _REJECTING else "AR"


def acknowledgement(
    message: Message | None, verdict: str, causes: Sequence[Cause], words: str = "Could not assess"
) -> str:
    errors = [
        segment(
            "ERR",
            {
                3: f"{_ERROR_CONDITIONS.get(cause.code, _INTERNAL)}^HL70357",
                4: "E",
                5: coded(cause.code, cause.field or ""),
                7: escaped(cause.message),
            },
        )
        for cause in causes
    ]
    if causes and any(cause.code in CRITICAL_CODES for cause in causes):
        words = f"CRITICAL VALUE. {words}"
    event = message.kind[1] if message else ""
    kind = f"ACK^{event if event.isalnum() and len(event) == 3 else 'R01'}^ACK"
    return message_of([*_opening(message, kind, verdict, words), *errors])


def to_the_feed(message: Message | None, refusal: Refusal | None) -> list[str]:
    """The acknowledgments that MSH-15 and MSH-16 ask for, in order. Without them there is one."""
    verdict, causes = verdict_on(refusal), refusal.causes if refusal else ()
    on_commit, on_result = map(message.header.first, (15, 16)) if message else ("", "")
    verdicts = [verdict]
    if on_commit or on_result:
        unwanted = ("NE", "SU" if refusal else "ER")
        # CR is for a wrong type or mode alone: a sender tries again after CE.
        commit = _COMMIT_VERDICTS[verdict if isinstance(refusal, InvalidInput | None) else "AE"]
        verdicts = [] if on_commit in unwanted else [commit]
        if on_result and on_result not in unwanted and not (refusal and verdicts):
            verdicts.append(verdict)
    words = causes[0].message if causes else ""
    return [acknowledgement(message, one, causes, words) for one in verdicts]


def results(message: Message, oru: Oru, answer: Answer, stands: bool) -> str:
    """`stands` is false when a message is sent again after its prediction was superseded."""
    corrects = any(one["code"] == "supersedes" for one in answer.warnings)
    patient = escaped(answer.patient_id or "UNKNOWN")
    identifiers = "~".join(one.as_sent for one in oru.report.identity.identifiers)
    query = {1: stamp(), 2: "R", 3: "I", 4: "1", 7: "1^RD", 8: patient, 9: "RES", 10: "HEMACAST"}
    placer, _ = next(iter(oru.numbers.values()), ("", ""))
    request = {2: placer, 3: f"{answer.id}^HEMACAST"}
    return message_of(
        [
            *_opening(message, "ORF^R04^ORF_R04", "AA", answer.result if stands else "superseded"),
            segment("QRD", query),
            segment("PID", {1: "1", 3: identifiers or patient, 5: NO_NAME}),
            *order_segments(answer, status_of(answer, corrects, stands), request),
        ]
    )
