"""The admin's list of what the feed could not read, and reading it again once codes are mapped."""

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from hemacast.callers import Caller
from hemacast.errors import NotFound
from hemacast.intake.history.reports import OrderReport, names_among, to_keep, unread_among
from hemacast.intake.results.recognition import CodeMaps, Result, recognise
from hemacast.services.audit import record_read
from hemacast.services.feed.reassessing import Reassessor
from hemacast.services.register import Register
from hemacast.services.site import Site
from hemacast.store import audit, held_messages, order_reports, patients
from hemacast.store.held_messages import Held, Unread
from hemacast.store.outages import may_stop_midway
from hemacast.store.slices import PAUSE_SECONDS

_SLICE = 100
_MAX_CAUSES = 100
_PARTLY_READ = "some messages were read again. Repeat it"


class Replayed(NamedTuple):
    read: int  # messages that left the list
    still_held: int


def causes_of(unread: Iterable[Result]) -> list[Unread]:
    causes = [
        Unread(*one.unused[:2], source.codes[0].code, source.label, next(iter(source.units), None))
        for one in unread
        if one.unused and (source := one.source).codes
    ]
    return list(dict.fromkeys(causes))[:_MAX_CAUSES]


def list_held(
    site: Site, caller: Caller, limit: int, before: str | None = None
) -> tuple[int, list[Held]]:
    """How many there are, and a page of them, newest first."""
    with site.database.read() as connection:
        total = held_messages.count_held(connection)
        page = held_messages.list_held(connection, limit, before)
    if shown := [one.record_id for one in page if one.record_id]:  # It names the tests they had.
        record_read(site, caller, "feed.view", shown)
    return total, page


def replay(site: Site, actor: str) -> Replayed:
    """Read every held message by the present code maps, and reassess its patient."""
    read = seen = 0
    before = None
    while True:
        with may_stop_midway(bool(seen), _PARTLY_READ), site.database.write() as connection:
            patients.lock_patients(connection)
            page = held_messages.list_held(connection, _SLICE, before)
            read += _read_again(site, connection, page, giving_up=False)
            seen += len(page)
            if len(page) < _SLICE:
                audit.record(connection, actor, "feed.replay", read=read, still_held=seen - read)
                return Replayed(read, seen - read)
        before = page[-1].id
        time.sleep(PAUSE_SECONDS)


def dismiss(site: Site, id: str, actor: str) -> None:
    """Take a message off the list. What could be read of it stays, and the rest is dropped."""
    with site.database.write() as connection:
        patients.lock_patients(connection)
        if not _read_again(site, connection, held_messages.list_held(connection, 1, id=id), True):
            raise NotFound("unknown_message", "There is no such message on the list.")
        audit.record(connection, actor, "feed.dismiss", message=id)


def dismiss_before(site: Site, id: str) -> None:
    """Dismiss all that came before this id."""
    while True:
        with site.database.read() as connection:
            if not held_messages.list_held(connection, 1, id):
                return
        with site.database.write() as connection:
            patients.lock_patients(connection)
            _read_again(site, connection, held_messages.list_held(connection, _SLICE, id), True)
        time.sleep(PAUSE_SECONDS)


def _read_again(
    site: Site, connection: sa.Connection, page: Sequence[Held], giving_up: bool
) -> int:
    """How many of these messages leave the list."""
    register, reassessor = Register(connection), Reassessor(site, connection)
    records = {held.record_id: register.record(held.record_id) for held in page if held.record_id}
    stored = order_reports.reports_of(connection, records.values())
    done, changed = [held.id for held in page if giving_up and not held.record_id], []
    for held in page:
        if not held.record_id:
            continue
        record, unread = records[held.record_id], []
        for report in (one for one in stored[record.id] if one.message == held.digest):
            unread += _refresh(report, reassessor.maps, keeps_unmapped=not giving_up)
            order_reports.rewrite(connection, report, record)
        causes = causes_of(unread)
        if giving_up or not causes:
            done.append(held.id)
        else:
            held_messages.update_held(connection, held._replace(causes=causes), record)
        changed += [record] if causes != held.causes else []
    held_messages.remove_held(connection, done)
    reassessor.wholly(register.patients_of(changed))
    return len(done)


def _refresh(report: OrderReport, maps: CodeMaps, keeps_unmapped: bool) -> list[Result]:
    """Recognise the report's results anew. Gives those that still cannot be read."""
    results = [recognise(result, maps) for result in report.results]
    kept, unread = to_keep(results, keeps_unmapped), unread_among(results)
    report.names = names_among(kept)
    is_needed = report.names or (unread and keeps_unmapped)
    report.content = [one.source for one in kept] if is_needed else []
    return unread
