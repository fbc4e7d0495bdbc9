"""The `hemacast` command. Commands import what they need when they run, so `--help` is instant."""

import atexit
import gc
import os
from typing import Any

import click

from hemacast.app.cli import (
    keys,
    maintenance,
    models,
    monitoring,
    scoring,
    serving,
    tasks,
    training,
)
from hemacast.errors import Refusal


class _Hemacast(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Refusal as refusal:
            raise click.ClickException("\n".join(c.message for c in refusal.causes)) from None


@click.group(
    cls=_Hemacast,
    commands=[
        serving.serve,
        serving.worker,
        serving.settings,
        training.train,
        training.evaluate,
        training.recalibrate,
        training.template,
        scoring.predict,
        models.versions,
        models.activate,
        models.rollback,
        models.suspend,
        models.card,
        monitoring.monitor,
        monitoring.outcomes,
        tasks.tasks,
        keys.keys,
        *maintenance.COMMANDS,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="hemacast")
def main() -> None:
    """Clinical decision support from blood panels. A site must validate it before use.

    `hemacast settings` lists the environment variables. A running server's page /docs has the
    reference for fields, codes and file formats.
    """
    # Our matrices are small; BLAS threads only fight each other and the other processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports leave many objects and no garbage. Scanning them, as they load and again at exit,
    # takes a quarter of a short command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
