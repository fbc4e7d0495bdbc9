"""The feed's results, as each message reported them. They are applied to each other when read."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from hashlib import blake2b

import sqlalchemy as sa

from hemacast.intake.history.reports import OrderReport
from hemacast.store import direct, patients
from hemacast.store.ids import new_id
from hemacast.store.patients import PatientRecord
from hemacast.store.reading import select_among
from hemacast.store.sealing import seal, unseal
from hemacast.store.tables import order_reports

_COLUMNS = ["id", "record_id", "draw", "amends", "content"]
_INSERT = direct.insert_sql(order_reports, _COLUMNS)
_OF_RECORDS = "SELECT id, record_id, refiled_to, content FROM order_reports WHERE record_id IN ({})"
_MARKS = (
    "SELECT id, record_id, refiled_to, length(content) FROM order_reports WHERE record_id IN ({})"
)
_WITH_IDS = _OF_RECORDS.replace("record_id IN", "id IN")
_SHARED_DRAWS = (
    "SELECT draw FROM order_reports r WHERE id IN ({}) "
    "AND EXISTS (SELECT 1 FROM order_reports o WHERE o.draw = r.draw AND o.id <> r.id)"
)
_MANY = 20
_OF_DRAW = f"SELECT record_id, amends, refiled_to FROM order_reports WHERE draw = ? LIMIT {_MANY}"
_OF_TAKER = "SELECT content FROM order_reports WHERE draw = ? AND record_id = ?"
_REFILE = "UPDATE order_reports SET refiled_to = ? WHERE draw = ? AND record_id = ?"
_NO_DRAW = 0
_DAY = 86_400


def reports_of(
    connection: sa.Connection,
    records: Collection[PatientRecord],
    known: Mapping[str, OrderReport] | None = None,
) -> dict[str, list[OrderReport]]:
    """By record. One with none has an empty list. Those `known`, by id, are not read again."""
    secrets, known = {record.id: record.secret for record in records}, known or {}
    found: dict[str, list[OrderReport]] = {record_id: [] for record_id in secrets}
    if known:
        marks = select_among(connection, _MARKS, secrets)
        rows = [mark for mark in marks if mark[0] in known]
        rows += select_among(connection, _WITH_IDS, [id for id, *_ in marks if id not in known])
    else:
        rows = select_among(connection, _OF_RECORDS, secrets)
    for id, record_id, refiled_to, sealed in rows:
        report = known.get(id) or OrderReport.from_bytes(unseal(secrets[record_id], sealed))
        report.id, report.record_id, report.refiled_to = id, record_id, refiled_to
        found[record_id].append(report)
        if refiled_to:
            report.refiled = _refiled(connection, report, refiled_to)
    return found


def _refiled(connection: sa.Connection, report: OrderReport, to: str) -> list[OrderReport]:
    """The corrections of this specimen that another record has, unless it was erased."""
    return [
        OrderReport.from_bytes(unseal(record.secret, sealed))
        for record in patients.with_ids(connection, [to])
        for (sealed,) in direct.execute(connection, _OF_TAKER, (_draw(report), to))
    ]


def marks_of(connection: sa.Connection, records: Collection[PatientRecord]) -> set[object]:
    """What changes when one of their reports comes, goes, moves or loses a result."""
    return set(map(tuple, select_among(connection, _MARKS, [record.id for record in records])))


def _draw(report: OrderReport) -> int:
    """The same for one specimen, whichever patient it is reported under.

    It begins with the day, so that a day's specimens are written to a few pages of its index.
    """
    if not report.timing.collected or not (report.origin.filler or report.origin.placer):
        return _NO_DRAW
    collected = report.timing.collected.start.timestamp()
    digest = blake2b(f"{report.order} {collected}".encode(), digest_size=6).digest()
    return int(collected // _DAY) % 2**15 << 48 | int.from_bytes(digest)


def add_reports(
    connection: sa.Connection, reports: Sequence[tuple[OrderReport, PatientRecord]]
) -> None:
    rows = []
    for report, record in reports:
        report.id, report.record_id = new_id(), record.id
        corrects = report.timing.amends and any(one.status == "corrected" for one in report.results)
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
    shared = select_among(connection, _SHARED_DRAWS, [report.id for report in added])
    for draw in {draw for (draw,) in shared} - {_NO_DRAW}:
        rows = direct.execute(connection, _OF_DRAW, (draw,))
        corrections: dict[str, list[bool]] = defaultdict(list)
        for record_id, amends, _ in rows:
            corrections[record_id].append(amends)
        moved = _moved(corrections) if len(rows) < _MANY else {}
        for record_id in {id for id, _, refiled_to in rows if refiled_to != moved.get(id)}:
            direct.execute(connection, _REFILE, (moved.get(record_id), draw, record_id))
            changed.add(record_id)
        changed.update(moved)  # A further correction moves further tests.
    return changed


def _moved(corrections: Mapping[str, list[bool]]) -> dict[str, str]:
    takers = [record_id for record_id, amends in corrections.items() if all(amends)]
    if len(corrections) != 2 or len(takers) != 1:
        return {}
    return {record_id: takers[0] for record_id in corrections if record_id not in takers}
