"""The record of every answer that was sent. One that names a patient is sealed by their key."""

from collections.abc import Collection, Sequence
from datetime import datetime
from enum import IntEnum
from typing import NamedTuple

import orjson
import sqlalchemy as sa

from hemacast.clock import now
from hemacast.errors import NotFound
from hemacast.store import direct
from hemacast.store.database import Record, all_records, columns_except
from hemacast.store.packing import open_answer
from hemacast.store.patients import PatientRecord
from hemacast.store.sealing import seal, with_secret
from hemacast.store.tables import data_keys, predictions

WITHDRAWN = "withdrawn"  # `superseded_by`, when the results changed and gave no new prediction


class Urgency(IntEnum):
    """Where an answer goes on the worklist."""

    ROUTINE = 0
    FINDING = 1
    CRITICAL = 2


class PredictionRow(NamedTuple):
    id: str
    task: str
    version: int
    caller_id: str
    caller: str
    channel: str
    result: str
    urgency: int
    inputs_digest: str | None
    collected_at: datetime | None
    answer: bytes
    packed: bytes  # `answer` as it is stored, made before the write lock is taken
    source: bytes | None = None


_COLUMNS = [name for name in PredictionRow._fields if name != "packed"]
_INSERT = direct.insert_sql(predictions, [*_COLUMNS, "record_id", "created_at"])
_AS_GIVEN = _COLUMNS.index("collected_at")
_IDS_AT_ONCE = 500
SEALED = sa.select(*columns_except(predictions, "source"), data_keys.c.secret).select_from(
    with_secret(predictions)
)


def add_predictions(
    connection: sa.Connection, rows: Sequence[tuple[PredictionRow, PatientRecord | None]]
) -> None:
    """Each with the record that it is filed under, if it names a patient."""
    created_at = direct.stored_time(connection, now())
    values = []
    for row, record in rows:
        secret, record_id = (record.secret, record.id) if record else (None, None)
        collected = row.collected_at and direct.stored_time(connection, row.collected_at)
        answer, source = seal(secret, row.packed), row.source and seal(secret, row.source)
        values.append((*row[:_AS_GIVEN], collected, answer, source, record_id, created_at))
    direct.execute_many(connection, _INSERT, values)


def read_predictions(connection: sa.Connection, query: sa.Executable) -> list[Record]:
    """Run a query made from `SEALED`. A row gains its answer's `patient_id` and `probability`."""
    rows = all_records(connection, query)
    for row in rows:
        row["answer"] = open_answer(row.pop("secret"), row["answer"])
        answer = orjson.loads(row["answer"])
        row |= {"patient_id": answer["patient_id"], "probability": answer["probability"]}
    return rows


def get_prediction(connection: sa.Connection, prediction_id: str) -> Record:
    for row in read_predictions(connection, SEALED.where(predictions.c.id == prediction_id)):
        return row
    raise NotFound("unknown_prediction", "There is no such prediction.")


def find_predictions(connection: sa.Connection, ids: Sequence[str]) -> dict[str, PredictionRow]:
    """Those that have not been erased."""
    found = {}
    for start in range(0, len(ids), _IDS_AT_ONCE):
        query = SEALED.where(predictions.c.id.in_(ids[start : start + _IDS_AT_ONCE]))
        for row in read_predictions(connection, query):
            found[row["id"]] = PredictionRow._make(map(row.get, PredictionRow._fields))
    return found


def list_predictions(
    connection: sa.Connection,
    limit: int,
    before: str | None = None,
    records: Collection[str] | None = None,
) -> list[Record]:
    """Newest first; `before` is the last id of the page before. `records` are one patient's."""
    ids = sa.select(predictions.c.id).order_by(predictions.c.id.desc()).limit(limit)
    ids = ids.where(predictions.c.id < before) if before else ids
    ids = ids if records is None else ids.where(predictions.c.record_id.in_(records))
    query = SEALED.where(predictions.c.id.in_(ids.correlate(None)))
    return read_predictions(connection, query.order_by(predictions.c.id.desc()))


def latest_answers(connection: sa.Connection, task: str, version: int, limit: int) -> list[bytes]:
    query = SEALED.with_only_columns(data_keys.c.secret, predictions.c.answer)
    query = query.where(predictions.c.task == task, predictions.c.version == version)
    rows = connection.execute(query.order_by(predictions.c.id.desc()).limit(limit))
    return [open_answer(*row) for row in rows]


def standing_with_inputs(connection: sa.Connection, record_id: str, digest: str) -> str | None:
    """The id of the record's prediction that was made from these inputs, if one stands."""
    query = sa.select(predictions.c.id).where(
        predictions.c.record_id == record_id,
        predictions.c.inputs_digest == digest,
        predictions.c.superseded_by.is_(None),
    )
    found: str | None = connection.scalar(query.order_by(predictions.c.id.desc()).limit(1))
    return found


def supersede(connection: sa.Connection, prediction_id: str, successor: str) -> None:
    sql = "UPDATE predictions SET superseded_by = ? WHERE id = ?"
    direct.execute_many(connection, sql, [(successor, prediction_id)])


def successor_of(connection: sa.Connection, prediction_id: str) -> str | None:
    query = sa.select(predictions.c.superseded_by).where(predictions.c.id == prediction_id)
    successor: str | None = connection.scalar(query)
    return successor
