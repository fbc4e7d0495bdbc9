"""`hemacast keys`."""

from typing import TYPE_CHECKING

import click

from hemacast.app.cli.context import connect, operator

if TYPE_CHECKING:
    from hemacast.callers import Role


@click.group()
def keys() -> None:
    """Create, list, replace and revoke API keys."""


@keys.command()
@click.argument("name")
@click.option("--role", required=True, type=click.Choice(["client", "clinician", "admin"]))
@click.option("--expires-in-days", "days", type=int, help="By default it never expires.")
def create(name: str, role: "Role", days: int | None) -> None:
    """Print a new key. It cannot be shown again."""
    from hemacast.services.keys import create_key

    click.echo(create_key(connect(may_be_new=True), name, role, operator(), days))


@keys.command("list")
def list_all() -> None:
    """List the keys, without their secrets."""
    from hemacast.services.keys import list_keys

    for key in list_keys(connect()):
        created = f"{key['created_at']:%Y-%m-%d}"
        line = f"{key['id']}  {created}  {key['role']:<9}  {key['state']:<7}  {key['name']}"
        times = {"expires": key["expires_at"], "last used": key["last_used_at"]}
        known = [f"{what} {time:%Y-%m-%d %H:%M} UTC" for what, time in times.items() if time]
        click.echo(f"{line}  ({', '.join(known)})" if known else line)


@keys.command()
@click.argument("name_or_id")
@click.option("--expires-in-days", "days", type=int, help="By default, as for the old key.")
@click.option("--overlap-hours", default=0, help="How long the old key goes on working.")
def replace(name_or_id: str, days: int | None, overlap_hours: int) -> None:
    """Print a new key with the old one's name, role and predictions."""
    from hemacast.services.keys import replace_key

    click.echo(replace_key(connect(), name_or_id, operator(), days, overlap_hours))


@keys.command()
@click.argument("name_or_id")
def revoke(name_or_id: str) -> None:
    """Stop a key from working, in every process within a second."""
    from hemacast.services.keys import revoke_key

    revoke_key(connect(), name_or_id, operator())
    click.echo("Revoked.")
