"""Assessing a group of requests and putting their answers on record in one commit."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from hemacast.callers import Caller
from hemacast.errors import FINDING_CODES, Cause, Conflict, InvalidInput, Refusal
from hemacast.intake.results.identity import Identifier, Identity
from hemacast.labs.catalogue import CHOICES
from hemacast.labs.panel import Panel
from hemacast.labs.rules.limits import Limits
from hemacast.models.inference.answer import Answer
from hemacast.models.inference.assess import assess, assess_without_model
from hemacast.models.inference.version import AnyVersion
from hemacast.models.tasks.declaration import Task
from hemacast.services import metrics
from hemacast.services.answers import digest_of, row_of
from hemacast.services.limits_cache import current_limits
from hemacast.services.model_cache import ModelCache
from hemacast.services.register import file_all
from hemacast.store import patients, predictions, receipts, tallies
from hemacast.store.database import Database, transaction
from hemacast.store.ids import new_id
from hemacast.store.predictions import PredictionRow
from hemacast.store.tasks import get_task

_PANELS_AT_ONCE = 250
_NOBODY = Identity()
_SEXES = {code: level for level, code in CHOICES["sex"].levels.items()}


class Recorded(NamedTuple):
    """An answer on record. It is held as its JSON, which takes a fifth of the memory."""

    row: PredictionRow
    identity: Identity = _NOBODY

    @property
    def json(self) -> bytes:
        return self.row.answer

    @property
    def answer(self) -> Answer:
        return Answer.from_json(self.row.answer)


Replies = list[Recorded | Refusal]  # one for each panel of a request
# Stores more beside a request's answers, given their ids. If it refuses, the request is undone.
AlsoStore = Callable[[sa.Connection, list[str]], None]


class Receipt(NamedTuple):
    """Identifies a request that may be sent again, so that it gets its first answers."""

    id: str
    request_hash: str


@dataclass(slots=True)
class AssessmentRequest:
    """Panels to assess for one task, and who asks through which channel."""

    task: str
    panels: Sequence[Panel | InvalidInput]  # a refusal here is counted and passed through
    caller: Caller
    channel: str
    explain: bool = True
    receipt: Receipt | None = None
    also_store: AlsoStore | None = None
    identity: Identity | None = None  # by default, each panel's own id, authority and sex
    collected: datetime | None = None
    may_reuse: bool = False  # whether the caller's standing prediction will do, if it is the same
    next_id: Callable[[], str] = new_id  # for each answer


def assess_and_record(
    database: Database, models: ModelCache, requests: Sequence[AssessmentRequest]
) -> list[Replies | Refusal]:
    """Score the requests together and commit once. Nothing is returned that is not stored."""
    with database.read() as connection:
        return record(connection, requests, assess_requests(connection, models, requests))


def record(
    connection: sa.Connection,
    requests: Sequence[AssessmentRequest],
    results: list[Replies | Refusal],
) -> list[Replies | Refusal]:
    """Commit what `assess_requests` gave, and return what each request is answered with."""
    with transaction(connection):
        counts = _record(connection, requests, results)
    metrics.count_answers(counts)
    return results


def assess_requests(
    connection: sa.Connection, models: ModelCache, requests: Sequence[AssessmentRequest]
) -> list[Replies | Refusal]:
    """Writes nothing. No answer may leave before `record` has stored it."""
    alike: dict[tuple[str, bool], list[int]] = defaultdict(list)
    for position, request in enumerate(requests):
        alike[request.task, request.explain].append(position)
    results: list[Replies | Refusal] = [[] for _ in requests]
    limits = current_limits(connection)
    for (task, explain), positions in alike.items():
        try:
            version = models.active(connection, task)
        except Conflict as refusal:
            for position in positions:
                results[position] = _unanswered(
                    get_task(connection, task), requests[position], refusal, limits
                )
            continue
        panels = [panel for position in positions for panel in requests[position].panels]
        answers = _in_slices(version, panels, explain, limits)
        for position in positions:
            request = requests[position]
            results[position] = [_reply(request, panel, next(answers)) for panel in request.panels]
    return results


def _unanswered(
    task: Task, request: AssessmentRequest, obstacle: Conflict, limits: Limits
) -> Conflict:
    """The refusal of a request that no model can answer, with what the rules found in it."""
    refusals = assess_without_model(task, request.panels, obstacle, limits)
    found = [
        Cause(code, f"Panel {number}: {message}" if len(refusals) > 1 else message)
        for number, refusal in enumerate(refusals, 1)
        for code, message, _ in refusal.causes
        if code in FINDING_CODES
    ]
    return obstacle.of([*obstacle.causes, *found])


def _in_slices(
    version: AnyVersion, panels: Sequence[Panel | InvalidInput], explain: bool, limits: Limits
) -> Iterator[Answer | InvalidInput]:
    for start in range(0, len(panels), _PANELS_AT_ONCE):
        yield from assess(version, panels[start : start + _PANELS_AT_ONCE], explain, limits)


def _reply(
    request: AssessmentRequest, panel: Panel | InvalidInput, answer: Answer | InvalidInput
) -> Recorded | InvalidInput:
    if isinstance(answer, InvalidInput):
        return answer
    assert isinstance(panel, Panel)
    digest = None
    if request.may_reuse:
        # The whole answer is compared, so that a new model or a new warning counts as a change.
        digest = digest_of(f"{request.caller.id} {request.collected}".encode() + answer.to_json())
    row = row_of(
        answer, request.caller, request.channel, request.collected, digest, request.next_id()
    )
    return Recorded(row, request.identity or _identity_in(panel))


def _identity_in(panel: Panel) -> Identity:
    if not panel.patient_id:
        return _NOBODY
    identifier = Identifier(panel.patient_id, panel.authority)
    return Identity((identifier,), _SEXES.get(panel.values.get("sex", -1), ""))


def _record(
    connection: sa.Connection,
    requests: Sequence[AssessmentRequest],
    results: list[Replies | Refusal],
) -> tallies.Counts:
    """Store the new answers. A request that is repeated or undone has its result replaced."""
    patients.lock_patients(connection)
    together: list[Recorded] = []
    counts: tallies.Counts = Counter()
    for position, request in enumerate(requests):
        result = results[position]
        if not (request.receipt or request.also_store or request.may_reuse):
            together += _answered(result)
        elif (instead := _record_alone(connection, request, result)) is not None:
            results[position] = instead
            continue
        for reply in result if isinstance(result, list) else [result]:
            if isinstance(reply, Refusal):
                counts[request.task, "refusal", reply.code] += 1
            else:
                counts[request.task, "result", reply.row.result] += 1
    _add(connection, together)
    tallies.add_counts(connection, counts)
    return counts


def _record_alone(
    connection: sa.Connection, request: AssessmentRequest, result: Replies | Refusal
) -> Replies | Refusal | None:
    """Store one request's answers, or else return what it gets in their place."""
    try:
        with connection.begin_nested():
            if request.receipt and not _claim(connection, request.receipt, result):
                return _replay(connection, request.receipt, result)
            answered = _answered(result)
            if standing := _add(connection, answered):
                return [Recorded(predictions.find_predictions(connection, [standing])[standing])]
            if request.also_store:
                request.also_store(connection, [one.row.id for one in answered])
    except Refusal as refusal:
        return refusal
    return None


