"""Daily counts of each task's results and refusals."""

from collections import Counter
from datetime import date
from functools import cache

import sqlalchemy as sa

from hemacast.store.database import Record, all_records, dialect_insert
from hemacast.store.tables import now, tallies

Counts = Counter[tuple[str, str, str]]  # by task, "result" or "refusal", and code


@cache
def _increment(dialect: str) -> sa.Executable:
    statement = dialect_insert(dialect, tallies)
    total = tallies.c.total + statement.excluded.total
    return statement.on_conflict_do_update(
        index_elements=tallies.primary_key, set_={"total": total}
    )


def add_counts(connection: sa.Connection, counts: Counts) -> None:
    day = now().date()
    # Sorted, so that two processes lock the rows in one order.
    rows = [
        {"task": task, "day": day, "kind": kind, "code": code, "total": total}
        for (task, kind, code), total in sorted(counts.items())
    ]
    if rows:
        connection.execute(_increment(connection.dialect.name), rows)


def counts_since(connection: sa.Connection, task: str, first_day: date) -> list[Record]:
    query = tallies.select().where(tallies.c.task == task, tallies.c.day >= first_day)
    return all_records(connection, query.order_by(tallies.c.day))
