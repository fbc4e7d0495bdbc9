"""What commands share: the settings, the site and who is running them."""

import getpass
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from hemacast.models.tasks.declaration import Task
    from hemacast.services.site import Site
    from hemacast.settings import Settings


def read_settings() -> "Settings":
    from pydantic import ValidationError
    from pydantic_settings import SettingsError

    from hemacast.settings import Settings

    try:
        return Settings()
    except ValidationError as error:
        causes = [
            "".join(f"HEMACAST_{str(name).upper()}: " for name in cause["loc"][:1]) + cause["msg"]
            for cause in error.errors()
        ]
        raise click.ClickException("\n".join(causes)) from None
    except SettingsError as error:
        raise click.ClickException(f"A setting is not valid JSON: {error}.") from None


def connect(may_be_new: bool = False) -> "Site":
    """The site, with its database up to date, closed when the command ends.

    An empty database is often the wrong one. There a suspension would seem to succeed, and an
    erasure would find no patient, so only a command that can begin an installation sets it up.
    """
    from hemacast.services.setup import open_site

    settings = read_settings()
    place = "at HEMACAST_DATABASE_URL" if settings.database_url else f"in {settings.data_dir}"

    def if_empty() -> None:
        if not may_be_new:
            raise click.ClickException(
                f"The database {place} is empty. Check HEMACAST_DATABASE_URL or "
                "HEMACAST_DATA_DIR, or run `hemacast migrate` if it is new."
            )
        click.echo(f"Setting up a new database {place}.", err=True)

    site = open_site(settings, if_empty)
    click.get_current_context().call_on_close(site.close)
    return site


def task_for(name: str) -> "Task":
    """A built-in task needs no database."""
    from hemacast.models.tasks import all_tasks

    if name in all_tasks():
        return all_tasks()[name]
    from hemacast.services.site_tasks import task_of

    return task_of(connect(may_be_new=True), name)


def operator() -> str:
    """The actor in the audit trail."""
    return f"command line ({getpass.getuser()})"


def echo_json(value: object) -> None:
    import orjson

    click.echo(orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_NON_STR_KEYS))
