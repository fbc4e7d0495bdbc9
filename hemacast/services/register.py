"""The register of patients: which record a request is filed under, and joining and parting them.

Two records are joined only by an identifier that they share, or by a merge. Nothing moves when
they are: each keeps its own data under its own key, so a merge can be undone.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

import sqlalchemy as sa

from hemacast.errors import NotFound
from hemacast.intake.results.identity import Aliases, Identifier, Identity
from hemacast.store import patients, worklist
from hemacast.store.ids import new_id
from hemacast.store.patients import Enrolment, PatientRecord
from hemacast.store.sealing import new_secret

_sex_of, _birth_date_of, _has_died = map(attrgetter, ("sex", "birth_date", "has_died"))


class Patient(NamedTuple):
    """One person: their first record, then those that were joined to it."""

    records: Sequence[PatientRecord]

    @property
    def id(self) -> str:
        return self.records[0].id

    @property
    def record_ids(self) -> list[str]:
        return [record.id for record in self.records]

    @property
    def sex(self) -> str:
        return next(filter(None, map(_sex_of, self.records)), "")

    @property
    def birth_date(self) -> str:
        return next(filter(None, map(_birth_date_of, self.records)), "")

    @property
    def has_died(self) -> bool:
        return any(map(_has_died, self.records))

    def is_drawn_since_death(self, collected: datetime) -> bool:
        """Whether blood was taken after an update said that they had died, which must be wrong."""
        stated = [record.stated_at for record in self.records if record.has_died]
        return 0 < max(stated, default=0) < collected.timestamp()

    @property
    def is_held(self) -> bool:
        return self.records[0].conflicts_with is not None

    @property
    def enrolments(self) -> dict[str, Enrolment]:
        """By task. A clinician's latest word outranks any diagnosis."""
        stated = [entry for record in self.records for entry in record.enrolments.items()]
        return dict(sorted(stated, key=lambda one: ("values" in one[1], one[1]["at"])))


