"""What a request was answered with, so that sending it again makes no second prediction."""

from typing import Any

import sqlalchemy as sa

from hemacast.store.database import Record, dialect_insert
from hemacast.store.tables import receipts


def find_receipt(connection: sa.Connection, receipt_id: str) -> Record | None:
    row = connection.execute(receipts.select().where(receipts.c.id == receipt_id)).first()
    return row._asdict() if row else None


def add_receipt(
    connection: sa.Connection, receipt_id: str, request_hash: str, entries: list[Any]
) -> bool:
    """False if another request got there first."""
    row = {"id": receipt_id, "request_hash": request_hash, "entries": entries}
    statement = dialect_insert(connection.dialect.name, receipts).values(row)
    return bool(connection.scalar(statement.on_conflict_do_nothing().returning(receipts.c.id)))
