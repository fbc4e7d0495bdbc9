"""Bringing patients' standing assessments into line with their results.

What should stand is worked out from all that is on record, and never from the latest message, so
the same messages in any order leave the same answers.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import NamedTuple

import orjson
import sqlalchemy as sa

from hemacast.callers import Caller
from hemacast.errors import CRITICAL_CODES, Cause, Conflict, InvalidInput
from hemacast.intake.history import episodes
from hemacast.intake.history.draws import Draw, draws_of
from hemacast.intake.history.episodes import BASELINE, Episode, Reach
from hemacast.intake.history.reports import OrderReport, Origin
from hemacast.intake.hl7v2.patient import as_cx
from hemacast.intake.results.recognition import CodeMaps
from hemacast.intake.results.reconcile import Reconciled
from hemacast.intake.results.reported import Report
from hemacast.labs.rules.limits import Limits
from hemacast.models.inference.answer import Answer
from hemacast.models.inference.assess import assess, assess_without_model
from hemacast.models.inference.declined import declined
from hemacast.models.inference.version import AnyVersion, ModelVersion
from hemacast.models.tasks.declaration import Task
from hemacast.services.answers import digest_of, row_of
from hemacast.services.assessing import ReportReader
from hemacast.services.feed.superseding import Change, Wanted, paired, store_changes
from hemacast.services.limits_cache import current_limits
from hemacast.services.register import Patient
from hemacast.services.site import Site
from hemacast.store import code_maps, order_reports, standing, tallies, versions
from hemacast.store.patients import Enrolment, PatientRecord
from hemacast.store.predictions import PredictionRow, Urgency
from hemacast.store.standing import Source, Standing
from hemacast.store.tasks import every_task

FEED = Caller("feed", "feed", "client")
_NO_NAMES: frozenset[str] = frozenset()
_field_of = attrgetter("field")
_INCOMPLETE = ("missing_input", "too_many_missing")
_HELD = (
    "This identifier is on record with another sex or birth date, or for several patients. Until "
    "an admin has reviewed that, these results are joined to no others."
)
_UNKNOWN_START = (
    "The date on which treatment began is not on record, and the model is for blood from before "
    "it. Enrol the patient with that date."
)


class _Watch(NamedTuple):
    """What in a patient's history may make a task due."""

    task: Task
    reach: Reach
    names: frozenset[str]  # a result under any other name changes nothing
    needs_enrolment: bool


@lru_cache(256)
def _watch(task: Task, limits: Limits) -> _Watch:
    reach = episodes.reach_of(task, limits)
    return _Watch(task, reach, reach.names.union(reach.watched), episodes.needs_enrolment(task))


class Touched(NamedTuple):
    """A patient to reassess."""

    patient: Patient
    reports: Sequence[OrderReport]  # all of theirs
    new: Sequence[OrderReport] | None = None  # those that changed; None if anything may have


# A patient's episodes for a task, newest first, and the assessments that stand for that time.
_Review = tuple[Task, Reach, Patient, list[Episode], list[Standing]]


class _Due(NamedTuple):
    """An assessment that should stand."""

    task: Task
    patient: Patient
    episode: Episode
    reconciled: Reconciled
    record: PatientRecord
    digest: str


