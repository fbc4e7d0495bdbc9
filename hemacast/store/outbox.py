"""Assessments that wait to be sent, in order. An entry stays until its receiver has taken it."""

import os
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

import sqlalchemy as sa

from hemacast.clock import now
from hemacast.models.inference.answer import Answer
from hemacast.store import direct
from hemacast.store.database import Record, all_records
from hemacast.store.packing import open_answer
from hemacast.store.sealing import unseal, with_secret
from hemacast.store.standing import Source
from hemacast.store.tables import data_keys, outbox, predictions

Status = Literal["new", "corrected", "withdrawn"]

_COLUMNS = ["position", "prediction_id", "status", "control_id", "created_at", "attempts"]
_INSERT = direct.insert_sql(outbox, _COLUMNS)


class Outgoing(NamedTuple):
    control_id: str  # the same each time that it is tried
    status: Status
    created_at: datetime
    collected_at: datetime
    answer: Answer
    source: Source


def enqueue(connection: sa.Connection, entries: Sequence[tuple[str, Status]]) -> None:
    """Each is a prediction's id and what to say of it. The lock on patients orders the writers."""
    if not entries:
        return
    last = direct.execute(connection, "SELECT max(position) FROM outbox")[0][0] or 0
    created_at = direct.stored_time(connection, now())
    rows = [
        (position, *entry, os.urandom(10).hex(), created_at, 0)
        for position, entry in enumerate(entries, last + 1)
    ]
    direct.execute_many(connection, _INSERT, rows)


def is_empty(connection: sa.Connection) -> bool:
    return not direct.execute(connection, "SELECT 1 FROM outbox LIMIT 1")


def first_waiting(connection: sa.Connection, limit: int) -> list[Outgoing]:
    query = (
        sa.select(*outbox.c["control_id", "status", "created_at"], predictions.c.collected_at)
        .add_columns(predictions.c.answer, predictions.c.source, data_keys.c.secret)
        .select_from(with_secret(predictions).join(outbox))
        .order_by(outbox.c.position)
        .limit(limit)
    )
    return [
        Outgoing(
            **{name: row[name] for name in ("control_id", "status", "created_at", "collected_at")},
            answer=Answer.from_json(open_answer(row["secret"], row["answer"])),
            source=Source.from_bytes(unseal(row["secret"], row["source"])),
        )
        for row in all_records(connection, query)
    ]


def _with_control_ids(control_ids: Collection[str]) -> sa.ColumnElement[bool]:
    """Among the first entries, since only those are ever tried."""
    first = sa.select(outbox.c.position).order_by(outbox.c.position).limit(len(control_ids))
    return outbox.c.position.in_(first.correlate(None)) & outbox.c.control_id.in_(control_ids)


def remove(connection: sa.Connection, control_ids: Collection[str]) -> int:
    return connection.execute(outbox.delete().where(_with_control_ids(control_ids))).rowcount


def note_failure(connection: sa.Connection, control_id: str, failure: str) -> None:
    failed = outbox.update().where(_with_control_ids([control_id]))
    connection.execute(failed.values(attempts=outbox.c.attempts + 1, failure=failure))


def describe(connection: sa.Connection) -> Record:
    """How many entries are `waiting`, and the `first` of them."""
    first = all_records(connection, outbox.select().order_by(outbox.c.position).limit(1))
    waiting = connection.scalar(sa.select(sa.func.count()).select_from(outbox))
    return {"waiting": waiting, "first": first[0] if first else None}
