"""`hemacast tasks`."""

from pathlib import Path
from typing import Any

import click

from hemacast.app.cli.context import connect, operator, task_for
from hemacast.app.cli.table_flags import TABLE, options_from, table_file


@click.group()
def tasks() -> None:
    """List the tasks and their options, and manage this site's own."""


@tasks.command()
@click.argument("file", type=TABLE)
@click.option("--missing", multiple=True, help="A cell text that means no value, as -999.")
@click.option("--header-row", type=int, help="The row of column names.")
@click.option("--sheet", help="The Excel sheet to read.")
@click.option("--encoding", help="Of a text file; UTF-8 by default.")
def draft(file: Path, **flags: Any) -> None:
    """Print a task's definition, proposed from a table's columns. Edit it, then add it."""
    from hemacast.services import site_tasks

    click.echo(site_tasks.draft(table_file(file), options_from(flags)).toml(), nl=False)


@tasks.command()
@click.argument("file", type=TABLE)
def add(file: Path) -> None:
    """Add the task that a TOML file defines, or define it again."""
    from hemacast.models.tasks.site.text import MAX_BYTES, read_toml
    from hemacast.services.site_tasks import define

    with file.open("rb") as opened:
        given = read_toml(opened.read(MAX_BYTES + 1))
    task, is_new = define(connect(may_be_new=True), given, operator())
    done = "Added" if is_new else "Defined again, for versions trained from now on:"
    click.echo(f"{done} {task.name}. Next: hemacast train {task.name} FILE")


@tasks.command("list")
def list_all() -> None:
    """List every task."""
    from hemacast.services.site_tasks import tasks_of

    for task in tasks_of(connect(may_be_new=True)).values():
        click.echo(f"{task.name:<28}  {'own' if task.definition else 'built in':<8}  {task.title}")


@tasks.command()
@click.argument("task")
def options(task: str) -> None:
    """List what `train --set` takes for a task, and for each of its methods."""
    declared, page = task_for(task), click.HelpFormatter()
    groups = {"With any method": declared.options} | {
        f"With --method {method.name}": method.options for method in declared.methods
    }
    page.write_text(f"Inputs: {', '.join(declared.inputs)}")
    page.write_text(f"Methods, the default first: {', '.join(m.name for m in declared.methods)}")
    for title, group in groups.items():
        if fields := group.model_json_schema()["properties"]:
            with page.section(title):
                page.write_dl([(name, _describe(field)) for name, field in fields.items()])
    click.echo(page.getvalue(), nl=False)


def _describe(option: dict[str, Any]) -> str:
    """From its JSON Schema."""
    parts = [option.get("description")]
    if "enum" in option:
        parts.append(f"One of {', '.join(option['enum'])}")
    if option.get("default") not in (None, []):
        parts.append(f"Default: {option['default']}")
    return ". ".join(filter(None, parts)) + "."


@tasks.command()
@click.argument("task")
def show(task: str) -> None:
    """Print a task's definition."""
    from hemacast.models.tasks.site.text import write_toml
    from hemacast.services.site_tasks import definition_of

    click.echo(write_toml(definition_of(task_for(task))), nl=False)


@tasks.command()
@click.argument("task")
def remove(task: str) -> None:
    """Remove a task that has no cohort and no version."""
    from hemacast.services import site_tasks

    site_tasks.remove(connect(), task_for(task), operator())
    click.echo("Removed.")
