"""Deleting what is filed under patient records, a slice at a time so that no writer waits long."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa

from hemacast.store.ids import first_id_at
from hemacast.store.sealing import destroy_keys
from hemacast.store.tables import held_messages, order_reports, patient_records, predictions

SLICE = 250
_FILED = (predictions, order_reports, held_messages)  # All else goes with its prediction.


def _delete_slice(connection: sa.Connection, table: sa.Table, which: sa.ColumnElement[bool]) -> int:
    ids = list(connection.scalars(sa.select(table.c.id).where(which).limit(SLICE)))
    if table is held_messages:  # A refused message is sealed under a key of its own.
        destroy_keys(connection, ids)
    connection.execute(table.delete().where(table.c.id.in_(ids)))
    return len(ids)


def delete_filed_under(connection: sa.Connection, records: Collection[str]) -> Counter[str]:
    """How many rows left each table. More may remain where that is `SLICE`."""
    return Counter(
        {t.name: _delete_slice(connection, t, t.c.record_id.in_(records)) for t in _FILED}
    )


def delete_older(connection: sa.Connection, before: datetime) -> Counter[str]:
    """Like `delete_filed_under`, for what was stored before this time."""
    first_kept = first_id_at(before)
    return Counter({t.name: _delete_slice(connection, t, t.c.id < first_kept) for t in _FILED})


def records_before(connection: sa.Connection, before: datetime, after: str) -> list[str]:
    """A slice of the records that were opened before this time, from the id `after` on."""
    id = patient_records.c.id
    query = sa.select(id).where(id > after, id < first_id_at(before)).order_by(id).limit(SLICE)
    return list(connection.scalars(query))


def records_in_use(connection: sa.Connection, records: Collection[str]) -> set[str]:
    """Those among them under which anything is filed."""
    filed = (sa.select(t.c.record_id).where(t.c.record_id.in_(records)).distinct() for t in _FILED)
    return {record for query in filed for record in connection.scalars(query)}
