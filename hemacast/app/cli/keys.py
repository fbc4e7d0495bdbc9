"""`hemacast keys`."""

from typing import TYPE_CHECKING

import click

from hemacast.app.cli.context import connect, operator

if TYPE_CHECKING:
    from hemacast.store.keys import Role


@click.group()
def keys() -> None:
    """Create, list and revoke API keys."""


@keys.command()
@click.argument("name")
@click.option("--role", required=True, type=click.Choice(["client", "clinician", "admin"]))
def create(name: str, role: "Role") -> None:
    """Print a new key. It cannot be shown again."""
    from hemacast.store.keys import create_key

    with connect().write() as connection:
        key = create_key(connection, name, role, operator())
    click.echo(key)


@keys.command("list")
def list_all() -> None:
    """List the keys, without their secrets."""
    from hemacast.store.keys import list_keys

    with connect().read() as connection:
        for key in list_keys(connection):
            state = "revoked" if key["revoked_at"] else "in use"
            created = f"{key['created_at']:%Y-%m-%d}"
            click.echo(f"{key['id']}  {created}  {key['role']:<9}  {state:<7}  {key['name']}")


@keys.command()
@click.argument("name_or_id")
def revoke(name_or_id: str) -> None:
    """Stop a key from working, in every process within a second."""
    from hemacast.store.keys import revoke_key

    with connect().write() as connection:
        revoke_key(connection, name_or_id, operator())
    click.echo("Revoked.")
