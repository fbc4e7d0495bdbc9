"""The command line in the test's own process."""

import gc

from click.testing import CliRunner

from hemacast.app.cli import main


def hemacast(database_url, *arguments, typed=None):
    runner = CliRunner(env={"HEMACAST_DATABASE_URL": database_url}, catch_exceptions=False)
    try:
        return runner.invoke(main, list(map(str, arguments)), typed)
    finally:
        gc.enable()  # `predict` turns it off.