class Reassessor:
    """For one transaction. To store anything, that must hold the lock on patients."""

    def __init__(self, site: Site, connection: sa.Connection, maps: CodeMaps | None = None) -> None:
        self._site, self._connection = site, connection
        self.maps = code_maps.all_maps(connection) if maps is None else maps
        self._answerers: dict[str, AnyVersion | Conflict] = {}
        self._readers: dict[Task, ReportReader] = {}

    @cached_property
    def _limits(self) -> Limits:
        return current_limits(self._connection)

    def wholly(self, patients: Sequence[Patient]) -> tallies.Counts:
        """Reassess every episode, as after a merge or a corrected birth date."""
        records = [record for patient in patients for record in patient.records]
        reports = order_reports.reports_of(self._connection, records)
        return self.reassess([Touched(one, reports_of(one, reports)) for one in patients])

    def reassess(self, touched: Sequence[Touched]) -> tallies.Counts:
        records = [record for one in touched for record in one.patient.records]
        stands = standing.standing_of(self._connection, records)
        return store_changes(self._connection, self.changes(touched, stands))

    def changes(self, touched: Sequence[Touched], stands: Sequence[Standing]) -> list[Change]:
        """What must be stored, given the assessments that stand for these patients."""
        patient_of = {r.id: r.patient for one in touched for r in one.patient.records}
        theirs: dict[str, list[Standing]] = defaultdict(list)
        for one in stands:
            theirs[patient_of[one.record_id]].append(one)
        # Each step runs over all the patients, while its code is in the processor's cache.
        reviews = [
            review for one in touched for review in self._reviews(one, theirs[one.patient.id])
        ]
        compared = list(map(self._compared, reviews))
        rows = self._assessed([due for _, new in compared for due in new])
        changes: list[Change] = []
        for old, new in compared:
            wanted = list(filter(None, [rows[id(due)] for due in new]))
            changes += paired(old, wanted) if old else [(None, one) for one in wanted]
        return changes

    def _reviews(self, touched: Touched, stands: Sequence[Standing]) -> Iterator[_Review]:
        """One for each task that the changed results may bear on."""
        patient, reports, new = touched
        draws = draws_of(reports, patient.record_ids, self.maps)
        # A late report may change which of its order's reports make up which draw.
        changed = draws if new is None else [draw for draw in draws if _bears_on(draw, new)]
        names = _NO_NAMES.union(*[draw.names for draw in changed])
        enrolments = patient.enrolments
        for task, reach, watched, needs_enrolment in self._watches:
            old = [one for one in stands if one.task == task.name] if stands else []
            if needs_enrolment and not old and task.name not in enrolments:
                continue
            is_own = task.definition and task.name in enrolments
            if is_own and (version := self._reader(task).version):
                task, reach, watched, _ = _watch(version.task, self._limits)
            if new is not None and names.isdisjoint(watched):
                continue
            if needs_enrolment:
                found = self._baseline(task, reach, draws, enrolments.get(task.name))
            else:
                since = _since(changed) if new is not None and (old or len(draws) > 1) else None
                found = list(episodes.episodes_from(draws, reach, since, self._limits))
                if since and old:
                    first = min([since, *(episode.at for episode in found)])
                    old = [one for one in old if one.collected_at >= first]
            yield task, reach, patient, found, old

    def _compared(self, review: _Review) -> tuple[list[Standing], list[_Due]]:
        """What stands and should not, with what should stand and does not."""
        task, reach, patient, found, old = review
        due = [one for e in reversed(found) if (one := self._due(task, reach, patient, e))]
        if not old:
            return old, due
        kept = {one.inputs_digest: one for one in old}
        unchanged = {kept[one.digest].id for one in due if one.digest in kept}
        stale = [one for one in old if one.id not in unchanged]
        return stale, [one for one in due if one.digest not in kept]

    @cached_property
    def _watches(self) -> list[_Watch]:
        return [_watch(task, self._limits) for task in every_task(self._connection).values()]

    def _answerer(self, task: Task) -> AnyVersion | Conflict:
        """The version that answers, or why none does."""
        if task.name not in self._answerers:
            try:
                self._answerers[task.name] = self._site.models.active(self._connection, task.name)
            except Conflict as obstacle:
                self._answerers[task.name] = obstacle
        return self._answerers[task.name]

    def _reader(self, task: Task) -> ReportReader:
        if task not in self._readers:
            answerer = self._answerer(task)
            version = answerer if isinstance(answerer, ModelVersion) else None
            self._readers[task] = ReportReader(task, self.maps, version, self._limits)
        return self._readers[task]

    def _baseline(
        self, task: Task, reach: Reach, draws: Sequence[Draw], enrolment: Enrolment | None
    ) -> list[Episode]:
        if not enrolment or not enrolment["is_active"]:
            return []
        version = self._reader(task).version or self._last_version(task)
        began, end = enrolment.get("treatment_began"), None
        if began:
            end = datetime.combine(date.fromisoformat(began), time(), self._site.settings.zone)
        period = (end or datetime.fromisoformat(enrolment["at"])) - BASELINE, end
        stated = enrolment.get("values", {})
        episode = version and episodes.baseline(draws, version, reach, stated, period)
        if episode and episode.anchor and "values" not in enrolment:
            episode.warnings.append({"code": "treatment_start_unknown", "message": _UNKNOWN_START})
        return [episode] if episode else []

    def _due(self, task: Task, reach: Reach, patient: Patient, episode: Episode) -> _Due | None:
        """None while the results that would make it worth saying anything are still to come."""
        record_id = episode.anchor.reports[0].record_id if episode.anchor else patient.id
        record = patient.records[patient.record_ids.index(record_id)]
        report = Report([], record.identifier.value, patient.sex, patient.birth_date, episode.at)
        reconciled = self._reader(task).read(report, episode.results)
        panel = reconciled.panel
        panel.warnings += episode.warnings
        reconciled.problems += episode.alarms
        if patient.is_held:
            reconciled.warn("identity_conflict", _HELD)
        lacking = set(reach.required).difference(panel.values, map(_field_of, reconciled.problems))
        if lacking and not (reconciled.critical or episode.has_fallen or episode.alarms):
            return None
        inputs = record_id, episode.at.timestamp(), panel.values, panel.comparators, panel.warnings
        problems = list(map(tuple, reconciled.problems))
        described = orjson.dumps([*inputs, problems], option=orjson.OPT_SORT_KEYS)
        return _Due(task, patient, episode, reconciled, record, digest_of(described))

    def _assessed(self, due: Sequence[_Due]) -> dict[int, Wanted | None]:
        """By the `id` of each. Each task's panels are scored together."""
        by_task: dict[Task, list[_Due]] = defaultdict(list)
        for one in due:
            by_task[one.task].append(one)
        wanted = {}
        for task, alike in by_task.items():
            panels = [one.reconciled.panel_or_refusal() for one in alike]
            replies: Sequence[Answer | InvalidInput]
            if isinstance(answerer := self._answerer(task), Conflict):
                replies = assess_without_model(task, panels, answerer, self._limits)
            else:
                replies = assess(answerer, panels, True, self._limits)
            for one, reply in zip(alike, replies, strict=True):
                answer = reply if isinstance(reply, Answer) else self._declined(one, reply)
                wanted[id(one)] = self._wanted(one, answer) if answer else None
        return wanted

    def _declined(self, due: _Due, refusal: InvalidInput) -> Answer | None:
        """A refusal is kept unless it only waits for results, or for a model."""
        stray = (Cause(one["code"], one["message"]) for one in due.reconciled.critical)
        causes = [*refusal.causes, *stray]
        answerer = self._answerer(due.task)
        version = None if isinstance(answerer, Conflict) else answerer
        is_urgent = due.episode.has_fallen or any(one.code in CRITICAL_CODES for one in causes)
        if episodes.needs_enrolment(due.task):
            if not version or any(cause.code in _INCOMPLETE for cause in causes):
                return None
        elif not version and not is_urgent:
            return None
        version = version or self._last_version(due.task)
        return declined(version, due.reconciled.panel, causes) if version else None

    def _last_version(self, task: Task) -> ModelVersion | None:
        """With none active, the last that can be opened, to say which inputs matter."""
        for stored in reversed(versions.list_versions(self._connection, task.name)):
            with suppress(Conflict):
                return self._site.models.numbered(self._connection, task.name, stored["version"])
        return None

    def _wanted(self, due: _Due, answer: Answer) -> Wanted:
        patient, record, anchor = due.patient, due.record, due.episode.anchor
        origin = anchor.reports[0].origin if anchor else Origin(as_cx(record.identifier))
        is_sent = bool(self._site.settings.mllp_send_to) and not patient.is_held
        source = Source(*origin, patient.sex, patient.birth_date, is_sent)
        row = row_of(answer, FEED, "feed", due.episode.at, due.digest)
        return Wanted(_ranked(row, due), record, source)


def _ranked(row: PredictionRow, due: _Due) -> PredictionRow:
    urgency = max(row.urgency, Urgency.FINDING.value) if due.episode.has_fallen else row.urgency
    is_off = due.patient.has_died and not due.patient.is_drawn_since_death(due.episode.at)
    urgency = -urgency if is_off else urgency
    return row if urgency == row.urgency else row._replace(urgency=urgency)


def _since(changed: Sequence[Draw]) -> datetime | None:
    """The earliest time of these draws. A correction may have moved one from another time."""
    times = [draw.collected for draw in changed]
    times += filter(None, [report.timing.collected for draw in changed for report in draw.reports])
    return min(times).start.astimezone(UTC) if times else None


def _bears_on(draw: Draw, new: Sequence[OrderReport]) -> bool:
    last = draw.reports[-1]
    return last in new or any(
        report in draw.reports or (report.order == last.order and report.written < last.written)
        for report in new
    )


def reports_of(patient: Patient, by_record: Mapping[str, list[OrderReport]]) -> list[OrderReport]:
    return [report for record in patient.records for report in by_record[record.id]]
