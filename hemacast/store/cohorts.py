"""Stored cohorts. A large one is written and deleted in slices, and appears or goes at once."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import NamedTuple, Self

import sqlalchemy as sa

from hemacast.errors import Refusal, Unavailable
from hemacast.labs.cohort import Cohort
from hemacast.models.inference.model import Evidence
from hemacast.store.database import Database, Record, all_records, columns_except, one_record
from hemacast.store.ids import first_id_at, new_id
from hemacast.store.sealing import add_keys, destroy_keys, new_secret, seal, unseal
from hemacast.store.slices import write_slice
from hemacast.store.tables import cohorts, data_keys
from hemacast.store.tables.models import cohort_members, cohort_pieces

_PIECE_BYTES = 2**20
# What is kept beside a cohort's row, and how many of each one transaction deletes.
_PARTS = ((cohort_pieces.c.number, 1), (cohort_members.c.record_id, 500))


class PackedCohort(NamedTuple):
    """A cohort as it is stored. Packing can take seconds, so it is done before the transaction."""

    id: str
    rows: int
    fingerprint: str
    secret: bytes
    pieces: list[bytes]  # sealed, and not yet written

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        data, secret = cohort.to_bytes(), new_secret()
        starts = range(0, len(data), _PIECE_BYTES)
        pieces = [seal(secret, data[start : start + _PIECE_BYTES]) for start in starts]
        return cls(new_id(), len(cohort), cohort.fingerprint(), secret, pieces)


@contextmanager
def written_ahead(database: Database, cohort: PackedCohort) -> Iterator[PackedCohort]:
    """Gives what is left for `add_cohort`. Until that stores the key, no piece can be read."""
    try:
        for number, piece in enumerate(cohort.pieces[:-1]):
            with write_slice(database) as connection:
                _add_piece(connection, cohort.id, number, piece)
        yield cohort._replace(pieces=cohort.pieces[-1:])
    except Unavailable:
        raise  # It may have been stored after all. If not, `delete_abandoned` finds its parts.
    except Refusal:
        delete_parts(database, cohort.id)
        raise


def _add_piece(connection: sa.Connection, cohort_id: str, number: int, data: bytes) -> None:
    connection.execute(cohort_pieces.insert().values(cohort_id=cohort_id, number=number, data=data))


def add_cohort(
    connection: sa.Connection,
    task: str,
    name: str,
    cohort: PackedCohort,
    report: Record,
    actor: str,
    evidence: Evidence = "site-cohort",
) -> str:
    *earlier, last = cohort.pieces
    for number, piece in enumerate(earlier):
        _add_piece(connection, cohort.id, number, piece)
    add_keys(connection, {cohort.id: cohort.secret})
    row = {
        "id": cohort.id,
        "task": task,
        "name": name,
        "evidence": evidence,
        "rows": cohort.rows,
        "fingerprint": cohort.fingerprint,
        "created_by": actor,
        "report": report,
        "data": last,
    }
    connection.execute(cohorts.insert().values(row))
    return cohort.id


def get_cohort(connection: sa.Connection, cohort_id: str) -> Record:
    """Everything but the patients' values."""
    query = sa.select(*columns_except(cohorts, "data")).where(cohorts.c.id == cohort_id)
    return one_record(connection, query, "cohort")


def first_with_fingerprint(connection: sa.Connection, task: str, fingerprint: str) -> Record | None:
    query = sa.select(cohorts.c.id, cohorts.c.created_at).order_by(cohorts.c.id).limit(1)
    query = query.where(cohorts.c.task == task, cohorts.c.fingerprint == fingerprint)
    return next(iter(all_records(connection, query)), None)


def load_cohort(connection: sa.Connection, cohort_id: str) -> Cohort:
    # The pieces come first: if the row is still there afterwards, none had been deleted.
    its_pieces = sa.select(cohort_pieces.c.data).where(cohort_pieces.c.cohort_id == cohort_id)
    earlier = connection.scalars(its_pieces.order_by(cohort_pieces.c.number)).all()
    query = sa.select(cohorts.c.data, data_keys.c.secret).where(cohorts.c.id == cohort_id)
    row = one_record(connection, query.join(data_keys, data_keys.c.id == cohorts.c.id), "cohort")
    return Cohort.from_bytes(
        b"".join(unseal(row["secret"], one) for one in (*earlier, row["data"]))
    )


def list_cohorts(connection: sa.Connection, limit: int = 200) -> list[Record]:
    query = sa.select(*columns_except(cohorts, "data", "report"))
    return all_records(connection, query.order_by(cohorts.c.id.desc()).limit(limit))


def lock_cohort(connection: sa.Connection, cohort_id: str) -> Record:
    """Its task and fingerprint. No job can be added to it until this transaction ends."""
    query = sa.select(cohorts.c.task, cohorts.c.fingerprint).where(cohorts.c.id == cohort_id)
    return one_record(connection, query.with_for_update(), "cohort")


def delete_cohort(connection: sa.Connection, cohort_id: str) -> None:
    """After the commit, call `delete_parts`."""
    destroy_keys(connection, [cohort_id])
    connection.execute(cohorts.delete().where(cohorts.c.id == cohort_id))


def delete_parts(database: Database, cohort_id: str) -> None:
    """Of a cohort that is not stored. What an outage leaves, `delete_abandoned` finds."""
    with suppress(Unavailable):
        for key, at_once in _PARTS:
            its_own = key.table.c.cohort_id == cohort_id
            some = key.in_(sa.select(key).where(its_own).limit(at_once).correlate(None))
            deleted = at_once
            while deleted == at_once:
                with write_slice(database) as connection:
                    deleted = connection.execute(key.table.delete().where(its_own, some)).rowcount


def delete_abandoned(database: Database, before: datetime) -> None:
    """What a process that was killed left of the cohorts that were begun before this time."""
    for key, _ in _PARTS:
        id = key.table.c.cohort_id
        query = sa.select(id).distinct().where(id < first_id_at(before))
        with database.read() as connection:
            abandoned = connection.scalars(query.where(id.not_in(sa.select(cohorts.c.id)))).all()
        for cohort_id in abandoned:
            delete_parts(database, cohort_id)


def ids_with_fingerprint(connection: sa.Connection, fingerprint: str) -> list[str]:
    alike = sa.select(cohorts.c.id).where(cohorts.c.fingerprint == fingerprint)
    return list(connection.scalars(alike.order_by(cohorts.c.id)))
