"""Many patients' answers and outcomes at once, for monitoring and for cohorts.

Each read is a bounded walk along an index, so its cost does not grow with the record.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from hemacast.clock import now
from hemacast.store import direct
from hemacast.store.database import Record
from hemacast.store.ids import first_id_at
from hemacast.store.packing import open_answer
from hemacast.store.reading import select_among
from hemacast.store.sealing import seal, unseal, with_secret
from hemacast.store.tables import data_keys, outcomes, patient_records, predictions

_AT_ONCE = 500
_INSERT_OUTCOME = direct.insert_sql(
    outcomes,
    ["prediction_id", "record_id", "version", "observed", "task", "created_at", "created_by"],
)


class Span(NamedTuple):
    """A task's answers by some versions, given from `since` and before `until`."""

    task: str
    versions: Sequence[int]
    since: datetime | None = None
    until: datetime | None = None

    def of(self, id: sa.Column[str]) -> list[sa.ColumnElement[bool]]:
        return [
            *([id >= first_id_at(self.since)] if self.since else []),
            *([id < first_id_at(self.until)] if self.until else []),
        ]


class Entry(NamedTuple):
    """A prediction without its answer."""

    id: str
    record_id: str | None
    patient: str  # the prediction's own id, if it names no one
    at: datetime  # when the blood was collected or, failing that, assessed


class Outcome(NamedTuple):
    recorded_on: Entry
    created_at: datetime
    observed: Record


_ENTRY = (
    predictions.c.id,
    predictions.c.record_id,
    sa.func.coalesce(patient_records.c.patient, predictions.c.record_id, predictions.c.id),
    sa.func.coalesce(predictions.c.collected_at, predictions.c.created_at),
)
_ITS_RECORD = patient_records.c.id == predictions.c.record_id
_STANDING = (
    sa.select(*_ENTRY)
    .select_from(predictions.outerjoin(patient_records, _ITS_RECORD))
    .where(predictions.c.superseded_by.is_(None))
)
_OUTCOMES = sa.select(
    *_ENTRY, outcomes.c.created_at, data_keys.c.secret, outcomes.c.observed
).select_from(
    with_secret(outcomes)
    .join(predictions, predictions.c.id == outcomes.c.prediction_id)
    .outerjoin(patient_records, _ITS_RECORD)
)


def standing(
    connection: sa.Connection, span: Span, limit: int, newest: bool = True, up_to: str | None = None
) -> list[Entry]:
    """The newest or the oldest predictions that nothing has superseded, oldest first."""
    id = predictions.c.id
    query = _STANDING.where(predictions.c.task == span.task, *span.of(id))
    query = (query.where(id <= up_to) if up_to else query).order_by(id.desc() if newest else id)
    found = sorted(
        Entry(*row)
        for version in span.versions
        for row in connection.execute(query.where(predictions.c.version == version).limit(limit))
    )
    return found[-limit:] if newest else found[:limit]


def standing_of(
    connection: sa.Connection, span: Span, patients: Collection[str], unnamed: Collection[str] = ()
) -> list[Entry]:
    """All that are about these patients, and those among the `unnamed` predictions."""
    # The task and version are tested here, or SQLite would walk their index and not the record's.
    query = _STANDING.add_columns(*predictions.c["task", "version"])
    query = query.where(*span.of(predictions.c.id))
    rows = (
        *_among(connection, query, predictions.c.record_id, _records_of(connection, patients)),
        *_among(connection, query, predictions.c.id, unnamed),
    )
    return [Entry(*row[:4]) for row in rows if row[4] == span.task and row[5] in span.versions]


def latest_outcomes(connection: sa.Connection, span: Span, limit: int) -> list[Outcome]:
    """Up to `limit` of those recorded on each version's predictions."""
    id = outcomes.c.prediction_id
    query = _OUTCOMES.where(outcomes.c.task == span.task, *span.of(id)).order_by(id.desc())
    return [
        _outcome(row)
        for version in span.versions
        for row in connection.execute(query.where(outcomes.c.version == version).limit(limit))
    ]


def outcomes_of(connection: sa.Connection, task: str, patients: Collection[str]) -> list[Outcome]:
    """Whichever predictions they were recorded on."""
    query, records = _OUTCOMES.add_columns(outcomes.c.task), _records_of(connection, patients)
    rows = _among(connection, query, outcomes.c.record_id, records)
    return [_outcome(row) for row in rows if row[-1] == task]


def set_outcomes(
    connection: sa.Connection, task: str, observed: Mapping[Entry, Record], actor: str
) -> None:
    """Each on a prediction that names a patient, in place of that patient's earlier outcome."""
    earlier = outcomes_of(connection, task, [entry.patient for entry in observed])
    replaced = [(one.recorded_on.id,) for one in earlier]
    direct.execute_many(connection, "DELETE FROM outcomes WHERE prediction_id = ?", replaced)
    plain = {entry.id: orjson.dumps(outcome) for entry, outcome in observed.items()}
    query = sa.select(*predictions.c["id", "record_id", "version"], data_keys.c.secret)
    found = _among(connection, query.select_from(with_secret(predictions)), predictions.c.id, plain)
    shared = task, direct.stored_time(connection, now()), actor
    rows = [(*row[:3], seal(row[3], plain[row[0]]), *shared) for row in found]
    direct.execute_many(connection, _INSERT_OUTCOME, rows)


def _outcome(row: Sequence[Any]) -> Outcome:
    return Outcome(Entry(*row[:4]), row[4], orjson.loads(unseal(row[5], row[6])))


def _records_of(connection: sa.Connection, patients: Collection[str]) -> set[str]:
    sql = "SELECT id FROM patient_records WHERE patient IN ({})"
    return {*patients, *(row[0] for row in select_among(connection, sql, patients))}


def answers(connection: sa.Connection, ids: Collection[str]) -> Iterator[tuple[str, bytes]]:
    query = sa.select(predictions.c.id, data_keys.c.secret, predictions.c.answer)
    rows = _among(connection, query.select_from(with_secret(predictions)), predictions.c.id, ids)
    return ((id, open_answer(secret, answer)) for id, secret, answer in rows)


def count(connection: sa.Connection, span: Span) -> tuple[int, int]:
    """How many predictions and outcomes there are, from their indexes alone."""

    def rows_in(table: sa.Table, id: sa.Column[str]) -> int:
        which = table.c.task == span.task, table.c.version.in_(span.versions), *span.of(id)
        return connection.scalar(sa.select(sa.func.count()).where(*which)) or 0

    return rows_in(predictions, predictions.c.id), rows_in(outcomes, outcomes.c.prediction_id)


def _among(
    connection: sa.Connection, query: sa.Select[Any], column: sa.Column[str], among: Collection[str]
) -> Iterator[Sequence[Any]]:
    values = sorted(among)
    for start in range(0, len(values), _AT_ONCE):
        yield from connection.execute(
            query.where(column.in_(values[start : start + _AT_ONCE]))
        ).all()
