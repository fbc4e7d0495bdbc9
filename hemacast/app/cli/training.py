"""Commands that import a cohort and run a job on it in this process."""

import sys
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hemacast.app.cli.context import connect, echo_json, operator, task_for
from hemacast.app.cli.models import auc_with_interval
from hemacast.app.cli.monitoring import period_flags
from hemacast.app.cli.table_flags import (
    TABLE,
    Command,
    options_from,
    pairs_option,
    table_file,
    table_flags,
)

if TYPE_CHECKING:
    from hemacast.models.tasks.declaration import Task
    from hemacast.services.cohorts import NewCohort
    from hemacast.services.jobs import Work
    from hemacast.services.site import Site


_ACTIVATE = click.option(
    "--activate", is_flag=True, help="Make it answer, if it passes its checks."
)


def _cohort_flags(command: Command) -> Command:
    """A cohort comes from files or, with none, from the patients on record."""
    fair = "With no file: those who have an outcome are like those who lack one."
    command = click.option("--fair-sample", is_flag=True, help=fair)(table_flags(command))
    return click.argument("files", nargs=-1, type=TABLE)(period_flags(command))


@click.command()
@click.argument("task")
@click.option("--method", help="By default the task's own; every task also has `logistic`.")
@pairs_option("--set", "options", "NAME=VALUE", "An option of the task or the method.")
@_ACTIVATE
@click.option("--json", "as_json", is_flag=True, help="Print the version and its card as JSON.")
@_cohort_flags
def train(
    task: str,
    method: str | None,
    options: dict[str, str],
    activate: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Train a new version on a cohort's files, or on the patients on record."""
    from hemacast.models.training.recipe import Recipe
    from hemacast.services.jobs import Training

    declared = task_for(task)
    Recipe.of(declared, method, options)  # A mistyped option is refused before a long import.
    _make_version(declared, flags, Training(method, options), activate, as_json)


@click.command()
@click.argument("task")
@click.option("--version", type=int, help="The parent; by default the active one.")
@_ACTIVATE
@click.option("--json", "as_json", is_flag=True, help="Print the version and its card as JSON.")
@_cohort_flags
def recalibrate(
    task: str, version: int | None, activate: bool, as_json: bool, **flags: Any
) -> None:
    """Make a version whose risks fit a cohort's outcomes, or those on record."""
    from hemacast.services.jobs import Recalibration

    _make_version(task_for(task), flags, Recalibration(version), activate, as_json)


def _make_version(
    task: "Task", flags: dict[str, Any], work: "Work", activate: bool, as_json: bool
) -> None:
    from hemacast.errors import Conflict
    from hemacast.services import versions

    site, refusal = connect(may_be_new=True), None
    number, report = _import_and_run(site, task, flags, work)
    try:
        if activate:
            versions.activate(site, task, number, operator())
    except Conflict as conflict:
        refusal = conflict
    version = versions.get_version(site, task, number)
    card = versions.get_card(site, task, number)
    if as_json:
        echo_json({**version, "card": card, "import": report})
    else:
        _echo_version(version, card)
    if refusal:
        command = f"hemacast activate {task.name} {number} --force --reason TEXT"
        raise click.ClickException(f"{refusal}\n  {command}")


def _echo_version(version: dict[str, Any], card: dict[str, Any]) -> None:
    task, number = version["task"], version["version"]
    click.echo(f"{task} version {number}: {version['method']} on {', '.join(version['inputs'])}")
    if change := card.get("recalibration"):
        click.echo(f"Recalibrated from version {change['parent']}. {change['summary']}")
    else:
        _echo_headline("Nested cross-validation", card)
    for validation in card["validations"]:
        _echo_headline(validation["cohort_name"], validation)
    for reason in version["failed_checks"]:
        click.echo(f"Not ready for release: {reason}")
    click.echo(f"Model card: hemacast card {task} {number} > card.html")
    if version["active"]:
        click.echo("This version now answers.")
    elif not version["failed_checks"] and not version["failed_validation"]:
        click.echo(f"To make it answer: hemacast activate {task} {number}")


def _echo_headline(how: str, figures: dict[str, Any]) -> None:
    headline = figures["headline"]
    auc = "no AUC" if headline["auc"] is None else f"AUC {auc_with_interval(headline)}"
    click.echo(f"{how}, {headline['patients']:,} patients: {auc}")
    click.echo(headline["verdict"])
    for caution in figures["cautions"]:
        click.echo(f"Take care: {caution}")
    if against := figures.get("against"):
        click.echo(against["summary"])


@click.command()
@click.argument("task")
@click.option("--version", type=int, help="By default the active one.")
@click.option("--against", type=int, help="The version to pair it with; by default the active one.")
@click.option("--json", "as_json", is_flag=True, help="Print every figure as JSON.")
@_cohort_flags
def evaluate(
    task: str, version: int | None, against: int | None, as_json: bool, **flags: Any
) -> None:
    """Validate a version on a cohort's files, or on the patients on record. Its card shows it."""
    from hemacast.services import jobs, versions

    declared, site = task_for(task), connect(may_be_new=True)
    number, report = _import_and_run(site, declared, flags, jobs.Evaluation(version, against))
    figures = versions.get_card(site, declared, number)["validations"][-1]
    if as_json:
        echo_json({**figures, "task": task, "version": number, "import": report})
        return
    _echo_headline(f"{task} version {number} on this cohort", figures)
    if versions.get_version(site, declared, number)["failed_validation"]:
        click.echo("Its answers carry the warning failed_validation.")


def _import_and_run(
    site: "Site", task: "Task", flags: dict[str, Any], work: "Work"
) -> tuple[int, dict[str, Any]]:
    """The version that the job made or evaluated, and the import report."""
    from hemacast.services import job_runner

    cohort, report = _cohort_from(site, task, **flags)
    with click.progressbar(length=100, label="Working", file=sys.stderr) as bar:
        job = job_runner.run_here(
            site, cohort, work, operator(), lambda done: bar.update(int(100 * done) - bar.pos)
        )
        bar.update(100 - bar.pos)
    if job.state != "succeeded" or job.version is None:
        raise click.ClickException(job.error or f"The job is {job.state}.")
    return job.version, report


def _cohort_from(
    site: "Site",
    task: "Task",
    files: Sequence[Path],
    since: date | None,
    until: date | None,
    fair_sample: bool,
    **flags: Any,
) -> tuple["NewCohort | str", dict[str, Any]]:
    """A cohort to store, or a stored one's id, with its report, which is also printed."""
    from hemacast.errors import InvalidInput
    from hemacast.services import cohorts, recorded_cohorts
    from hemacast.services.baselines import Period

    options = options_from(flags)
    if any((since, until, fair_sample)) if files else options != type(options)():
        raise click.UsageError(
            "--since, --until and --fair-sample are for the patients on record, and the flags "
            "about columns and rows are for a file."
        )
    if files:
        new = cohorts.read_files(task, [table_file(path) for path in files], options)
        assert new.report is not None
        repeat = cohorts.notes_on_repeat(site, task, new.cohort.fingerprint())
        click.echo("\n".join([*repeat, *new.report.lines()]), err=True)
        return new, new.report.model_dump(mode="json")
    try:
        stored = recorded_cohorts.make_cohort(
            site, task, Period(since, until), operator(), fair_sample
        )
    except InvalidInput as refusal:
        advice = "Use --fair-sample." if refusal.code == "outcomes_missing" else "Or give a file."
        raise click.ClickException(f"{refusal} {advice}") from None
    report = stored["report"]
    click.echo("\n".join([stored["name"], *report["notes"], report["outcome"]]), err=True)
    return stored["id"], report


@click.command()
@click.argument("task")
def template(task: str) -> None:
    """Print the header of a cohort file for a task."""
    from hemacast.intake import tables

    click.echo(tables.template(task_for(task)).rstrip("\n"))
