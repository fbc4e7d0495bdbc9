"""Erasing patient data: its rows are deleted, and the key that sealed them is destroyed."""

import time
from collections import Counter

import sqlalchemy as sa

from hemacast.errors import Conflict, NotFound
from hemacast.models.tasks.declaration import Task
from hemacast.services.jobs import cancel_in
from hemacast.services.patients import find, patient_with_id
from hemacast.services.register import Patient
from hemacast.services.site import Site
from hemacast.store import (
    audit,
    cohort_members,
    cohorts,
    erasing,
    held_messages,
    jobs,
    patients,
    versions,
)
from hemacast.store.database import Record
from hemacast.store.outages import may_stop_midway
from hemacast.store.sealing import empty_log
from hemacast.store.slices import PAUSE_SECONDS

_PARTLY_ERASED = "some of the patient's data is erased and the rest is not. Erase them again"


def erase_cohort(site: Site, cohort_id: str, actor: str, artifacts: bool = False) -> Record:
    """Erase a cohort and say what still holds its rows. With `artifacts`, such versions go too."""
    with site.database.write() as connection:
        cohort = cohorts.lock_cohort(connection, cohort_id)
        # Jobs first: once they have lost their claims, no further version can appear.
        cancelled = jobs.unfinished_on(connection, cohort_id)
        for job_id in cancelled:
            cancel_in(connection, job_id, actor)
        versions.lock_versions(connection, cohort["task"])
        holding = versions.versions_holding(connection, cohort)
        for version in holding if artifacts else []:
            _erase_artifact(connection, version, actor)
        audit.record(connection, actor, "cohort.erase", cohort=cohort_id, task=cohort["task"])
        cohorts.delete_cohort(connection, cohort_id)
        copies = cohorts.ids_with_fingerprint(connection, cohort["fingerprint"])
    cohorts.delete_parts(site.database, cohort_id)
    numbers = [version["version"] for version in holding]
    return {
        "task": cohort["task"],
        "cancelled_jobs": cancelled,
        "erased_versions": numbers if artifacts else [],
        "versions_holding_rows": [] if artifacts else numbers,
        "identical_cohorts": copies,
        "overwritten": empty_log(site.database),
    }


def erase_version(site: Site, task: Task, number: int, actor: str) -> Record:
    """Erase a version's artifact. Its card, which holds no rows, stays."""
    with site.database.write() as connection:
        versions.lock_versions(connection, task.name)
        _erase_artifact(connection, versions.get_version(connection, task.name, number), actor)
    return {"overwritten": empty_log(site.database)}


def erase_patient(site: Site, patient_id: str, actor: str, authority: str | None = None) -> Record:
    """Erase the one patient who has this identifier. The identifier goes on no record."""
    with site.database.read() as connection:
        found = find(connection, patient_id, authority)
    if not found:
        message = "No patient has exactly that identifier, so nothing was erased."
        raise NotFound("unknown_patient", message, "patient_id")
    if len(found) > 1:
        message = (
            f"{len(found)} patients have that identifier, so nothing was erased. Give its "
            "authority, or search for it and erase each patient that you mean by their id."
        )
        raise Conflict("ambiguous_patient", message, "authority")
    return erase_patient_with_id(site, found[0].id, actor)


def erase_patient_with_id(site: Site, id: str, actor: str) -> Record:
    """Erase all their records. A long history goes in slices, and its keys with the last."""
    erased: Counter[str] = Counter()  # by the slices that are committed
    while True:
        with may_stop_midway(bool(erased), _PARTLY_ERASED), site.database.write() as connection:
            patients.lock_patients(connection)
            patient = patient_with_id(connection, id)
            deleted = erasing.delete_filed_under(connection, patient.record_ids)
            if max(deleted.values()) < erasing.SLICE:
                report = _end_erasure(connection, patient, (erased + deleted)["predictions"], actor)
                break
            if not erased:  # If it never ends, the trail must still say who removed these.
                audit.record(connection, actor, "patient.erase_begin", patient=patient.id)
        erased += deleted
        time.sleep(PAUSE_SECONDS)
    return report | {"overwritten": empty_log(site.database)}


def _end_erasure(connection: sa.Connection, patient: Patient, count: int, actor: str) -> Record:
    holding = cohort_members.cohorts_holding(connection, patient.record_ids)
    forget(connection, patient)
    audit.record(connection, actor, "patient.erase", patient=patient.id, predictions=count)
    values = {record.identifier.value for record in patient.records}
    held_messages.forget_control_ids(connection, values)
    others = {one.patient for one in patients.with_values(connection, values)}
    return {"predictions": count, "other_patients": sorted(others), "cohorts": holding}


def forget(connection: sa.Connection, patient: Patient) -> None:
    """Remove the records of a patient under whom nothing is filed any more."""
    held = patients.conflicting_with(connection, patient.record_ids)
    for record in held:
        record.conflicts_with = None
    patients.update_records(connection, held)
    audit.gather_under(connection, patient.id, patient.record_ids)
    patients.delete_records(connection, patient.record_ids)


def _erase_artifact(connection: sa.Connection, version: Record, actor: str) -> None:
    task, number = version["task"], version["version"]
    if version["active"]:
        message = (
            f"Version {number} answers for {task}, so nothing was erased. Activate another "
            "version first."
        )
        raise Conflict("version_active", message)
    if not version["erased_at"]:
        versions.erase_artifact(connection, task, number)
        audit.record(connection, actor, "version.erase", task=task, version=number)
