"""The findings that nobody has marked as seen."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from hemacast.clock import now
from hemacast.store.database import Record
from hemacast.store.ids import first_id_at
from hemacast.store.predictions import SEALED, Urgency, read_predictions
from hemacast.store.tables import predictions
from hemacast.store.tables.answers import UNSEEN

COUNTED = 1000  # A count stops here.
_TAKEN_OFF = predictions.c.urgency < 0


class Filter(NamedTuple):
    task: str | None = None
    result: str | None = None
    only_critical: bool = False
    start: datetime | None = None  # of when the assessment was made
    end: datetime | None = None


def _ids(wanted: Filter, urgency: Urgency) -> sa.Select[str]:
    c = predictions.c
    query = sa.select(c.id).where(sa.text(UNSEEN), c.urgency == urgency.value)
    query = (
        query.where(c.task.concat("") == wanted.task) if wanted.task else query
    )  # keeps the index
    query = query.where(c.result == wanted.result) if wanted.result else query
    query = query.where(c.id >= first_id_at(wanted.start)) if wanted.start else query
    query = query.where(c.id < first_id_at(wanted.end)) if wanted.end else query
    return query.order_by(c.id.desc())


def _urgencies(wanted: Filter) -> tuple[Urgency, ...]:
    return (Urgency.CRITICAL,) if wanted.only_critical else (Urgency.CRITICAL, Urgency.FINDING)


def unseen(
    connection: sa.Connection, wanted: Filter, limit: int, after: str | None
) -> list[Record]:
    """Critical first, then newest first. `after` is the last id of the page before."""
    its_urgency = sa.select(predictions.c.urgency).where(predictions.c.id == after)
    last = connection.scalar(its_urgency) if after else None
    ids: list[str] = []
    for urgency in _urgencies(wanted):
        if not last or urgency <= last:
            query = _ids(wanted, urgency).limit(limit - len(ids))
            ids += connection.scalars(
                query.where(predictions.c.id < after) if urgency == last else query
            )
    rows = read_predictions(connection, SEALED.where(predictions.c.id.in_(ids)))
    return sorted(rows, key=lambda row: ids.index(row["id"]))


def count_unseen(connection: sa.Connection, wanted: Filter) -> dict[Urgency, int]:
    queries = {one: _ids(wanted, one).limit(COUNTED).subquery() for one in _urgencies(wanted)}
    count = sa.select(sa.func.count())
    return {one: connection.scalar(count.select_from(ids)) or 0 for one, ids in queries.items()}


def mark_seen(connection: sa.Connection, prediction_id: str, by: str | None) -> None:
    """With nobody, it goes back on the list."""
    its = predictions.update().where(predictions.c.id == prediction_id)
    connection.execute(its.values(seen_at=now() if by else None, seen_by=by))


def take_off(connection: sa.Connection, records: Collection[str]) -> None:
    """The findings of a patient who has died. Their urgency is kept, as a negative."""
    _negate(connection, records, predictions.c.urgency > 0)


def put_back(connection: sa.Connection, records: Collection[str]) -> None:
    _negate(connection, records, _TAKEN_OFF)


def _negate(
    connection: sa.Connection, records: Collection[str], which: sa.ColumnElement[bool]
) -> None:
    if records:
        theirs = predictions.update().where(predictions.c.record_id.in_(records), which)
        connection.execute(theirs.values(urgency=-predictions.c.urgency))
