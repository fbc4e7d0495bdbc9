"""Recording who read patient data, and searching and exporting the audit trail."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time
from itertools import islice
from typing import Any, NamedTuple

import sqlalchemy as sa

from hemacast.callers import Caller
from hemacast.clock import now
from hemacast.errors import InvalidInput
from hemacast.intake.results.identity import Identity
from hemacast.services.register import Register
from hemacast.services.site import Site
from hemacast.store import audit, patients
from hemacast.store.database import Record
from hemacast.store.trail import read_trail

_OWN_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_FIRST_DAY = date(1970, 1, 1)  # of row ids
_EXPORTED_AT_ONCE = 250
_MAX_USER_LENGTH = 200


class Search(NamedTuple):
    """An event must match all that is given. Both days are included, and are days in UTC."""

    actor: str | None = None
    action: str | None = None
    patient: str | None = None  # Hemacast's own id for them
    cohort: str | None = None
    since: date | None = None
    until: date | None = None


def record_read(
    site: Site, caller: Caller, action: str, read: Iterable[str | None], **details: Any
) -> None:
    """Call before patient data goes out: if the read cannot be recorded, it is refused.

    `read` holds the id of each patient or record, with None for an answer that names nobody.
    """
    ids = sorted(set(filter(None, read)))
    if ids:
        details |= {"patient_ids": ids} if len(ids) > 1 else {"patient": ids[0]}
    with site.database.write() as connection:
        audit.record(connection, caller.name, action, account=caller.id, **details)


def record_ehr_view(
    site: Site,
    caller: Caller,
    user: str | None,
    task: str,
    prediction: str | None,
    identity: Identity,
) -> None:
    """`user` is the FHIR reference by which the EHR names the person at its screen.

    A card with no prediction is filed under whoever is on record with that `identity`.
    """
    if user and "Patient" in user.split("/"):
        user = "Patient"  # In a patient portal, the rest is their identifier.
    user = user and "".join(filter(str.isprintable, user[:_MAX_USER_LENGTH]))
    shown = [] if prediction else _on_record(site, identity)
    record_read(site, caller, audit.EHR_VIEW, shown, user=user, task=task, prediction=prediction)


def _on_record(site: Site, identity: Identity) -> list[str]:
    with site.database.read() as connection:
        register = Register(connection, [one.value for one in identity.identifiers])
        return [
            record.patient
            for identifier in identity.identifiers
            for record in register.with_identifier(identifier)
            if register.agrees(record, identity)
        ]


def list_events(
    site: Site, limit: int, before: str | None = None, search: Search | None = None
) -> list[Record]:
    """Newest first; `before` is the last id of the page before."""
    actor, action, patient, cohort, since, until = search or Search()
    start, end = _period(since, until)
    site.access_log.flush()
    with site.database.read() as connection:
        theirs = None if patient is None else _filed_under(connection, patient)
        only = audit.Filter(
            actor, action, theirs, cohort, start if since else None, end if until else None
        )
        return audit.list_events(connection, limit, before, only)


def _filed_under(connection: sa.Connection, patient: str) -> list[str]:
    """With the records that were merged into theirs. An erased patient has only the id itself."""
    if _OWN_ID.fullmatch(patient):
        if records := patients.records_of(connection, patient):
            return [record.id for record in records]
        if audit.list_events(connection, 1, only=audit.Filter(records=[patient])):
            return [patient]
    # An empty list would say that nobody had seen them.
    message = (
        "patient takes the id that a search for the patient gives, not their identifier or a "
        "prediction's id."
    )
    raise InvalidInput("not_a_patient_id", message, "patient")


def list_actions(site: Site) -> list[str]:
    with site.database.read() as connection:
        return audit.list_actions(connection)


def export_trail(
    site: Site, actor: str, since: date | None = None, until: date | None = None
) -> Iterator[Record]:
    """Predictions and actions, oldest first. Both days are included, and are days in UTC.

    It refuses, or records the export, when it is called: before the first record is asked for.
    """
    start, end = _period(since, until)
    site.access_log.flush()
    with site.database.write() as connection:
        period = {"since": since and since.isoformat(), "until": until and until.isoformat()}
        event_id = audit.record(connection, actor, "audit.export", **period)
    return _noting_patients(site, event_id, read_trail(site.database, start, min(end, now())))


def _noting_patients(site: Site, event_id: str, trail: Iterator[Record]) -> Iterator[Record]:
    """A page's patients are recorded before it goes out, in a commit too short to be waited for."""
    while page := list(islice(trail, _EXPORTED_AT_ONCE)):
        if shown := {row["record_id"] for row in page if row.get("record_id")}:
            with site.database.write() as connection:
                audit.add_patients(connection, event_id, shown)
        yield from page


def _period(since: date | None, until: date | None) -> tuple[datetime, datetime]:
    if since and until and since > until:
        raise InvalidInput("bad_period", "since must not be later than until.", "since")
    start = datetime.combine(max(since or _FIRST_DAY, _FIRST_DAY), time.min, UTC)
    return start, datetime.combine(max(until or date.max, _FIRST_DAY), time.max, UTC)