class Register:
    """The records that one transaction works on. Call `save` before anything else reads them."""

    def __init__(self, connection: sa.Connection, values: Collection[str] = ()) -> None:
        """`values` are those of every identifier that will be looked for."""
        self._connection = connection
        self._by_id: dict[str, PatientRecord] = {}
        self._by_value: dict[str, list[PatientRecord]] = defaultdict(list)
        self._members: dict[str, list[PatientRecord]] = {}  # of the patients that are wholly read
        self._new: list[PatientRecord] = []
        self._changed: set[PatientRecord] = set()
        self.adopt(patients.with_values(connection, values))

    @cached_property
    def aliases(self) -> Aliases:
        return patients.aliases(self._connection)

    def adopt(self, read: Iterable[PatientRecord]) -> list[PatientRecord]:
        """These records as this register has them, changes included."""
        adopted = []
        for record in read:
            if record.id not in self._by_id:
                self._by_id[record.id] = record
                self._by_value[record.identifier.value].append(record)
            adopted.append(self._by_id[record.id])
        return adopted

    def record(self, record_id: str) -> PatientRecord:
        if record_id not in self._by_id:
            self.adopt(patients.with_ids(self._connection, [record_id]))
        if record_id not in self._by_id:
            raise NotFound("unknown_patient", "There is no such patient.")
        return self._by_id[record_id]

    def patient_of(self, record: PatientRecord) -> Patient:
        members = self._members.get(record.patient)
        return Patient(members) if members else self.patients_of([record])[0]

    def patients_of(self, records: Iterable[PatientRecord]) -> list[Patient]:
        """Each patient once."""
        ids = dict.fromkeys(record.patient for record in records)
        unread = [one for one in ids if one not in self._members]
        self._members |= {one: [self.record(one)] for one in unread}
        for record in self.adopt(patients.joined_to(self._connection, unread)):
            self._members[record.patient].append(record)
        return [Patient(self._members[one]) for one in ids]

    def with_value(self, value: str) -> list[PatientRecord]:
        return self._by_value[value]

    def with_identifier(self, identifier: Identifier) -> list[PatientRecord]:
        """Oldest first. There are several where senders disagree about the sex or birth date."""
        return [
            record
            for record in self._by_value[identifier.value]
            if record.identifier[:4] == identifier[:4]
            or record.identifier.is_from_authority_of(identifier, self.aliases)
        ]

    def agrees(self, record: PatientRecord, identity: Identity) -> bool:
        if identity.agrees_with(record.sex, record.birth_date) and (
            record.joined_to is None or (record.sex and record.birth_date)
        ):
            return True
        patient = self.patient_of(record)
        return identity.agrees_with(patient.sex, patient.birth_date) or (
            record.is_retired and identity.agrees_with(record.sex, record.birth_date)
        )

    def fitting(self, known: Sequence[PatientRecord], identity: Identity) -> list[PatientRecord]:
        """Of the records with one identifier, one for each patient whom this may be about."""
        agreeing = [one for one in known if self.agrees(one, identity)]
        if len(known) < 2:
            return agreeing
        fitting: dict[str, PatientRecord] = {}
        for one in agreeing:
            patient = self.patient_of(one)
            if (patient.sex, patient.birth_date) == (identity.sex, identity.birth_date):
                return [one]
            if not self._is_undecided(one, known):
                fitting.setdefault(one.patient, one)
        return list(fitting.values())

    def _is_undecided(self, record: PatientRecord, known: Sequence[PatientRecord]) -> bool:
        """Whether it was opened for what fitted several patients. It takes nothing more exact."""
        stated = Identity((), record.sex, record.birth_date)
        return any(one.id == record.conflicts_with and self.agrees(one, stated) for one in known)

    def file(self, identity: Identity) -> PatientRecord:
        """The record for the first identifier, opened if need be. The others are added to it."""
        first, *further = identity.identifiers
        known = self.with_identifier(first)
        fitting = self.fitting(known, identity)
        if len(fitting) == 1:
            record = fitting[0]
        else:
            record = self.open(first, identity)
            if known:
                record.conflicts_with = (fitting or known)[0].id
            elif further:
                self._join_by(further, record, identity)
        self._complete(record, identity)
        for identifier in further if record.conflicts_with is None else ():
            if not self.with_identifier(identifier):
                self.join(self.open(identifier, identity), record)
        return record

    def open(self, identifier: Identifier, identity: Identity) -> PatientRecord:
        id, stated = new_id(), (identity.sex, identity.birth_date)
        record = PatientRecord(id, new_secret(), id, None, None, identifier, *stated)
        self._new += self.adopt([record])
        self._members[id] = [record]
        return record

    def _join_by(self, further: list[Identifier], new: PatientRecord, identity: Identity) -> None:
        for other in (one for identifier in further for one in self.with_identifier(identifier)):
            if self.may_join(new, other, identity):
                self.join(new, other)
            else:
                new.conflicts_with = other.id
            return

    def may_join(self, record: PatientRecord, other: PatientRecord, identity: Identity) -> bool:
        """Whether a list of identifiers that names both records shows them to be one person's."""
        theirs = self.patient_of(other).records
        is_numbered_otherwise = any(
            one.identifier.is_from_authority_of(record.identifier, self.aliases) for one in theirs
        )
        is_parted = any(one.is_kept_apart for one in (*theirs, *self.patient_of(record).records))
        return self.agrees(other, identity) and not is_numbered_otherwise and not is_parted

    def _complete(self, record: PatientRecord, identity: Identity) -> None:
        before = record.sex, record.birth_date, record.has_died, record.identifier
        record.sex = record.sex or identity.sex
        if identity.birth_date.startswith(record.birth_date):
            record.birth_date = identity.birth_date
        record.has_died = record.has_died or bool(identity.has_died and not record.stated_at)
        if identity.identifiers[0].as_sent and not record.identifier.as_sent:
            record.identifier = identity.identifiers[0]
        if before != (record.sex, record.birth_date, record.has_died, record.identifier):
            self.changed(record)

    def join(self, record: PatientRecord, to: PatientRecord) -> bool:
        """Make the first one's patient part of the second's. False if they are one already."""
        if record.patient == to.patient:
            return False
        leaving, staying = self.patients_of([record, to])
        head = leaving.records[0]
        head.joined_to, head.conflicts_with = to.id, None
        if staying.records[0].conflicts_with in leaving.record_ids:
            staying.records[0].conflicts_with = None
        self._members[staying.id] += self._members.pop(leaving.id)
        for one in leaving.records:
            one.patient = staying.id
        self.changed(staying.records[0], *leaving.records)
        return True

    def part(self, record: PatientRecord) -> None:
        """Make a joined record, with those that were joined to it, a patient of its own again."""
        members = self._members[self.patient_of(record).id]
        leaving = [record]
        for one in leaving:
            leaving += [member for member in members if member.joined_to == one.id]
        members[:] = [member for member in members if member not in leaving]
        self._members[record.id] = leaving
        record.joined_to, record.is_retired, record.is_kept_apart = None, False, True
        for one in leaving:
            one.patient = record.id
        self.changed(*leaving)

    def changed(self, *records: PatientRecord) -> None:
        self._changed.update(records)

    def save(self) -> None:
        patients.add_records(self._connection, self._new)
        altered = self._changed.difference(self._new)
        patients.update_records(self._connection, altered)
        # A death may be retracted, or turn out to be another's when a merge is undone.
        living = (one for one in self.patients_of(altered) if not one.has_died)
        worklist.put_back(self._connection, [id for one in living for id in one.record_ids])
        self._new, self._changed = [], set()


def register_for(connection: sa.Connection, identities: Iterable[Identity]) -> Register:
    return Register(connection, {one.value for who in identities for one in who.identifiers})


def file_all(
    connection: sa.Connection, identities: Sequence[Identity]
) -> list[PatientRecord | None]:
    """The record of each, or None for one that names nobody."""
    register = register_for(connection, identities)
    records = [register.file(who) if who.identifiers else None for who in identities]
    register.save()
    return records
