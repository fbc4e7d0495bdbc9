"""What commands share: the settings, the database and who is running them."""

import getpass
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from hemacast.settings import Settings
    from hemacast.store.database import Database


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


def connect() -> "Database":
    """The migrated database, closed when the command ends."""
    from hemacast.store.setup import open_database

    database = open_database(read_settings())
    click.get_current_context().call_on_close(database.close)
    return database


def operator() -> str:
    """The actor in the audit trail."""
    return f"command line ({getpass.getuser()})"


def echo_json(value: object) -> None:
    import orjson

    click.echo(orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_NON_STR_KEYS))
