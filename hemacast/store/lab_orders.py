"""The laboratory orders behind the predictions of `/hl7v2?task=`."""

from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa
from pydantic import TypeAdapter

from hemacast.intake.results.revisions import SAME_DRAW, Sent, timing_of
from hemacast.store import direct
from hemacast.store.packing import open_answer
from hemacast.store.patients import bucket_of
from hemacast.store.reading import select_among
from hemacast.store.sealing import seal, unseal, with_secret
from hemacast.store.tables import data_keys, lab_orders, predictions

_RESULTS = TypeAdapter(list[Sent])
_FEW = 10  # An order number may be used again and again, so no search for it is unbounded.
_THEIRS = "FROM lab_orders WHERE order_key = ? AND bucket = ?"
_INSERT = direct.insert_sql(
    lab_orders, ["prediction_id", "order_key", "bucket", "collected_at", "results"]
)


class PackedOrder(NamedTuple):
    collected: datetime | None
    results: bytes


class Earlier(NamedTuple):
    """A prediction with the present results of every order that it was made from."""

    id: str
    task: str
    patient_id: str | None
    record_id: str | None
    orders: dict[str, list[Sent]]


def predictions_from(
    connection: sa.Connection, patient_id: str | None, orders: Mapping[str, datetime | None]
) -> list[Any]:
    """Those made for this id's bucket from these orders: at the given collection, or else the last.

    They come as stored, so that comparing them takes no time. `opened` reads them.
    """
    ids: set[str] = set()
    bucket = bucket_of(patient_id or "")

    def theirs(key: str, when: str, *values: object) -> list[Any]:
        sql = f"SELECT prediction_id {_THEIRS} AND collected_at {when} LIMIT {_FEW}"
        return direct.execute(connection, sql, (key, bucket, *values))

    sql = (
        f"SELECT DISTINCT order_key FROM lab_orders WHERE bucket = {bucket} AND order_key IN ({{}})"
    )
    for (key,) in select_among(connection, sql, orders):
        same = []
        if at := orders[key]:
            ends = (at.astimezone(UTC) + gap for gap in (-SAME_DRAW, SAME_DRAW))
            same = theirs(
                key, "BETWEEN ? AND ?", *(direct.stored_time(connection, end) for end in ends)
            )
        if not same:
            same = theirs(key, f"= (SELECT max(collected_at) {_THEIRS})", key, bucket)
            same += theirs(key, "IS NULL")
        ids.update(id for (id,) in same)
    return _stored(connection, ids)


def predictions_of_anyone(connection: sa.Connection, keys: Collection[str]) -> list[Earlier]:
    """Those made from these orders, unless a number is so much used that it names no one order."""
    sql = f"SELECT prediction_id FROM lab_orders WHERE order_key = ? LIMIT {_FEW}"
    found = [direct.execute(connection, sql, (key,)) for key in keys]
    return opened(
        connection, _stored(connection, {id for ids in found if len(ids) < _FEW for (id,) in ids})
    )


def _stored(connection: sa.Connection, ids: Collection[str]) -> list[Any]:
    sql = "SELECT prediction_id, order_key, results FROM lab_orders WHERE prediction_id IN ({})"
    return sorted(map(tuple, select_among(connection, sql, ids)))


def opened(connection: sa.Connection, stored: Sequence[Any]) -> list[Earlier]:
    if not stored:
        return []
    ids, found = {id for id, _, _ in stored}, []
    query = (
        sa.select(predictions.c.id, predictions.c.task, predictions.c.record_id)
        .add_columns(predictions.c.answer, data_keys.c.secret)
        .select_from(with_secret(predictions))
        .where(predictions.c.id.in_(ids))
        .order_by(predictions.c.id)
    )
    for id, task, record_id, answer, secret in connection.execute(query):
        patient_id = orjson.loads(open_answer(secret, answer))["patient_id"]
        orders = {
            key: _RESULTS.validate_json(unseal(secret, results))
            for owner, key, results in stored
            if owner == id
        }
        found.append(Earlier(id, task, patient_id, record_id, orders))
    return found


def pack_orders(orders: Mapping[str, list[Sent]]) -> dict[str, PackedOrder]:
    """For `set_orders`, before its transaction."""
    return {
        key: PackedOrder(
            (span := timing_of(results).collected) and span.start.astimezone(UTC),
            _RESULTS.dump_json(results),
        )
        for key, results in orders.items()
        if results
    }


def set_orders(
    connection: sa.Connection,
    prediction_id: str,
    patient_id: str | None,
    orders: Mapping[str, PackedOrder],
) -> None:
    connection.execute(lab_orders.delete().where(lab_orders.c.prediction_id == prediction_id))
    its_key = sa.select(data_keys.c.secret).select_from(with_secret(predictions))
    secret = connection.scalar(its_key.where(predictions.c.id == prediction_id))
    bucket = bucket_of(patient_id or "")
    rows = [
        (
            prediction_id,
            key,
            bucket,
            at and direct.stored_time(connection, at),
            seal(secret, results),
        )
        for key, (at, results) in orders.items()
    ]
    direct.execute_many(connection, _INSERT, rows)
