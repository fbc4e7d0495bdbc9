"""The feed's results, as each message reported them. They are applied to each other when read."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from hashlib import blake2b

import sqlalchemy as sa

from hemacast.intake.history.reports import OrderReport
from hemacast.store import direct
from hemacast.store.ids import new_id
from hemacast.store.patients import PatientRecord
from hemacast.store.reading import select_among
from hemacast.store.sealing import seal, unseal
from hemacast.store.tables import order_reports

_COLUMNS = ["id", "record_id", "draw", "amends", "content"]
_INSERT = direct.insert_sql(order_reports, _COLUMNS)
_OF_RECORDS = "SELECT id, record_id, refiled_to, content FROM order_reports WHERE record_id IN ({})"
_MANY = 20
_OF_DRAW = f"SELECT record_id, amends, refiled_to FROM order_reports WHERE draw = ? LIMIT {_MANY}"
_REFILE = "UPDATE order_reports SET refiled_to = ? WHERE draw = ? AND record_id = ?"
_NO_DRAW = 0


def reports_of(
    connection: sa.Connection, records: Collection[PatientRecord]
) -> dict[str, list[OrderReport]]:
    """By record. One with none has an empty list."""
    secrets = {record.id: record.secret for record in records}
    found: dict[str, list[OrderReport]] = {record_id: [] for record_id in secrets}
    for id, record_id, refiled_to, sealed in select_among(connection, _OF_RECORDS, secrets):
        report = OrderReport.from_bytes(unseal(secrets[record_id], sealed))
        report.id, report.record_id, report.refiled_to = id, record_id, refiled_to
        found[record_id].append(report)
    return found


def _draw(report: OrderReport) -> int:
    """The same for one specimen, whichever patient it is reported under."""
    if not report.timing.collected or not (report.origin.filler or report.origin.placer):
        return _NO_DRAW
    text = f"{report.order} {report.timing.collected.start.timestamp()}"
    return int.from_bytes(blake2b(text.encode(), digest_size=7).digest())


def add_reports(
    connection: sa.Connection, reports: Sequence[tuple[OrderReport, PatientRecord]]
) -> None:
    rows = []
    for report, record in reports:
        report.id, report.record_id = new_id(), record.id
        corrects = any(result.status == "corrected" for result in report.results)
        sealed = seal(record.secret, report.to_bytes())
        rows.append((report.id, record.id, _draw(report), corrects, sealed))
    direct.execute_many(connection, _INSERT, rows)


def rewrite(connection: sa.Connection, report: OrderReport, record: PatientRecord) -> None:
    """Store its changed results. With none left, it goes."""
    its = order_reports.c.id == report.id
    if report.results or report.is_cancelled:
        sealed = seal(record.secret, report.to_bytes())
        connection.execute(order_reports.update().where(its).values(content=sealed))
    else:
        connection.execute(order_reports.delete().where(its))


def settle_refiling(connection: sa.Connection, added: Collection[OrderReport]) -> set[str]:
    """Mark each order that a correction moved to another record. Gives the records affected.

    That is so where just two records have the specimen, and one has only corrections of it.
    """
    changed = set()
    for draw in {_draw(report) for report in added} - {_NO_DRAW}:
        rows = direct.execute(connection, _OF_DRAW, (draw,))
        corrections: dict[str, list[bool]] = defaultdict(list)
        for record_id, amends, _ in rows:
            corrections[record_id].append(amends)
        moved = _moved(corrections) if len(rows) < _MANY else {}
        for record_id in {id for id, _, refiled_to in rows if refiled_to != moved.get(id)}:
            direct.execute(connection, _REFILE, (moved.get(record_id), draw, record_id))
            changed.add(record_id)
    return changed


def _moved(corrections: Mapping[str, list[bool]]) -> dict[str, str]:
    takers = [record_id for record_id, amends in corrections.items() if all(amends)]
    if len(corrections) != 2 or len(takers) != 1:
        return {}
    return {record_id: takers[0] for record_id in corrections if record_id not in takers}
