"""An admin's say in who is who: authorities that are the same, merges, and held records."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import sqlalchemy as sa

from hemacast.callers import Caller
from hemacast.errors import Conflict, InvalidInput
from hemacast.intake.results.identity import Identity
from hemacast.services.audit import record_read
from hemacast.services.feed.reassessing import Reassessor
from hemacast.services.register import Patient, Register
from hemacast.services.site import Site
from hemacast.store import audit, patients
from hemacast.store.outages import may_stop_midway
from hemacast.store.patients import PatientRecord
from hemacast.store.slices import PAUSE_SECONDS

_PARTLY_JOINED = "the lists are saved and not all their patients are joined. Save them again"
_BUCKETS_AT_ONCE = 500
_MAX_HELD = 200


@contextmanager
def changing(site: Site) -> Iterator[tuple[sa.Connection, Register, list[PatientRecord]]]:
    """A transaction on the register. The patients of the records put in the list are reassessed."""
    with site.database.write() as connection:
        patients.lock_patients(connection)
        register, altered = Register(connection), list[PatientRecord]()
        yield connection, register, altered
        register.save()
        Reassessor(site, connection).wholly(register.patients_of(altered))


def same_authorities(site: Site) -> list[list[str]]:
    """Each list holds the names of one authority."""
    groups = defaultdict(list)
    with site.database.read() as connection:
        for name, first in patients.aliases(connection).items():
            groups[first].append(name)
    return sorted([first, *sorted(set(names) - {first})] for first, names in groups.items())


def set_same_authorities(site: Site, groups: Sequence[Sequence[str]], actor: str) -> int:
    """Replace the lists, and join the patients whom they show to be one. Gives how many joins."""
    aliases = {name: group[0] for group in groups for name in group}
    if len(aliases) < sum(len(set(group)) for group in groups):
        raise InvalidInput("repeated_authority", "A name may be in only one list.", "same")
    with site.database.write() as connection:
        patients.lock_patients(connection)
        patients.set_aliases(connection, aliases)
        audit.record(connection, actor, "authorities.set", same=list(map(list, groups)))
    with site.database.read() as connection:
        buckets = patients.shared_buckets(connection)
    joins = 0
    for start in range(0, len(buckets), _BUCKETS_AT_ONCE):
        time.sleep(PAUSE_SECONDS if start else 0)
        with may_stop_midway(True, _PARTLY_JOINED), changing(site) as changes:
            connection, register, altered = changes
            some = patients.in_buckets(connection, buckets[start : start + _BUCKETS_AT_ONCE])
            for record in register.adopt(some):
                joins += _join_namesake(connection, register, record, altered, actor)
    return joins


def _join_namesake(
    connection: sa.Connection,
    register: Register,
    record: PatientRecord,
    altered: list[PatientRecord],
    actor: str,
) -> bool:
    first = register.with_identifier(record.identifier)[0]
    if first.patient == record.patient or record.conflicts_with or record.is_kept_apart:
        return False
    patient = register.patient_of(record)
    altered.append(record)
    if not register.agrees(first, Identity((), patient.sex, patient.birth_date)):
        patient.records[0].conflicts_with = first.id
        register.changed(patient.records[0])
        return False
    audit.record(connection, actor, "patient.merge", patient=record.id, into=first.id)
    return register.join(record, first)


def held_for_review(site: Site, caller: Caller) -> list[tuple[Patient, Patient]]:
    """Each held patient, with the one who has their identifier and another sex or birth date."""
    with site.database.read() as connection:
        register = Register(connection)
        pairs = [
            (
                register.patient_of(one),
                register.patient_of(register.record(one.conflicts_with or "")),
            )
            for one in register.adopt(patients.held(connection, _MAX_HELD))
        ]
    record_read(site, caller, "patient.review", [one.id for pair in pairs for one in pair])
    return pairs


def merge(site: Site, id: str, into: str, actor: str) -> Patient:
    """The first patient becomes part of the second, whose sex and birth date hold."""
    with changing(site) as (connection, register, altered):
        record, survivor = register.record(id), register.record(into)
        if not register.join(record, survivor):
            raise Conflict("already_merged", "These are one patient already.")
        audit.record(connection, actor, "patient.merge", patient=id, into=into)
        altered.append(survivor)
        return register.patient_of(survivor)


def unmerge(site: Site, record_id: str, actor: str) -> Patient:
    """Make a joined record a patient of its own again, with all that came under its identifier."""
    with changing(site) as (connection, register, altered):
        record = register.record(record_id)
        if record.joined_to is None:
            message = "This record was merged into no other. Give the one that was merged away."
            raise Conflict("not_merged", message)
        altered += [record, register.record(record.patient)]
        audit.record(connection, actor, "patient.unmerge", patient=record_id, out_of=record.patient)
        register.part(record)
        return register.patient_of(record)


def keep_apart(site: Site, id: str, actor: str) -> Patient:
    """End the review of a held patient, who is another person."""
    with changing(site) as (connection, register, altered):
        record = register.record(id)
        if record.conflicts_with is None:
            raise Conflict("not_held", "This patient is not held for review.")
        record.conflicts_with, record.is_kept_apart = None, True
        register.changed(record)
        audit.record(connection, actor, "patient.keep_apart", patient=id)
        altered.append(record)
        return register.patient_of(record)
