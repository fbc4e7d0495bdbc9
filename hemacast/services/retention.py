"""Removing what has been kept long enough."""

import time
from collections import Counter
from datetime import datetime, timedelta

from hemacast.clock import now
from hemacast.services.erasure import forget
from hemacast.services.feed import held
from hemacast.services.register import Patient, Register
from hemacast.services.site import Site
from hemacast.store import audit, cohorts, erasing, leases, patients
from hemacast.store.ids import first_id_at, new_id
from hemacast.store.sealing import empty_log
from hemacast.store.slices import PAUSE_SECONDS

HELD_FOR = timedelta(days=30)
INTERVAL = timedelta(hours=6)


def tidy_if_due(site: Site) -> None:
    """Whichever process first finds that the interval has passed does the work."""
    with site.database.write() as connection:
        if not leases.hold(connection, "retention", new_id(), INTERVAL):
            return
    held.dismiss_before(site, first_id_at(now() - HELD_FOR))
    cohorts.delete_abandoned(site.database, now() - INTERVAL)
    if site.settings.retention_days:
        remove_older(site, now() - timedelta(days=site.settings.retention_days))
    empty_log(site.database)  # A backup may have kept an erasure from doing so.


def remove_older(site: Site, before: datetime) -> Counter[str]:
    """Remove what was stored before this time, and then each patient who has nothing left."""
    removed: Counter[str] = Counter()
    while True:
        with site.database.write() as connection:
            patients.lock_patients(connection)
            deleted = erasing.delete_older(connection, before)
        removed += deleted
        if max(deleted.values()) < erasing.SLICE:
            break
        time.sleep(PAUSE_SECONDS)
    removed["patients"] = _forget_idle(site, before)
    if removed.total():
        with site.database.write() as connection:
            audit.record(connection, "retention", "records.expire", **removed)
    return removed


def _forget_idle(site: Site, before: datetime) -> int:
    forgotten, after = 0, ""
    while True:
        with site.database.read() as connection:
            ids = erasing.records_before(connection, before, after)
            unused = set(ids) - erasing.records_in_use(connection, ids)
        if not ids:
            return forgotten
        after = ids[-1]
        if not unused:
            continue
        with site.database.write() as connection:
            patients.lock_patients(connection)
            register = Register(connection)
            found = register.patients_of(register.adopt(patients.with_ids(connection, unused)))
            in_use = erasing.records_in_use(connection, [r for p in found for r in p.record_ids])
            for patient in found:
                if in_use.isdisjoint(patient.record_ids) and _is_idle(patient, before):
                    forget(connection, patient)
                    forgotten += 1
        time.sleep(PAUSE_SECONDS)


def _is_idle(patient: Patient, before: datetime) -> bool:
    return (
        max(patient.record_ids) < first_id_at(before)
        and all(record.stated_at < before.timestamp() for record in patient.records)
        and all(one["at"] < patients.time_of(before) for one in patient.enrolments.values())
    )
