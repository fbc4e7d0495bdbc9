"""Turning the patients on record, and their outcomes, into a cohort."""

from hemacast.clock import now
from hemacast.errors import Conflict, InvalidInput
from hemacast.intake.tables import ImportReport
from hemacast.intake.tables.limits import MAX_ROWS
from hemacast.intake.tables.summary import outcome_in_words
from hemacast.models.evaluation.monitoring.assessed import (
    MAX_MISSING_OUTCOMES,
    cohort_of,
    in_scope,
    overdue,
)
from hemacast.models.evaluation.monitoring.verdict import Sample
from hemacast.models.inference.model import Evidence
from hemacast.models.tasks.declaration import Task
from hemacast.services.baselines import Period, read_sample
from hemacast.services.cohorts import NewCohort, store_in, written_ahead
from hemacast.services.isolation import run_isolated
from hemacast.services.own_site import with_own_site
from hemacast.services.site import Site
from hemacast.store import cohort_members, cohorts, patients, versions
from hemacast.store.database import Record
from hemacast.store.slices import write_slice

_MEMBERS_AT_ONCE = 500
_BASELINES = (
    "Each patient's values are those of their first answer that stands, and follow-up counts from "
    "it. This is a copy: erasing a patient names this cohort, and does not change it."
)


def make_cohort(
    site: Site, task: Task, period: Period, actor: str, is_fair_sample: bool = False
) -> Record:
    """Store a cohort of those who have an outcome.

    If many lack one it is refused, unless `is_fair_sample` vouches that they are like the rest.
    """
    asked = task, period, actor, is_fair_sample
    return run_isolated(__name__, with_own_site, site.settings, _make_cohort, *asked)


def _make_cohort(
    site: Site, task: Task, period: Period, actor: str, is_fair_sample: bool
) -> Record:
    with site.database.read() as connection:
        made = [one["version"] for one in versions.list_versions(connection, task.name)]
        sample, records = read_sample(connection, task, period.span(task, made), MAX_ROWS)
    if not sample.known:
        message = f"No patient who was assessed for {task.name} in this period has an outcome."
        raise InvalidInput("no_outcome", message)
    notes = [_BASELINES, *_about_missing(task, sample, is_fair_sample)]
    cohort = cohort_of(task, sample.known)
    outcome = outcome_in_words(task, cohort)
    report = ImportReport(
        files=[], rows=len(cohort), patients=len(cohort), outcome=outcome, notes=notes
    )
    times = [one.at for one in sample.known]
    name = f"Patients on record, {min(times):%Y-%m-%d} to {max(times):%Y-%m-%d}"
    evidence: Evidence = "synthetic" if site.settings.demo else "site-cohort"
    new = NewCohort(task, name, cohort, cohorts.PackedCohort.of(cohort), report, evidence)
    with written_ahead(site, new) as rest:
        members = sorted(records)
        for start in range(0, len(members), _MEMBERS_AT_ONCE):
            # From here on, erasing one of them names this cohort.
            with write_slice(site.database) as connection:
                patients.lock_patients(connection)
                some = members[start : start + _MEMBERS_AT_ONCE]
                if not cohort_members.add_members(connection, new.packed.id, some):
                    raise Conflict("patient_erased", "A patient was erased meanwhile. Try again.")
        with site.database.write() as connection:
            return cohorts.get_cohort(connection, store_in(connection, rest, actor))


def _about_missing(task: Task, sample: Sample, is_fair_sample: bool) -> list[str]:
    due = in_scope(task, sample.due)
    late = overdue(due, task.options().horizon, now())
    if not late:
        return []
    found = f"The outcome is missing or out of date for {len(late):,} of {len(due):,} patients."
    if len(late) <= MAX_MISSING_OUTCOMES * len(due):
        return [found]
    if is_fair_sample:
        return [f"{found} An admin vouched that the others are a fair sample."]
    message = (
        f"{found} Deaths and diagnoses get reported and good news does not, so a model would learn "
        "too high a risk. Record the others, or choose a period whose outcomes are complete. If "
        "who has an outcome has nothing to do with what it was, say that they are a fair sample."
    )
    raise InvalidInput("outcomes_missing", message, "fair_sample")
