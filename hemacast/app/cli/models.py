"""Commands about stored versions."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from hemacast.app.cli.context import connect, echo_json, operator, task_for
from hemacast.errors import Refusal

_FORCE = click.option("--force", is_flag=True, help="Even if it failed a check or a validation.")
_REASON = click.option("--reason", help="Why, for the audit trail. Needed with --force.")


def auc_with_interval(headline: dict[str, Any]) -> str:
    return f"{headline['auc']:.3f} (95% CI {headline['auc_low']:.3f} to {headline['auc_high']:.3f})"


@click.command()
@click.argument("task")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def versions(task: str, as_json: bool) -> None:
    """List a task's versions."""
    from hemacast.services.versions import list_versions

    stored = list_versions(connect(may_be_new=True), task_for(task))
    if as_json:
        echo_json(stored)
        return
    if not stored:
        click.echo(f"No versions yet. Train one with: hemacast train {task} FILE")
    for version in stored:
        columns = [
            f"{version['version']:>3}",
            "active" if version["active"] else " " * 6,
            f"{version['created_at']:%Y-%m-%d %H:%M}",
            f"{version['method']:<16}",
            f"AUC {auc_with_interval((version['local_validation'] or version)['headline'])}",
            version["evidence"],
            version["cohort_name"],
            "(failed its release checks)" if version["failed_checks"] else "",
            f"(recalibrated from {version['parent']})" if version["parent"] is not None else "",
            "(failed its validation here)" if version["failed_validation"] else "",
            "(forced)" if version["forced_reason"] else "",
            "(suspended)" if version["suspended_reason"] else "",
            "(erased)" if version["erased_at"] else "",
        ]
        click.echo("  ".join(filter(None, columns)))


@click.command()
@click.argument("task")
@click.argument("version", type=int)
@_FORCE
@_REASON
def activate(task: str, version: int, force: bool, reason: str | None) -> None:
    """Choose the version that answers. This also ends a suspension."""
    from hemacast.services import versions

    with _advising_force():
        versions.activate(connect(), task_for(task), version, operator(), force, reason)
    click.echo(f"Version {version} now answers for {task}.")


@click.command()
@click.argument("task")
@_FORCE
@_REASON
def rollback(task: str, force: bool, reason: str | None) -> None:
    """Activate the version that answered before the present one."""
    from hemacast.services.versions import roll_back

    with _advising_force():
        version = roll_back(connect(), task_for(task), operator(), force, reason)
    click.echo(f"Version {version['version']} now answers for {task}.")


@contextmanager
def _advising_force() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if refusal.code not in ("release_checks_failed", "reason_needed"):
            raise
        raise click.ClickException(f"{refusal} Use --force --reason TEXT.") from None


@click.command()
@click.argument("task")
@click.option("--reason", required=True, help="Why. Clinicians and the audit trail get it.")
def suspend(task: str, reason: str) -> None:
    """Stop a task's model at once. The rules go on."""
    from hemacast.services import versions

    number = versions.suspend(connect(), task_for(task), reason, operator())["version"]
    click.echo(f"Version {number} is suspended. To resume: hemacast activate {task} {number}")


@click.command()
@click.argument("task")
@click.argument("version", type=int, required=False)
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of HTML.")
def card(task: str, version: int | None, as_json: bool) -> None:
    """Print a version's model card as HTML; by default the active one's."""
    from hemacast.app.rendering.model_card import render_card
    from hemacast.services.versions import get_card

    stored = get_card(connect(may_be_new=True), task_for(task), version)
    if as_json:
        echo_json(stored)
    else:
        click.echo(render_card(stored))
