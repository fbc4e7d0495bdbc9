"""What happened to the patients who were assessed.

A patient has one outcome for a task. It is kept with the prediction that it was recorded on, from
which its follow-up is counted, and moves to that prediction's correction.
"""

from collections.abc import Collection

import orjson
import sqlalchemy as sa

from hemacast.clock import now
from hemacast.store import patients
from hemacast.store.database import Record, all_records, upsert
from hemacast.store.packing import open_answer
from hemacast.store.reading import select_among
from hemacast.store.sealing import seal, secret_of, unseal, with_secret
from hemacast.store.tables import data_keys, outcomes, predictions

_SEALED = sa.select(outcomes, data_keys.c.secret).select_from(with_secret(outcomes))


def _read(connection: sa.Connection, query: sa.Executable) -> list[Record]:
    rows = all_records(connection, query)
    for row in rows:
        secret = row.pop("secret")
        row["observed"] = orjson.loads(unseal(secret, row["observed"]))
        row |= {"answer": open_answer(secret, row["answer"])} if "answer" in row else {}
    return rows


def _of_its_patient(connection: sa.Connection, prediction: Record) -> sa.ColumnElement[bool]:
    records = [one.id for one in patients.records_of(connection, prediction["record_id"])]
    if not records:
        return outcomes.c.prediction_id == str(prediction["id"])
    return outcomes.c.record_id.in_(records) & (outcomes.c.task == str(prediction["task"]))


def _store(connection: sa.Connection, prediction: Record, outcome: Record) -> None:
    secret = secret_of(connection, prediction["record_id"])
    row = {
        "prediction_id": prediction["id"],
        **{name: prediction[name] for name in ("record_id", "task", "version")},
        **{name: outcome[name] for name in ("created_at", "created_by")},
        "observed": seal(secret, orjson.dumps(outcome["observed"])),
    }
    upsert(connection, outcomes, row)


def set_outcome(
    connection: sa.Connection, prediction: Record, observed: Record, actor: str
) -> None:
    """A later outcome replaces the patient's earlier one, as follow-up grows."""
    remove_outcome(connection, prediction)
    _store(connection, prediction, {"observed": observed, "created_at": now(), "created_by": actor})


def remove_outcome(connection: sa.Connection, prediction: Record) -> bool:
    theirs = outcomes.delete().where(_of_its_patient(connection, prediction))
    return bool(connection.execute(theirs).rowcount)


def outcome_of(connection: sa.Connection, prediction: Record) -> Record | None:
    """The patient's outcome for this prediction's task, with who recorded it and when."""
    found = _read(connection, _SEALED.where(_of_its_patient(connection, prediction)))
    # A merge, or an upgrade, can leave a patient with several.
    return max(
        found,
        key=lambda one: (one["prediction_id"] == prediction["id"], one["created_at"]),
        default=None,
    )


def outcomes_of(connection: sa.Connection, records: Collection[str]) -> list[Record]:
    """The newest for each task, among these records of one patient."""
    query = _SEALED.where(outcomes.c.record_id.in_(records)).order_by(outcomes.c.created_at)
    return list({row["task"]: row for row in _read(connection, query)}.values())


def kept_with(connection: sa.Connection, prediction_ids: Collection[str]) -> list[str]:
    """Those of these predictions that have an outcome."""
    sql = "SELECT prediction_id FROM outcomes WHERE prediction_id IN ({})"
    return [row[0] for row in select_among(connection, sql, prediction_ids)]


def hand_over(connection: sa.Connection, prediction_id: str, successor_id: str) -> None:
    """Move any outcome that is kept with a prediction to its correction."""
    for outcome in _read(connection, _SEALED.where(outcomes.c.prediction_id == prediction_id)):
        query = sa.select(*predictions.c["id", "record_id", "task", "version"])
        (successor,) = all_records(connection, query.where(predictions.c.id == successor_id))
        connection.execute(outcomes.delete().where(outcomes.c.prediction_id == prediction_id))
        _store(connection, successor, outcome)


def latest_outcomes(connection: sa.Connection, task: str, version: int, limit: int) -> list[Record]:
    """Each with the `answer` that it is the outcome of, unless that was withdrawn."""
    query = (
        _SEALED.add_columns(predictions.c.answer)
        .join(predictions, predictions.c.id == outcomes.c.prediction_id)
        .where(outcomes.c.task == task, outcomes.c.version == version)
        .where(predictions.c.superseded_by.is_(None))
    )
    return _read(connection, query.order_by(outcomes.c.prediction_id.desc()).limit(limit))
