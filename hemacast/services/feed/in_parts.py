"""Taking a large message in short transactions, so that no other writer waits long for it.

Its orders are stored a few at a time. Its patients are then assessed outside any lock, and those
assessments are stored for as long as nothing that they rest on has changed. Only then is the
message acknowledged: one that was cut short is sent again, and that completes it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from operator import attrgetter

import sqlalchemy as sa

from hemacast.intake.history.reports import OrderReport
from hemacast.intake.hl7v2.feed import Entry, FeedMessage
from hemacast.intake.hl7v2.message import Message
from hemacast.services import metrics
from hemacast.services.feed.filing import Arrival, Filing
from hemacast.services.feed.reassessing import Reassessor, Touched, reports_of
from hemacast.services.feed.superseding import store_changes
from hemacast.services.register import Patient
from hemacast.services.site import Site
from hemacast.store import activation, code_maps, order_reports, patients, site_limits, standing
from hemacast.store.slices import write_slice

_REPORTS_AT_ONCE = 25
_LINES_AT_ONCE = 1000  # results and comments
_DIAGNOSES_AT_ONCE = 500
_CHANGES_AT_ONCE = 50
_TRIES = 3
_comments_of = attrgetter("comments")


def needs_parts(message: Message, content: FeedMessage) -> bool:
    if len(message.segments) <= _REPORTS_AT_ONCE:
        return False
    reports: list[OrderReport] = []
    diagnoses = 0
    for entry in content.entries:
        reports += entry.reports + entry.asides
        diagnoses += len(entry.diagnoses)
    return _is_too_many(reports) or diagnoses > _DIAGNOSES_AT_ONCE


def _is_too_many(reports: Sequence[OrderReport]) -> bool:
    results = [result for report in reports for result in report.results]
    lines = len(results) + sum(map(len, map(_comments_of, results)))
    return len(reports) > _REPORTS_AT_ONCE or lines > _LINES_AT_ONCE


def take_in_parts(site: Site, arrival: Arrival) -> None:
    known: dict[str, OrderReport] = {}
    records: set[str] = set()
    for part in _parts(arrival):
        with write_slice(site.database) as connection:
            patients.lock_patients(connection)
            filing = Filing(connection, [part])
            # Such as after a merge, which a resend would not show again.
            altered = [one for one in filing.file(known) if one.new is None]
            counts = Reassessor(site, connection).reassess(altered)
        metrics.count_answers(counts)
        known |= {report.id: report for reports in filing.stored.values() for report in reports}
        records.update(record.id for record in filing.records)
    for record_id in records:
        _assess(site, record_id, arrival.content.digest)


def _parts(arrival: Arrival) -> Iterator[Arrival]:
    content = arrival.content
    if any(entry.absorbs for entry in content.entries):  # A merge is made whole, and once.
        yield arrival
        return
    for entry, held in zip(content.entries, arrival.held, strict=True):
        for part in _parts_of(entry):
            for report in (*part.reports, *part.asides):
                report.pack()
            yield Arrival(replace(content, entries=[part]), arrival.sender, [held])


def _parts_of(entry: Entry) -> Iterator[Entry]:
    bare = replace(entry, reports=[], asides=[], diagnoses=[])
    # Diagnoses come first, while there is least to reassess for them.
    for start in range(0, len(entry.diagnoses), _DIAGNOSES_AT_ONCE):
        yield replace(bare, diagnoses=entry.diagnoses[start : start + _DIAGNOSES_AT_ONCE])
    yield from (replace(bare, reports=some) for some in _in_parts(entry.reports))
    yield from (replace(bare, asides=some) for some in _in_parts(entry.asides))
    if bare == entry:
        yield entry


def _in_parts(reports: Sequence[OrderReport]) -> Iterator[list[OrderReport]]:
    some: list[OrderReport] = []
    for report in reports:
        if some and _is_too_many([*some, report]):
            yield some
            some = []
        some.append(report)
    if some:
        yield some


def _assess(site: Site, record_id: str, digest: str) -> None:
    if any(_assess_unlocked(site, record_id, digest) for _ in range(_TRIES)):
        return
    with write_slice(site.database) as connection:  # The patient's other messages keep coming.
        patients.lock_patients(connection)
        touched = _touched(connection, record_id, digest)
        counts = Reassessor(site, connection).reassess(touched)
    metrics.count_answers(counts)


def _assess_unlocked(site: Site, record_id: str, digest: str) -> bool:
    """False if it was overtaken. What it stored before that was right when it was stored."""
    with site.database.read() as connection:
        basis = _basis(connection, record_id)
        touched = _touched(connection, record_id, digest)
        stands = standing.standing_of(connection, [r for t in touched for r in t.patient.records])
        changes = Reassessor(site, connection).changes(touched, stands)
    # Even with no changes, they must be none for the patient as they now are.
    for start in range(0, len(changes) or 1, _CHANGES_AT_ONCE):
        with write_slice(site.database) as connection:
            patients.lock_patients(connection)
            if _basis(connection, record_id) != basis:
                return False
            counts = store_changes(connection, changes[start : start + _CHANGES_AT_ONCE])
            basis = _basis(connection, record_id)
        metrics.count_answers(counts)
    return True


def _touched(connection: sa.Connection, record_id: str, digest: str) -> list[Touched]:
    """Nobody, if the patient has been erased meanwhile."""
    patient = Patient(patients.records_of(connection, record_id))
    reports = reports_of(patient, order_reports.reports_of(connection, patient.records))
    new = [report for report in reports if report.message == digest]
    return [Touched(patient, reports, new)] if new else []


def _basis(connection: sa.Connection, record_id: str) -> tuple[object, ...]:
    """All that a patient's assessments rest on."""
    records = patients.records_of(connection, record_id)
    return (
        list(map(astuple, records)),
        order_reports.marks_of(connection, records),
        standing.ids_of(connection, records),
        code_maps.all_maps(connection),
        activation.active_by_task(connection),
        site_limits.in_force(connection),
    )
