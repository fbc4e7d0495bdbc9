"""What the feed's messages change in the register: new patients, details, merges and diagnoses."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

import sqlalchemy as sa

from hemacast.intake.hl7v2.feed import Entry
from hemacast.intake.results.diagnoses import Coded, DiagnosisCode, has_diagnosis
from hemacast.intake.results.identity import Identity
from hemacast.models.tasks.declaration import Task
from hemacast.services.register import Register, register_for
from hemacast.store import audit, diagnosis_codes, patients, worklist
from hemacast.store.patients import PatientRecord
from hemacast.store.tasks import every_task


class Admissions:
    """For one transaction. `altered` are the records whose patients need a whole reassessment."""

    def __init__(self, connection: sa.Connection, entries: Sequence[Entry]) -> None:
        self._connection = connection
        named = (who for entry in entries for who in (entry.identity, *entry.absorbs))
        self.register: Register = register_for(connection, named)
        self.altered: list[PatientRecord] = []

    def admit(self, entry: Entry, sender: str, written: datetime) -> PatientRecord:
        """The record that the entry's results are filed under."""
        register, identity = self.register, entry.identity
        known = register.with_identifier(identity.identifiers[0])
        before = [(one.sex, one.birth_date) for one in known]
        had_died = any(one.has_died for one in known)
        if entry.updates and known:
            self._update(known, identity, written)
        # An update that a later one overtook is still about the patient with its identifier.
        is_outdated = entry.updates and known and known[0].stated_at > written.timestamp()
        record = register.file(Identity(identity.identifiers) if is_outdated else identity)
        if entry.updates and not known:
            record.stated_at = written.timestamp()
        self._join_named(record, identity, sender)
        for absorbed in entry.absorbs:
            self._absorb(record, absorbed, sender)
        self._diagnose(record, entry.diagnoses, sender)
        after = [(one.sex, one.birth_date) for one in known]
        if before != after or (not known and record.joined_to):
            self.altered.append(record)
        is_news = entry.absorbs or not had_died
        if identity.has_died and is_news and (patient := register.patient_of(record)).has_died:
            worklist.take_off(self._connection, patient.record_ids)
        return record

    def _update(self, known: list[PatientRecord], identity: Identity, written: datetime) -> None:
        register = self.register
        settled = [one for one in known if one.conflicts_with is None] or known
        fitting = register.fitting(settled, identity)
        # Among several patients, it must show whom it is about.
        if len({one.patient for one in settled}) > 1 and len(fitting) != 1:
            return
        if fitting and register.fitting(known, identity) != fitting:
            return
        record = (fitting or settled)[0]
        if record.is_retired or written.timestamp() < record.stated_at:
            return
        for one in register.patient_of(record).records:
            if not one.is_retired:
                one.sex, one.birth_date = (
                    identity.sex or one.sex,
                    identity.birth_date or one.birth_date,
                )
                one.stated_at = written.timestamp()
            # A record that was merged away takes no death with it, if the merge is undone.
            if identity.has_died is not None:
                one.has_died = identity.has_died and not one.is_retired
            register.changed(one)
        # What was held for disagreeing with the old details is the patient's if it has the new.
        for held in known:
            is_same = (held.sex, held.birth_date) == (record.sex, record.birth_date)
            if held.conflicts_with and held is not record and is_same:
                self._join(held, record, "an update")

    def _join(self, record: PatientRecord, to: PatientRecord, actor: str) -> bool:
        if joined := self.register.join(record, to):
            audit.record(self._connection, actor, "patient.merge", patient=record.id, into=to.id)
            self.altered.append(to)
        return joined

    def _join_named(self, record: PatientRecord, identity: Identity, sender: str) -> None:
        """Patients who were known apart are one, when one PID lists an identifier of each."""
        for identifier in identity.identifiers[1:] if record.conflicts_with is None else ():
            for other in self.register.with_identifier(identifier)[:1]:
                if other.patient != record.patient and self.register.may_join(
                    record, other, identity
                ):
                    self._join(other, record, sender)

    def _absorb(self, survivor: PatientRecord, absorbed: Identity, sender: str) -> None:
        """An unknown identifier is opened, since its results may still be on their way."""
        identifier = absorbed.identifiers[0]
        known = self.register.with_identifier(identifier)
        if len({one.patient for one in known}) > 1:
            stated = Identity((), survivor.sex, survivor.birth_date)
            known = self.register.fitting(known, stated)
            if len(known) != 1:
                self.register.file(absorbed)  # It is held, for an admin to say who is meant.
                return
        record = known[0] if known else self.register.open(identifier, absorbed)
        if not self._join(record, survivor, sender):
            survivor.is_retired = False  # The merge is made the other way round.
        record.is_retired = record is not survivor
        self.register.changed(record, survivor)

    @cached_property
    def _tasks(self) -> list[Task]:
        return list(every_task(self._connection).values())

    @cached_property
    def _added_codes(self) -> dict[str, list[DiagnosisCode]]:
        tasks = (task.name for task in self._tasks if task.diagnosis)
        return {task: diagnosis_codes.added_codes(self._connection, task) for task in tasks}

    def _diagnose(self, record: PatientRecord, diagnoses: Sequence[Coded], sender: str) -> None:
        """Only which tasks they make apply is kept, with the earliest date."""
        for task in self._tasks if diagnoses else ():
            times = [
                patients.time_of(one.noted.start)
                for one in diagnoses
                if one.noted and task.diagnosis
                if has_diagnosis([one], task.diagnosis, self._added_codes[task.name])
            ]
            known = record.enrolments.get(task.name)
            if times and (not known or ("values" not in known and min(times) < known["at"])):
                record.enrolments[task.name] = {"by": sender, "at": min(times), "is_active": True}
                self.register.changed(record)
                self.altered.append(record)
