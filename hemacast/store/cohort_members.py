"""Whose values are in each cohort that was made from the record."""

from collections.abc import Collection

import sqlalchemy as sa

from hemacast.store import direct
from hemacast.store.reading import select_among
from hemacast.store.tables.models import cohort_members, cohorts

_INSERT = direct.insert_sql(cohort_members, ["record_id", "cohort_id"])


def add_members(connection: sa.Connection, cohort_id: str, records: Collection[str]) -> bool:
    """False, with none added, if one of the records has been erased."""
    found = select_among(connection, "SELECT id FROM patient_records WHERE id IN ({})", records)
    if len(found) < len(records):
        return False
    direct.execute_many(connection, _INSERT, [(record, cohort_id) for record in records])
    return True


def cohorts_holding(connection: sa.Connection, records: Collection[str]) -> list[str]:
    query = sa.select(cohort_members.c.cohort_id).where(cohort_members.c.record_id.in_(records))
    return sorted(set(connection.scalars(query)))


def members_of(connection: sa.Connection, task: str, fingerprints: Collection[str]) -> set[str]:
    """The records in the task's stored cohorts that have one of these fingerprints."""
    query = sa.select(cohort_members.c.record_id)
    query = query.join(cohorts, cohorts.c.id == cohort_members.c.cohort_id)
    query = query.where(cohorts.c.task == task, cohorts.c.fingerprint.in_(fingerprints))
    return set(connection.scalars(query))
