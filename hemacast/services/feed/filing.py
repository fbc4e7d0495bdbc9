"""Filing the feed's messages under their patients, inside one transaction."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from hemacast.intake.history.reports import OrderReport
from hemacast.intake.hl7v2.feed import Entry, FeedMessage
from hemacast.services.feed.admitting import Admissions
from hemacast.services.feed.reassessing import Touched, reports_of
from hemacast.store import held_messages, order_reports, receipts
from hemacast.store.held_messages import Held
from hemacast.store.patients import PatientRecord


class Arrival(NamedTuple):
    """A message that has been read."""

    content: FeedMessage
    sender: str
    # Its entry in the admin's list, for each of its patients who has results that cannot be read.
    held: Sequence[Held | None]


_Admitted = tuple[PatientRecord, Entry, str, Held | None]  # with its message's digest


class Filing:
    """For one transaction, which holds the lock on patients."""

    def __init__(self, connection: sa.Connection, arrivals: Sequence[Arrival]) -> None:
        self._connection, self._arrivals = connection, arrivals
        entries = [entry for one in arrivals for entry in one.content.entries]
        self._admissions = Admissions(connection, entries)
        self._register = self._admissions.register
        self.records: list[PatientRecord] = []  # those that the messages were filed under
        self.stored: dict[str, list[OrderReport]] = {}  # their patients' reports, by record

    def file(self, known: Mapping[str, OrderReport] | None = None) -> list[Touched]:
        """Gives the patients to reassess. Reports that are `known`, by id, are not read again."""
        register, connection = self._register, self._connection
        admitted = self._admit()
        register.save()
        self.records = [record for record, *_ in admitted]
        named = register.patients_of([*self.records, *self._admissions.altered])
        stored = order_reports.reports_of(connection, [r for p in named for r in p.records], known)
        self.stored, added = stored, self._add_reports(admitted, stored)
        refiled = order_reports.settle_refiling(connection, [report for report, _ in added])
        whole = register.patients_of([*self._admissions.altered, *map(register.record, refiled)])
        if refiled:
            stored |= order_reports.reports_of(connection, [r for p in whole for r in p.records])
        new: dict[str, list[OrderReport]] = defaultdict(list)
        for report, record in added:
            new[record.patient].append(report)
        touched = {p.id: Touched(p, reports_of(p, stored), new[p.id]) for p in named if p.id in new}
        touched |= {patient.id: Touched(patient, reports_of(patient, stored)) for patient in whole}
        return list(touched.values())

    def _admit(self) -> list[_Admitted]:
        admitted = []
        for content, sender, listed in self._arrivals:
            if self._is_merge_resent(content):
                continue
            for entry, held in zip(content.entries, listed, strict=True):
                if self._is_needed(entry, content.digest):
                    record = self._admissions.admit(entry, sender, content.written)
                    admitted.append((record, entry, content.digest, held))
        return admitted

    def _is_merge_resent(self, content: FeedMessage) -> bool:
        """It must not redo a merge that an admin has undone since."""
        is_merge = any(entry.absorbs for entry in content.entries)
        return is_merge and not receipts.add_receipt(self._connection, content.digest, "", [])

    def _is_needed(self, entry: Entry, digest: str) -> bool:
        known = self._register.with_identifier(entry.identity.identifiers[0])
        if not known:  # Remarks on an order open no record: they matter only beside its inputs.
            return bool(entry.reports or entry.diagnoses or not entry.asides)
        is_plain = len(known) == 1 and self._register.agrees(known[0], entry.identity)
        if is_plain or not entry.reports:
            return True
        # A resend has the sex and birth date of its day, and must not be held for that.
        stored = order_reports.reports_of(self._connection, known).values()
        return all(report.message != digest for reports in stored for report in reports)

    def _add_reports(
        self, admitted: Sequence[_Admitted], stored: dict[str, list[OrderReport]]
    ) -> list[tuple[OrderReport, PatientRecord]]:
        """Those that are no resend. They are added to `stored` too."""
        added = []
        listed: list[tuple[Held, PatientRecord | None]] = []
        for record, entry, digest, held in admitted:
            new = entry.reports
            if known := reports_of(self._register.patient_of(record), stored):
                sent = {report.order for report in known if report.message == digest}
                orders = {report.order for report in known}
                asides = [report for report in entry.asides if report.order in orders]
                new = [report for report in (*entry.reports, *asides) if report.order not in sent]
            stored[record.id] += new
            added += [(report, record) for report in new]
            if new and held:
                listed.append((held, record))
        order_reports.add_reports(self._connection, added)
        held_messages.add_held(self._connection, listed)
        return added
