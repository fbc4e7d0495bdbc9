"""Commands that look after the database."""

import sys
from contextlib import closing
from datetime import datetime
from functools import partial
from pathlib import Path

import click

from hemacast.app.cli.context import connect, operator, read_settings, task_for

_NEW_FILE = click.Path(dir_okay=False, path_type=Path)
_DAY = click.DateTime(["%Y-%m-%d"])


@click.command()
@click.option(
    "--admin-key-file",
    type=_NEW_FILE,
    help="Write the first admin key here, so that `serve` never prints it.",
)
def migrate(admin_key_file: Path | None) -> None:
    """Bring the database up to this release, and install the starter models."""
    from hemacast.services.keys import create_first_key

    site = connect(may_be_new=True)
    if admin_key_file:
        create_first_key(site, partial(_write_key, admin_key_file))
    click.echo("The database is up to date.")


def _write_key(file: Path, key: str) -> None:
    from hemacast.services.private_files import new_private_file

    with new_private_file(file) as draft:
        draft.write_text(f"{key}\n")
    click.echo(f"The first admin key is in {file}. Read it, then delete it.")


@click.command()
def check() -> None:
    """Exit with 0 if the database takes a write and the broker answers."""
    from hemacast.services.health import check_connections
    from hemacast.services.site import Site

    with closing(Site(read_settings())) as site:
        check_connections(site)
    click.echo("The database and the broker answer.")


@click.command()
@click.argument("file", type=_NEW_FILE)
def backup(file: Path) -> None:
    """Copy the whole database to a new file. The service may go on running."""
    from hemacast.services.backup import back_up

    is_audited = back_up(read_settings().resolved_database_url(), file, operator())
    click.echo(f"Backed up to {file}. It holds patient data.")
    if not is_audited:
        click.echo("The database takes no writes, so the audit trail lacks this backup.", err=True)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Destroy what the database holds now.")
def restore(file: Path, replace: bool) -> None:
    """Fill the database from a backup. Stop the service first."""
    from hemacast.services import backup

    backup.restore(read_settings().resolved_database_url(), file, operator(), replace)
    click.echo("Restored. Repeat any erasure or revocation that came after the backup.")


@click.command()
@click.option("--since", type=_DAY, help="The first day, in UTC.")
@click.option("--until", type=_DAY, help="The last day, in UTC.")
@click.option("--output", type=_NEW_FILE, help="A new file that only you can read.")
def audit(since: datetime | None, until: datetime | None, output: Path | None) -> None:
    """Print every action, and every prediction with its inputs, as CSV."""
    from hemacast.app.rendering.audit_csv import audit_csv
    from hemacast.services.audit import export_trail
    from hemacast.services.private_files import new_private_file

    first, last = (moment.date() if moment else None for moment in (since, until))
    if output is None:
        sys.stdout.buffer.writelines(audit_csv(export_trail(connect(), operator(), first, last)))
        return
    with new_private_file(output) as draft, draft.open("wb") as file:
        file.writelines(audit_csv(export_trail(connect(), operator(), first, last)))


@click.group()
def erase() -> None:
    """Erase a cohort, a version's artifact or one patient's predictions."""


@erase.command("cohort")
@click.argument("cohort_id", required=False)
@click.option("--artifacts", is_flag=True, help="Also erase the versions that hold its rows.")
@click.option("--yes", is_flag=True, help="Do not ask.")
def erase_cohort(cohort_id: str | None, artifacts: bool, yes: bool) -> None:
    """Erase a cohort and cancel its jobs. With no id, list the cohorts."""
    from hemacast.services import erasure

    if cohort_id is None:
        _list_cohorts()
        return
    _confirm(yes)
    report = erasure.erase_cohort(connect(), cohort_id, operator(), artifacts)
    click.echo(f"Erased the cohort. Jobs cancelled: {len(report['cancelled_jobs'])}.")
    for version in report["erased_versions"]:
        click.echo(f"Erased the artifact of version {version}.")
    for version in report["versions_holding_rows"]:
        command = f"hemacast erase version {report['task']} {version}"
        click.echo(f"Version {version} still holds its rows: {command}")
    for copy in report["identical_cohorts"]:
        click.echo(f"Another upload holds the same rows: hemacast erase cohort {copy}")
    _echo_remains(report["overwritten"])


@erase.command("version")
@click.argument("task")
@click.argument("version", type=int)
@click.option("--yes", is_flag=True, help="Do not ask.")
def erase_version(task: str, version: int, yes: bool) -> None:
    """Erase the artifact of a version that is not active. Its card stays."""
    from hemacast.services import erasure

    declared = task_for(task)
    _confirm(yes)
    report = erasure.erase_version(connect(), declared, version, operator())
    click.echo(f"Erased the artifact of version {version}.")
    _echo_remains(report["overwritten"])


@erase.command("patient")
@click.option("--authority", help="Who issued the id, where several patients have it.")
@click.option("--record", help="Erase by the internal id that a search gives, and read no id.")
@click.option("--yes", is_flag=True, help="Do not ask.")
def erase_patient(authority: str | None, record: str | None, yes: bool) -> None:
    """Erase one patient, with all that is kept for them. The id is read from standard input."""
    from hemacast.services import erasure

    # As an argument, it would stay in the shell's history and show in the list of processes.
    patient_id = "" if record else click.prompt("Patient id", err=True)
    _confirm(yes)
    if record:
        report = erasure.erase_patient_with_id(connect(), record, operator())
    else:
        report = erasure.erase_patient(connect(), patient_id, operator(), authority)
    click.echo(f"Erased the patient. Predictions, with their outcomes: {report['predictions']}.")
    for cohort in report["cohorts"]:
        click.echo(f"A cohort still holds their values: hemacast erase cohort {cohort}")
    for other in report["other_patients"]:
        click.echo(f"Another patient has the same number: hemacast erase patient --record {other}")
    _echo_remains(report["overwritten"])


def _confirm(yes: bool) -> None:
    if not yes:
        click.confirm("This cannot be undone. Erase?", abort=True, err=True)


def _list_cohorts() -> None:
    from hemacast.services.cohorts import list_cohorts

    for cohort in list_cohorts(connect(), limit=2**31 - 1):
        click.echo("{id}  {created_at:%Y-%m-%d}  {task}  {rows:,} rows  {name}".format_map(cohort))


def _echo_remains(overwritten: bool) -> None:
    if not overwritten:
        click.echo(
            "Its key may stay in the database's files until they are vacuumed or checkpointed."
        )
    click.echo("Earlier backups and exports still hold it.")


COMMANDS = (migrate, check, backup, restore, audit, erase)
