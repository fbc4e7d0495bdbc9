"""What each kind of job computes, and how its result is stored."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from hemacast.arrays import Bools
from hemacast.errors import InvalidInput
from hemacast.labs.cohort import Cohort, count_patients
from hemacast.models.evaluation import external
from hemacast.models.evaluation.card import build_card
from hemacast.models.evaluation.overlap import shared_rows
from hemacast.models.evaluation.paired import in_words
from hemacast.models.evaluation.recalibrated import recalibrate
from hemacast.models.inference.artifact import dump_model
from hemacast.models.inference.model import Model
from hemacast.models.starters.sources import public_source
from hemacast.models.tasks.declaration import Task
from hemacast.models.tasks.options import TaskOptions
from hemacast.models.training import hold_out
from hemacast.models.training.cross_validation import Report, train
from hemacast.models.training.recipe import Recipe
from hemacast.store import cohorts, jobs, versions
from hemacast.store.database import Database, Record
from hemacast.store.tasks import get_task

# Stores a job's result, and gives its version and headline.
Save = Callable[[sa.Connection], tuple[int, Record]]
_PUBLIC = "These patients are from a public cohort that the starter was built or tested on ({})."


class _Given(NamedTuple):
    task: Task
    job: Record
    source: Record  # the cohort's row
    cohort: Cohort


def work(database: Database, job_id: str, threads: int, report: Report) -> Save:
    with database.read() as connection:
        job = jobs.get_job(connection, job_id)
        source = cohorts.get_cohort(connection, job["cohort_id"])
        cohort = cohorts.load_cohort(connection, job["cohort_id"])
        task = get_task(connection, job["task"])
    given = _Given(task, job, source, cohort)
    if job["kind"] == "train":
        return _train(given, threads, report)
    return (_evaluate if job["kind"] == "evaluate" else _recalibrate)(database, given)


def _train(given: _Given, threads: int, report: Report) -> Save:
    task, job, source, cohort = given
    recipe = Recipe.of(task, job["method"], job["options"])
    study = train(recipe, cohort, source["evidence"], report, threads)
    artifact, card = dump_model(study.model), build_card(study)
    _, held = hold_out.split(cohort, recipe.task_options)
    try:
        figures = external.validate(task, study.model, held) if held else None
    except InvalidInput as refusal:
        message = f"The held-out patients cannot validate the model. {refusal}"
        raise InvalidInput(refusal.code, message) from None

    def save(connection: sa.Connection) -> tuple[int, Record]:
        number = versions.add_version(connection, artifact, card, source["name"])
        if figures:
            name = f"{source['name']}: {hold_out.describe(recipe.task_options)}"
            versions.add_validation(connection, task.name, number, name, figures)
        return number, card["headline"]

    return save


def _evaluate(database: Database, given: _Given) -> Save:
    task, job, source, cohort = given
    number, against = job["version"], job["options"].get("against")
    with database.read() as connection:
        model = versions.load_version(connection, task.name, number).model
        shared = count_patients(cohort.patients[_seen(connection, given, number)])
        if against is not None:
            rival = versions.load_version(connection, task.name, against).model
            rival_saw = bool(_seen(connection, given, against).any())
    figures = external.validate(model.declared, model, cohort, shared)
    if public := _public_source(given, model):
        figures["cohort_name"] = public  # as a starter's own validation has, which is not local
        figures["cautions"].append(f"{_PUBLIC.format(public)} It is no validation at this site.")
    if against is not None:
        try:
            compared = external.compare(model.declared, model, rival, cohort)
            summary = in_words(compared, f"version {against}")
        except InvalidInput as refusal:
            compared, summary = {}, f"It cannot be compared with version {against}. {refusal}"
        if rival_saw:
            summary += f" Version {against} learned from some of these patients, which flatters it."
        figures["against"] = compared | {
            "version": against,
            "overlaps": rival_saw,
            "summary": summary,
        }

    def save(connection: sa.Connection) -> tuple[int, Record]:
        versions.add_validation(connection, task.name, number, source["name"], figures)
        compared = {"compared": figures["against"]["summary"]} if against is not None else {}
        return number, figures["headline"] | compared

    return save


def _recalibrate(database: Database, given: _Given) -> Save:
    task, job, source, cohort = given
    with database.read() as connection:
        *updates, trained = versions.lineage(connection, task.name, job["options"]["parent"])
        # No outcome may count twice, so an update that saw these patients is made afresh.
        parent = (*updates, trained)[0]
        for update, its_parent in zip(updates, (*updates[1:], trained), strict=False):
            parent = its_parent if _learned_from(connection, given, update).any() else parent
        model = versions.load_version(connection, task.name, parent["version"]).model
        card = versions.card_as_built(connection, task.name, parent["version"])
        seen = _learned_from(connection, given, trained)
    if public := _public_source(given, model):
        message = f"{_PUBLIC.format(public)} Recalibrate it on this site's patients."
        raise InvalidInput("training_cohort", message)
    if seen.all():
        message = "The model was trained on all these patients. Recalibrate it on later ones."
        raise InvalidInput("training_cohort", message)
    made = recalibrate(model.declared, model, cohort.take(~seen))
    evidence = "synthetic" if source["evidence"] == "synthetic" else model.evidence
    artifact = dump_model(replace(made.model, evidence=evidence))
    reasons = list(dict.fromkeys([*parent["failed_checks"], *made.failed_checks]))
    origin = {
        "parent": parent["version"],
        "cohort_name": source["name"],
        "seen_rows": int(seen.sum()),
    }
    changed = {
        "evidence": evidence,
        "threshold": made.model.threshold,
        "options": made.model.options,
    }
    card |= {
        "model": card["model"] | changed,
        "release": {"ready": not reasons, "reasons": reasons},
        "recalibration": made.change | origin,
    }

    def save(connection: sa.Connection) -> tuple[int, Record]:
        number = versions.add_recalibrated(
            connection, artifact, card, parent, source["fingerprint"]
        )
        if made.validation:
            name = f"{source['name']}: each patient held out"
            versions.add_validation(connection, task.name, number, name, made.validation)
        elif local := parent["local_validation"]:
            name = f"{local['cohort_name']} (as version {parent['version']})"
            versions.copy_validation(connection, local["id"], number, name)
        headline = (made.validation or parent)["headline"]
        return number, headline | {"verdict": made.change["summary"]}

    return save


def _public_source(given: _Given, model: Model) -> str | None:
    """A starter's cohorts are not stored, so `_seen` cannot tell them."""
    is_starter = model.evidence == "public-cohort"
    return public_source(given.task.name, given.cohort) if is_starter else None


def _seen(connection: sa.Connection, given: _Given, number: int) -> Bools:
    """The cohort's rows that a version was trained or recalibrated on."""
    lineage = versions.lineage(connection, given.task.name, number)
    return np.asarray(np.any([_learned_from(connection, given, one) for one in lineage], axis=0))


def _learned_from(connection: sa.Connection, given: _Given, version: Record) -> Bools:
    """The rows that the version's own step used, as far as its cohort is still stored."""
    fingerprint = version["recalibrated_on"] or version["cohort_fingerprint"]
    if fingerprint == given.source["fingerprint"]:
        return np.ones(len(given.cohort), dtype=bool)
    stored = cohorts.first_with_fingerprint(connection, given.task.name, fingerprint)
    if stored is None:
        return np.zeros(len(given.cohort), dtype=bool)
    used = cohorts.load_cohort(connection, stored["id"])
    if version["parent"] is None:
        held = {name: version["options"].get(name) for name in hold_out.OPTIONS}
        with suppress(InvalidInput):  # Another upload of these rows may lack their dates or sites.
            used, _ = hold_out.split(used, TaskOptions(**held))
    return shared_rows(given.cohort, used, given.task.own)
