"""The flags that settle how a table is read."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from hemacast.intake.tables import TableFile, TableOptions

Command = TypeVar("Command", bound=Callable[..., None])


class _Table(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        from hemacast.services.isolation import prepare_readers

        prepare_readers()  # They import on another core while the command does.
        return super().convert(value, param, ctx)


TABLE = _Table(exists=True, dir_okay=False, path_type=Path)


def pairs_option(flag: str, name: str, metavar: str, help: str) -> Callable[[Command], Command]:
    """A repeatable LEFT=RIGHT option, given to the command as a dict."""

    def to_dict(_ctx: click.Context, _option: click.Parameter, given: list[str]) -> dict[str, str]:
        if not all("=" in pair for pair in given):
            raise click.BadParameter(f"write it as {metavar}.")
        # A header may contain "=", and so may an option's value.
        split = [pair.split("=", 1) if flag == "--set" else pair.rsplit("=", 1) for pair in given]
        return {left.strip(): right.strip() for left, right in split}

    return click.option(flag, name, multiple=True, metavar=metavar, callback=to_dict, help=help)


def table_flags(command: Command) -> Command:
    flags: list[Callable[[Command], Command]] = [
        pairs_option("--column", "columns", "HEADER=name", "What a column holds, or `ignore`."),
        pairs_option("--unit", "units", "name=UNIT", "A column's unit."),
        pairs_option("--label", "labels", "CODE=label", "As in 1=poor, or sex:1=male."),
        click.option("--missing", multiple=True, help="A cell text that means no value, as -999."),
        pairs_option("--constant", "constants", "name=VALUE", "For a whole file, as sex=female."),
        click.option("--where", multiple=True, help='Keep only such rows, as "age>=18".'),
        click.option("--window-days", type=int, help="How far before the baseline results count."),
        click.option("--days-after", type=int, help="How long after the baseline blood may be."),
        click.option(
            "--trust",
            "trusted",
            multiple=True,
            help="A column that is true, though it looks wrong.",
        ),
        click.option("--stars", help='What *9 and **9 mean, as "<,>".'),
        click.option("--header-row", type=int, help="The row of column names, or 0 for none."),
        click.option("--sheet", help="The Excel sheet to read."),
        click.option("--encoding", help="Of a text file; UTF-8 by default."),
        click.option(
            "--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="For 01/02/2024."
        ),
        click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
        click.option("--pad-short-rows", is_flag=True, help="Short rows lack only empty cells."),
    ]
    for flag in reversed(flags):
        command = flag(command)
    return command


def options_from(flags: dict[str, Any]) -> "TableOptions":
    from pydantic import ValidationError

    from hemacast.intake.tables import TableOptions

    try:
        return TableOptions(
            **{name: value for name, value in flags.items() if value not in (None, ())}
        )
    except ValidationError as error:
        causes = [f"{cause['loc'][0]}: {cause['msg']}." for cause in error.errors()]
        raise click.UsageError("\n".join(causes)) from None


def table_file(path: Path) -> "TableFile":
    from hemacast.intake.tables import MAX_FILE_BYTES, TableFile

    with path.open("rb") as file:
        # One byte past the limit is enough for the reader to refuse it.
        return TableFile(path.name, file.read(MAX_FILE_BYTES + 1))
