"""Finding a patient, and reading what is kept for them."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import sqlalchemy as sa

from hemacast.callers import Caller
from hemacast.errors import InvalidInput
from hemacast.intake.results.identity import Identifier
from hemacast.labs.panel import read_patient_id
from hemacast.services.audit import record_read
from hemacast.services.patient_results import PatientResult, results_of
from hemacast.services.register import Patient, Register
from hemacast.services.site import Site
from hemacast.store import outcomes, predictions
from hemacast.store.database import Record

_SOUGHT_AT_ONCE = 500


class Chart(NamedTuple):
    patient: Patient
    results: list[PatientResult]  # newest first
    assessments: list[Record]  # newest first
    outcomes: list[Record]  # one for each task that has one


def search(site: Site, patient_id: str, authority: str | None, caller: Caller) -> list[Patient]:
    """Those with exactly this identifier, from any authority unless one is given."""
    caller.require("clinician")
    with site.database.read() as connection:
        found = find(connection, patient_id, authority)
    record_read(site, caller, "patient.search", [one.id for one in found], found=len(found))
    return found


def find(connection: sa.Connection, patient_id: str, authority: str | None) -> list[Patient]:
    if not read_patient_id(patient_id).strip():
        raise InvalidInput("malformed_value", "patient_id is empty.", "patient_id")
    return next(find_each(connection, [patient_id], authority))


def find_each(
    connection: sa.Connection, patient_ids: Sequence[str], authority: str | None
) -> Iterator[list[Patient]]:
    """Those who have each of these identifiers, in few queries. Nobody has an empty one."""
    for start in range(0, len(patient_ids), _SOUGHT_AT_ONCE):
        some = patient_ids[start : start + _SOUGHT_AT_ONCE]
        forms = [dict.fromkeys([one, one.strip()]) if one.strip() else {} for one in some]
        register = Register(connection, set().union(*forms))
        found = [
            [
                record
                for value in values
                for record in register.with_value(value)
                if authority is None or _is_issued_by(record.identifier, authority, register)
            ]
            for values in forms
        ]
        register.patients_of(chain.from_iterable(found))  # Reads their other records together.
        yield from map(register.patients_of, found)


def _is_issued_by(identifier: Identifier, authority: str, register: Register) -> bool:
    """An authority may be written as in HL7: `HOSP`, `1.2.3` or `HOSP&1.2.3&ISO`."""
    namespace, _, rest = authority.partition("&")
    oid = f"urn:oid:{rest.partition('&')[0] or authority}"
    forms = [Identifier("", namespace or oid, oid)] if rest else [Identifier("", oid)]
    return any(
        identifier.is_from_authority_of(form, register.aliases)
        for form in (Identifier("", authority), *forms)
    )


def patient_with_id(connection: sa.Connection, id: str) -> Patient:
    """The id of any of their records will do, so one from before a merge still holds."""
    register = Register(connection)
    return register.patient_of(register.record(id))


def get_patient(site: Site, id: str, caller: Caller) -> Patient:
    caller.require("clinician")
    with site.database.read() as connection:
        patient = patient_with_id(connection, id)
    record_read(site, caller, "patient.view", [patient.id])
    return patient


def get_chart(site: Site, id: str, caller: Caller, limit: int, before: str | None = None) -> Chart:
    """With their `limit` newest assessments, or those `before` the one with that id."""
    caller.require("clinician")
    with site.database.read() as connection:
        patient = patient_with_id(connection, id)
        assessments = predictions.list_predictions(connection, limit, before, patient.record_ids)
        results = results_of(connection, patient, assessments, limit)
        known = outcomes.outcomes_of(connection, patient.record_ids)
    record_read(site, caller, "patient.view", [patient.id])
    return Chart(patient, results, assessments, known)
