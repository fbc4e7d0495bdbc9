"""Assessing an HL7 v2 message, which may correct the orders behind earlier predictions."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from typing import NamedTuple

import orjson
import sqlalchemy as sa

from hemacast.callers import Caller
from hemacast.clock import now
from hemacast.errors import Cause, Conflict, InvalidInput, Unavailable
from hemacast.intake.hl7v2.message import Message, check_processing
from hemacast.intake.hl7v2.reader import Oru
from hemacast.intake.results import revisions
from hemacast.intake.results.reconcile import Reconciled
from hemacast.intake.results.revisions import Sent, Timing, timing_of
from hemacast.models.inference.answer import Answer
from hemacast.models.tasks.declaration import Task
from hemacast.services.assessing import ReportReader, assess_report, report_reader
from hemacast.services.recording import Receipt
from hemacast.services.site import Site
from hemacast.store import lab_orders, outcomes, patients, predictions
from hemacast.store.lab_orders import Earlier

_ATTEMPTS = 10


class _Overtaken(Unavailable):
    """Another message changed these orders meanwhile, so this one must be read again."""


class AssessedMessage(NamedTuple):
    answer: Answer
    stands: bool  # false for a message that is sent again after its answer was superseded


async def assess_message(
    site: Site, task: Task, message: Message, oru: Oru, caller: Caller
) -> AssessedMessage:
    check_processing(message, site.settings.takes_test_messages)
    if not message.header.whole(10):
        raise InvalidInput("message_id_needed", "MSH-10 is empty, so a resend could not be told.")
    for _ in range(_ATTEMPTS - 1):
        with suppress(_Overtaken):
            return await _attempt(site, task, message, oru, caller)
    return await _attempt(site, task, message, oru, caller)


async def _attempt(
    site: Site, task: Task, message: Message, oru: Oru, caller: Caller
) -> AssessedMessage:
    origin = caller.name, message.sender  # A key's name, unlike its id, outlives its replacement.
    revision, reconciled = await asyncio.to_thread(_read_revision, site, task, oru, origin)
    # Senders reuse MSH-10, and an engine that resends may stamp the rest of the header anew.
    content = _digest([segment.line for segment in message.segments])
    receipt = Receipt(_digest(*origin, task.name, message.header.whole(10), content), content)
    try:
        answer = await assess_report(
            site, task, reconciled, caller, "hl7v2", receipt, revision.store
        )
    except (InvalidInput, Conflict) as refusal:
        withdrawn = [
            Cause("prediction_withdrawn", f"The prediction {one} no longer stands.")
            for one in revision.withdrawn
        ]
        raise refusal.of([*refusal.causes, *withdrawn]) from None
    return AssessedMessage(answer, await asyncio.to_thread(_stands, site, answer.id))


def _read_revision(
    site: Site, task: Task, oru: Oru, origin: tuple[str, str]
) -> tuple["Revision", Reconciled]:
    reader = report_reader(site, task)
    with site.database.read() as connection:
        revision = Revision(connection, reader, oru, origin)
    return revision, revision.reconciled()


def _stands(site: Site, prediction_id: str) -> bool:
    with site.database.read() as connection:
        return predictions.successor_of(connection, prediction_id) is None


def _digest(*parts: object) -> str:
    return sha256(orjson.dumps(parts)).hexdigest()


class Revision:
    """What a message changes in earlier orders. `origin` is whose order numbers these are."""

    def __init__(
        self, connection: sa.Connection, reader: ReportReader, oru: Oru, origin: tuple[str, str]
    ) -> None:
        self._reader, self._report = reader, oru.report
        self._at = oru.report.written or now()
        keys = {number: _digest(*origin, number) for number in oru.orders}
        self._sent: dict[str, list[Sent]] = {key: [] for key in keys.values()}
        for result in oru.report.results:
            if result.order:
                self._sent[keys[result.order]].append(Sent(result, self._at))
        self._timings = {key: timing_of(sent) for key, sent in self._sent.items()}
        self._stored = self._as_stored(connection)
        self._found = self._of_this_patient(connection)
        self._own = self._matching(self._found, revisions.is_same_collection)
        self._own = self._own or self._matching(self._found, revisions.may_revise)
        amended = [key for key, timing in self._timings.items() if timing.amends and not self._own]
        others = lab_orders.predictions_of_anyone(connection, amended) if amended else []
        self._misfiled = self._matching(others, revisions.is_refiled)
        before = {key: sent for earlier in self._own for key, sent in earlier.orders.items()}
        self._orders = {key: self._revised(key, before.get(key, [])) for key in before | self._sent}
        # All that can be is worked out here, before the write lock.
        maps = reader.maps
        kept = {key: revisions.worth_keeping(sent, maps) for key, sent in self._orders.items()}
        self._packed = lab_orders.pack_orders(kept)
        self._outdated = {
            earlier.id
            for earlier in self._own
            if earlier.task == reader.task.name
            or any(
                not revisions.values_of(sent, maps) <= revisions.values_of(kept[key], maps)
                for key, sent in earlier.orders.items()
            )
        }
        self.withdrawn: list[str] = []

    def _as_stored(self, connection: sa.Connection) -> list[object]:
        starts = {key: one.collected and one.collected.start for key, one in self._timings.items()}
        return lab_orders.predictions_from(connection, self._report.patient_id, starts)

    def _of_this_patient(self, connection: sa.Connection) -> list[Earlier]:
        found = lab_orders.opened(connection, self._stored)
        found = [one for one in found if one.patient_id == self._report.patient_id]
        identifiers = self._report.identity.identifiers
        if not identifiers or not found:
            return found
        # The same number from another authority is another patient. Release 0.1.0 kept none.
        records = patients.with_ids(connection, {one.record_id for one in found if one.record_id})
        aliases = patients.aliases(connection)
        others = {
            one.id
            for one in records
            if one.identifier.as_sent
            and not one.identifier.is_from_authority_of(identifiers[0], aliases)
        }
        return [one for one in found if one.record_id not in others]

    def _matching(
        self, found: list[Earlier], matches: Callable[[Timing, Timing], bool]
    ) -> list[Earlier]:
        """Those with an order of this message that `matches`."""
        return [
            earlier
            for earlier in found
            if any(
                matches(timing_of(earlier.orders[key]), self._timings[key])
                for key in earlier.orders.keys() & self._sent.keys()
            )
        ]

    def _revised(self, key: str, earlier: list[Sent]) -> list[Sent]:
        later = self._sent.get(key, [])
        return revisions.revised(earlier, later, self._reader.maps) if earlier else later

    def reconciled(self) -> Reconciled:
        """The panel of this message, with what earlier ones gave and it leaves as it was."""
        results = [result for result in self._report.results if not result.order]
        results += [sent.result for order in self._orders.values() for sent in order]
        reconciled = self._reader.read(replace(self._report, results=results))
        in_message = {sent.result.where for order in self._sent.values() for sent in order}
        reused = [
            name for name, one in reconciled.used.items() if one.source.where not in in_message
        ]
        reconciled.warn("earlier_results_reused", "From an earlier message for this order", reused)
        replaced = [one.id for one in self._own if one.task == self._reader.task.name]
        reconciled.warn("supersedes", "This replaces the prediction", replaced)
        return reconciled

    def store(self, connection: sa.Connection, new_ids: list[str]) -> None:
        """Store the revised orders, under the new prediction if the message gave one."""
        prediction_id = new_ids[0] if new_ids else None
        if self._as_stored(connection) != self._stored:
            raise _Overtaken("overloaded", "Other messages keep changing this order. Try again.")
        for earlier in self._own:
            is_same_task = earlier.task == self._reader.task.name
            if is_same_task and prediction_id:
                predictions.supersede(connection, earlier.id, prediction_id)
                outcomes.hand_over(connection, earlier.id, prediction_id)
                lab_orders.set_orders(connection, earlier.id, None, {})
                continue
            if earlier.id in self._outdated:
                self._withdraw(connection, earlier)
            orders = {
                key: one
                for key, one in self._packed.items()
                if is_same_task or key in earlier.orders
            }
            lab_orders.set_orders(connection, earlier.id, earlier.patient_id, orders)
        for earlier in self._misfiled:
            self._withdraw(connection, earlier)
            lab_orders.set_orders(connection, earlier.id, None, {})
        if prediction_id:
            lab_orders.set_orders(connection, prediction_id, self._report.patient_id, self._packed)

    def _withdraw(self, connection: sa.Connection, earlier: Earlier) -> None:
        predictions.supersede(connection, earlier.id, predictions.WITHDRAWN)
        self.withdrawn.append(earlier.id)
