"""The laboratory orders behind the predictions of `/hl7v2?task=`."""

from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

import orjson
import sqlalchemy as sa
from pydantic import TypeAdapter

from hemacast.intake.results.revisions import SAME_DRAW, Sent, timing_of
from hemacast.store.packing import open_answer
from hemacast.store.patients import bucket_of
from hemacast.store.sealing import seal, unseal, with_secret
from hemacast.store.tables import data_keys, lab_orders, predictions

_RESULTS = TypeAdapter(list[Sent])
_FEW = 10  # An order number may be used again and again, so no search for it is unbounded.


class Earlier(NamedTuple):
    """A prediction with the present results of every order that it was made from."""

    id: str
    task: str
    patient_id: str | None
    record_id: str | None
    orders: dict[str, list[Sent]]


def predictions_from(
    connection: sa.Connection, patient_id: str | None, orders: Mapping[str, datetime | None]
) -> list[Earlier]:
    """Those made for this id from these orders: at the given collection, or else the last one."""
    ids: set[str] = set()
    collected = lab_orders.c.collected_at
    for key, at in orders.items():
        theirs = _with_key(key).where(lab_orders.c.bucket == bucket_of(patient_id or ""))
        same: list[str] = []
        if at:
            at = at.astimezone(UTC)
            same += connection.scalars(
                theirs.where(collected.between(at - SAME_DRAW, at + SAME_DRAW))
            )
        if not same:
            last = theirs.with_only_columns(sa.func.max(collected)).correlate(None)
            same += connection.scalars(theirs.where(collected == last.scalar_subquery()))
            same += connection.scalars(theirs.where(collected.is_(None)))
        ids.update(same)
    return [one for one in _earlier(connection, ids) if one.patient_id == patient_id]


def predictions_of_anyone(connection: sa.Connection, keys: Collection[str]) -> list[Earlier]:
    """Those made from these orders, unless a number is so much used that it names no one order."""
    found = [list(connection.scalars(_with_key(key))) for key in keys]
    return _earlier(connection, {one for ids in found if len(ids) < _FEW for one in ids})


def _with_key(key: str) -> sa.Select[str]:
    return sa.select(lab_orders.c.prediction_id).where(lab_orders.c.order_key == key).limit(_FEW)


def _earlier(connection: sa.Connection, ids: Collection[str]) -> list[Earlier]:
    query = (
        sa.select(predictions.c.id, predictions.c.task, predictions.c.record_id)
        .add_columns(predictions.c.answer, lab_orders.c.order_key, lab_orders.c.results)
        .add_columns(data_keys.c.secret)
        .select_from(with_secret(predictions).join(lab_orders))
        .where(predictions.c.id.in_(ids))
        .order_by(predictions.c.id, lab_orders.c.order_key)
    )
    found: dict[str, Earlier] = {}
    for id, task, record_id, answer, key, results, secret in connection.execute(query):
        if id not in found:
            patient_id = orjson.loads(open_answer(secret, answer))["patient_id"]
            found[id] = Earlier(id, task, patient_id, record_id, {})
        found[id].orders[key] = _RESULTS.validate_json(unseal(secret, results))
    return list(found.values())


def set_orders(
    connection: sa.Connection,
    prediction_id: str,
    patient_id: str | None,
    orders: Mapping[str, list[Sent]],
) -> None:
    connection.execute(lab_orders.delete().where(lab_orders.c.prediction_id == prediction_id))
    its_key = sa.select(data_keys.c.secret).select_from(with_secret(predictions))
    secret = connection.scalar(its_key.where(predictions.c.id == prediction_id))
    rows = [
        {
            "prediction_id": prediction_id,
            "order_key": key,
            "bucket": bucket_of(patient_id or ""),
            "collected_at": (span := timing_of(results).collected) and span.start.astimezone(UTC),
            "results": seal(secret, _RESULTS.dump_json(results)),
        }
        for key, results in orders.items()
        if results
    ]
    if rows:
        connection.execute(lab_orders.insert(), rows)
