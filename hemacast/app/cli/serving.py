"""Commands that run until they are stopped, and the list of their settings."""

import json

import click

from hemacast.app.cli.context import read_settings


@click.command()
@click.option(
    "--demo", is_flag=True, help="Try it out, in a separate database with synthetic patients."
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, type=click.IntRange(0, 65535), show_default=True)
@click.option("--workers", default=1, type=click.IntRange(1), help="API processes; 1 by default.")
@click.option(
    "--mllp-port", type=click.IntRange(1, 65535), help="Take the laboratory's feed on this port."
)
def serve(demo: bool, host: str, port: int, workers: int, mllp_port: int | None) -> None:
    """Serve the API and console; with no broker set, also run a worker."""
    from hemacast.app import server

    read_settings()
    server.serve(host, port, workers, demo, mllp_port)


@click.command()
@click.option(
    "--concurrency", default=1, type=click.IntRange(1), help="Jobs at once; 1 by default."
)
@click.option("--embedded", is_flag=True, hidden=True)
def worker(concurrency: int, embedded: bool) -> None:
    """Run training and evaluation jobs from the broker."""
    from hemacast.worker.celery_worker import run_worker

    run_worker(read_settings(), concurrency, embedded)


@click.command()
def settings() -> None:
    """Describe every environment variable that Hemacast reads."""
    from hemacast.settings import Settings

    for name, field in Settings.model_fields.items():
        if field.description:
            text = field.description
            if field.default and not field.default_factory:
                text += f" Default: {json.dumps(field.default)}."
            click.echo(f"HEMACAST_{name.upper()}")
            click.echo(click.wrap_text(text, initial_indent="    ", subsequent_indent="    "))
