"""An Answer as a row of the record."""

from datetime import UTC, datetime
from hashlib import blake2b

from hemacast.callers import Caller
from hemacast.models.inference.answer import Answer
from hemacast.store.ids import new_id
from hemacast.store.packing import pack_answer
from hemacast.store.predictions import PredictionRow, Urgency

# Plain numbers, which are quicker to store.
_ROUTINE, _FINDING, _CRITICAL = map(int, (Urgency.ROUTINE, Urgency.FINDING, Urgency.CRITICAL))


def row_of(
    answer: Answer,
    caller: Caller,
    channel: str,
    collected: datetime | None = None,
    inputs_digest: str | None = None,
    id: str = "",
) -> PredictionRow:
    """Gives the answer its id, by default a new one."""
    answer.id = id or new_id()
    # orjson's own buffer is several times the size of its content.
    sent = bytes(memoryview(answer.to_json()))
    return PredictionRow(
        answer.id,
        answer.task,
        answer.trust.model["version"],
        caller.id,
        caller.name,
        channel,
        answer.result,
        _urgency(answer),
        inputs_digest,
        collected and collected.astimezone(UTC),
        sent,
        pack_answer(sent),
    )


def _urgency(answer: Answer) -> int:
    if answer.rules.critical:
        return _CRITICAL
    is_plain = answer.tone == "reassuring" and not answer.rules.abnormal
    return _ROUTINE if is_plain else _FINDING


def digest_of(inputs: bytes) -> str:
    return blake2b(inputs, digest_size=12).hexdigest()