def _add(connection: sa.Connection, answered: Sequence[Recorded]) -> str | None:
    """File the answers under their patients, or give the id of one that stands in their place."""
    records = file_all(connection, [one.identity for one in answered])
    rows = [(one.row, record) for one, record in zip(answered, records, strict=True)]
    match rows:
        case [(PredictionRow(inputs_digest=str(digest)), patients.PatientRecord(id=record_id))]:
            if standing := predictions.standing_with_inputs(connection, record_id, digest):
                return standing
    predictions.add_predictions(connection, rows)
    return None


def _answered(result: Replies | Refusal) -> list[Recorded]:
    replies = result if isinstance(result, list) else []
    return [reply for reply in replies if isinstance(reply, Recorded)]


def _claim(connection: sa.Connection, receipt: Receipt, result: Replies | Refusal) -> bool:
    """False if the receipt is taken. A request that got no answer at all leaves it unused."""
    if isinstance(result, Refusal) or not _answered(result):
        return receipts.find_receipt(connection, receipt.id) is None
    # A refusal may hold findings, which no erasure could find here, so it is not kept.
    entries = [one.row.id if isinstance(one, Recorded) else None for one in result]
    return receipts.add_receipt(connection, *receipt, entries)


def _replay(
    connection: sa.Connection, receipt: Receipt, afresh: Replies | Refusal
) -> Replies | Refusal:
    """What the earlier request with this receipt was answered with."""
    stored = receipts.find_receipt(connection, receipt.id)
    assert stored is not None  # the lock on patients keeps it from being deleted
    if stored["request_hash"] != receipt.request_hash:
        message = "This idempotency key was already used for a different request."
        return InvalidInput("key_reused", message)
    answers = predictions.find_predictions(connection, list(filter(None, stored["entries"])))

    def recall(position: int, entry: str | None) -> Recorded | InvalidInput:
        if entry in answers:
            return Recorded(answers[entry])
        if entry:
            return InvalidInput("prediction_erased", "This prediction has since been erased.")
        now = afresh[position] if isinstance(afresh, list) else afresh
        if isinstance(now, Refusal):
            return InvalidInput.of(now.causes)
        message = "This panel was refused when the key was first used. Send it with a new key."
        return InvalidInput("refused_before", message)

    return [recall(*entry) for entry in enumerate(stored["entries"])]
