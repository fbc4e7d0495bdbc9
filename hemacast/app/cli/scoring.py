"""`hemacast predict`."""

from pathlib import Path
from typing import Any

import click

from hemacast.app.cli.context import connect, operator, task_for
from hemacast.app.cli.table_flags import TABLE, options_from, table_file, table_flags


@click.command()
@click.argument("task")
@click.argument("file", type=TABLE)
@click.option("--version", type=int, help="By default the active one.")
@table_flags
def predict(task: str, file: Path, version: int | None, **flags: Any) -> None:
    """Score a table. Prints CSV, with one row for each row of the file."""
    from hemacast.app.rendering.scores_csv import scores_csv
    from hemacast.services.spreadsheets import score

    declared, table, options = task_for(task), table_file(file), options_from(flags)
    answerer, report, scores = score(
        connect(may_be_new=True), declared, table, options, operator(), scores_csv, number=version
    )
    provenance = [answerer.provenance] if answerer else []
    click.echo("\n".join([*report.lines(), *provenance]), err=True)
    for piece in scores.pieces:
        click.echo(piece.decode(), nl=False)
    if critical := scores.critical_rows:
        rows = ", ".join(map(str, critical))
        click.echo(
            f"Rows with critical values, which need review ({len(critical):,}): {rows}", err=True
        )
    counts = f"{scores.answered:,} answered, {scores.refused:,} refused."
    if not scores.answered:
        why = "" if answerer else f" No model answers for {task}."
        raise click.ClickException(f"{counts}{why} The column `error` gives each row's cause.")
    click.echo(counts, err=True)
