"""Recording many patients' outcomes from a file."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

import sqlalchemy as sa
from pydantic import BaseModel, Field

from hemacast.errors import InvalidInput
from hemacast.intake.tables import ImportReport, ReadOutcome, TableFile, TableOptions, read_outcomes
from hemacast.models.evaluation.monitoring.assessed import months_between
from hemacast.models.tasks.declaration import Task
from hemacast.models.tasks.outcomes import Survival
from hemacast.services.isolation import read_isolated
from hemacast.services.own_site import with_own_site
from hemacast.services.patients import find_each
from hemacast.services.site import Site
from hemacast.store import activation, audit, follow_up, patients, versions
from hemacast.store.database import Record
from hemacast.store.follow_up import Entry, Span
from hemacast.store.outages import may_stop_midway
from hemacast.store.slices import write_slice

_ROWS_AT_ONCE = 200
_PARTLY_RECORDED = "some outcomes are recorded and the rest are not. Send the file again"
_Skipped = defaultdict[str, list[int]]


class Skipped(BaseModel):
    reason: str
    rows: list[int]


class RecordedOutcomes(BaseModel):
    recorded: int = Field(description="Patients whose outcome was set or replaced")
    skipped: list[Skipped]
    report: ImportReport


def record_file(
    site: Site,
    task: Task,
    file: TableFile,
    options: TableOptions,
    authority: str | None,
    actor: str,
) -> RecordedOutcomes:
    """Each row replaces its patient's outcome for the task, so a file may be sent again."""
    work = partial(
        with_own_site, site.settings, _record_file, task, file, options, authority, actor
    )
    return read_isolated(len(file.content), work, module=__name__)


def _record_file(
    site: Site,
    task: Task,
    file: TableFile,
    options: TableOptions,
    authority: str | None,
    actor: str,
) -> RecordedOutcomes:
    rows, report = read_outcomes(task, file, options)
    skipped: _Skipped = defaultdict(list)
    with site.database.read() as connection:
        _check_horizon(connection, task, rows)
        found = _by_patient(connection, rows, authority, skipped)
        made = [one["version"] for one in versions.list_versions(connection, task.name)]
    recorded, waiting = 0, list(found.items())
    for start in range(0, len(waiting), _ROWS_AT_ONCE):
        with (
            may_stop_midway(bool(start), _PARTLY_RECORDED),
            write_slice(site.database) as connection,
        ):
            patients.lock_patients(connection)
            some = dict(waiting[start : start + _ROWS_AT_ONCE])
            outcomes = _on_answers(connection, task, Span(task.name, made), some, skipped)
            follow_up.set_outcomes(connection, task.name, outcomes, actor)
            audit.record(
                connection, actor, "outcome.upload", task=task.name, patients=len(outcomes)
            )
        recorded += len(outcomes)
    groups = [Skipped(reason=reason, rows=sorted(numbers)) for reason, numbers in skipped.items()]
    return RecordedOutcomes(recorded=recorded, skipped=groups, report=report)


def _check_horizon(connection: sa.Connection, task: Task, rows: Sequence[ReadOutcome]) -> None:
    """A yes or no gives no time of death, so it serves one horizon alone."""
    current = activation.current(connection, task.name)
    version = current and versions.get_version(connection, task.name, current["version"])
    horizon = version["options"].get("horizon_months") if version else task.options().horizon
    if stated := next((row.horizon for row in rows if row.horizon not in (None, horizon)), None):
        message = (
            f"The file says who died within {stated} months, and the model predicts {horizon:g}. "
            "Give follow_up with died, or the dates of death and last contact."
        )
        raise InvalidInput("no_follow_up", message)


def _by_patient(
    connection: sa.Connection, rows: Sequence[ReadOutcome], authority: str | None, skipped: _Skipped
) -> dict[str, ReadOutcome]:
    """By the patient's id. Nothing is guessed: not who is meant, nor which of two rows is right."""
    theirs = defaultdict(list)
    named = ["" if row.why else row.patient_id for row in rows]
    for row, matches in zip(rows, find_each(connection, named, authority), strict=True):
        if len(matches) == 1:
            theirs[matches[0].id].append(row)
        elif matches:
            skipped["several patients have this id: give its authority"].append(row.row)
        else:
            skipped[row.why or "no patient has exactly this id"].append(row.row)
    found = {}
    for patient, (first, *others) in theirs.items():
        if all((one.observed, one.ended) == (first.observed, first.ended) for one in others):
            found[patient] = first
        else:
            skipped["the rows of one patient disagree"] += [one.row for one in (first, *others)]
    return found


def _on_answers(
    connection: sa.Connection,
    task: Task,
    span: Span,
    rows: dict[str, ReadOutcome],
    skipped: _Skipped,
) -> dict[Entry, Record]:
    """Follow-up counts from a patient's first answer, and a diagnosis belongs to their latest."""
    is_survival = isinstance(task.outcome, Survival)
    entries = follow_up.standing_of(connection, span, rows.keys())
    entries.sort(key=lambda entry: (entry.at, entry.id), reverse=is_survival)
    answers = {entry.patient: entry for entry in entries}
    outcomes = {}
    for patient, row in rows.items():
        entry, observed = answers.get(patient), row.observed or {}
        if entry is None:
            skipped["the patient has no answer for this task"].append(row.row)
        elif row.ended and row.ended < entry.at.date():
            skipped["follow-up ends before the patient's first answer"].append(row.row)
        elif row.ended:
            ended = datetime.combine(row.ended, entry.at.time(), UTC)
            outcomes[entry] = observed | {"follow_up": months_between(entry.at, ended)}
        else:
            outcomes[entry] = observed
    return outcomes
