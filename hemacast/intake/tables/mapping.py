"""A preview of how files would be read, for the person who maps them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from hemacast.errors import InvalidInput
from hemacast.intake.tables.advice import (
    advising_on,
)
from hemacast.intake.tables.cells import Blanks, Cell, as_code, as_text
from hemacast.intake.tables.cohorts import Draft
from hemacast.intake.tables.column import Code, shown
from hemacast.intake.tables.context import Context
from hemacast.intake.tables.extract import Extract, Opened, open_files
from hemacast.intake.tables.file_columns import FileColumns
from hemacast.intake.tables.headers import header_key
from hemacast.intake.tables.long_headers import ROLES
from hemacast.intake.tables.options import IGNORE, TableFile, TableOptions
from hemacast.intake.tables.panels import check_for_scoring
from hemacast.intake.tables.remembered import layout_key, with_remembered
from hemacast.intake.tables.report import ColumnReport, FileReport, report_on_tests
from hemacast.intake.tables.results import ResultTable
from hemacast.intake.tables.roles import trustable
from hemacast.intake.tables.table import Table
from hemacast.intake.tables.vocabulary import mappable_names
from hemacast.labs.numbers import parse_number
from hemacast.models.tasks.declaration import Task

_MAX_CODES = 30
_MAX_CODES_GLIMPSED = 6
_MAX_TESTS = 200

# The name to trust, for each cause that an outcome which only looks wrong may have.
_VOUCHED_BY = {"coded_time": "follow_up", "only_deaths": "died", "other_event": "died"}


class ColumnSurvey(ColumnReport):
    """A column as the person who maps it sees it. Unlike a report, it is never stored."""

    key: str = Field(description="Its header, as --column matches it")
    glimpse: str = Field(default="", description="What its first cells are like")
    chosen: str | None = Field(description="The name that the options give it")
    chosen_unit: str | None
    codes: list[Code]


class FileSurvey(BaseModel):
    number: int
    is_joined: bool = Field(description="Whether it holds results for the patients of a table")
    holds_patients: bool
    report: FileReport
    columns: list[ColumnSurvey]
    tests: list[ColumnSurvey] = Field(description="Those that a long table's rows name")
    causes: list[str] = Field(description="What must be settled that is no one column's fault")


class Survey(BaseModel):
    """How some files would be read, and what is still to settle."""

    files: list[FileSurvey]
    causes: list[tuple[str, str | None]] = Field(description="Of no one file, each with its field")
    outcome: str | None
    notes: list[str]
    names: list[str] = Field(description="What a column can be mapped to")
    suspects: list[str] = Field(description="The inputs that are refused unless vouched for")
    options: TableOptions
    other_labels: dict[str, str] = Field(description="Those that are for no code in `files`")
    is_remembered: bool
    fingerprint: str | None

    @property
    def unsettled(self) -> int:
        own = sum(bool(one.cause) for file in self.files for one in (*file.columns, *file.tests))
        return own + len(self.causes) + sum(len(file.causes) for file in self.files)


def survey(
    task: Task,
    files: Sequence[TableFile],
    options: TableOptions,
    remembered: Mapping[str, dict[str, Any]] | None = None,
    is_cohort: bool = True,
) -> Survey:
    """How `read_cohort` or `read_panels` would read the files. Raises only if one has no table.

    `remembered` holds earlier mappings by layout. One that fits is added to the options.
    """
    with advising_on(options):
        context = Context(task, options, is_cohort)
        opened = open_files(context, files, header_needed=False)
        if recalled := (remembered or {}).get(layout_key([one.layout for one in opened])):
            with suppress(InvalidInput):  # such as for a sheet that this export does not have
                again = survey(task, files, with_remembered(options, recalled), None, is_cohort)
                return again.model_copy(update={"is_remembered": True})
        return _survey(Extract(context, opened), opened)


def _survey(extract: Extract, opened: Sequence[Opened]) -> Survey:
    context, cohort = extract.context, None
    if context.is_cohort:
        draft = Draft(extract)
        causes, found, cohort = draft.causes, draft.report, draft.cohort
    else:
        causes, found = check_for_scoring(extract)
    task, options = context.task, context.options
    located = {extract.located(cause, file) for file in extract.files for cause in file.causes}
    refused = [cause.field for cause in causes if cause.code == "gives_outcome_away"]
    refused += [_VOUCHED_BY.get(cause.code) for cause in causes]
    files = [
        _survey_file(one, [file for file in extract.files if file.number == one.number], report)
        for one, report in zip(opened, found.files, strict=True)
    ]
    in_menus = {
        label.key
        for column in (one for file in files for one in (*file.columns, *file.tests) if one.codes)
        for label in context.flags.labels_for(column.name or "")
        if any(code.text == label.code for code in column.codes)
    }
    return Survey(
        files=files,
        causes=[(cause.message, cause.field) for cause in causes if cause not in located],
        outcome=found.outcome,
        notes=found.notes,
        names=list(dict.fromkeys([IGNORE, *mappable_names(task), *ROLES])),
        suspects=[name for name in trustable(task) if name in (*refused, *options.trusted)],
        options=options,
        other_labels={key: level for key, level in options.labels.items() if key not in in_menus},
        is_remembered=False,
        fingerprint=cohort.fingerprint() if cohort else None,
    )


def _survey_file(file: Opened, parts: Sequence[FileColumns], report: FileReport) -> FileSurvey:
    grid, blanks = parts[0].grid, parts[0].context.blanks
    read = {column.position: column for part in parts for column in part.read}

    def surveyed(column: ColumnReport, header: str, glimpse: str) -> ColumnSurvey:
        codes = read[column.position].codes if column.position in read else []
        commonest = sorted(codes, key=lambda code: -code.rows)[:_MAX_CODES]
        fields = dict(column) | {"header": shown(header)}
        return ColumnSurvey(
            **fields,
            key=header_key(header),
            chosen=file.reader.mapped(header, column.position),
            chosen_unit=parts[0].context.flags.unit_of(column.name or ""),
            glimpse=glimpse,
            codes=sorted(commonest),
        )

    columns = []
    for index, column in enumerate(report.columns):
        glimpse = _glimpse([row[index] for row in grid.rows], len(grid), blanks)
        described = shown(grid.layout.descriptions.get(index, ""))
        columns.append(
            surveyed(
                column, grid.layout.headers[index], "; ".join(filter(None, (described, glimpse)))
            )
        )
    tests = [
        surveyed(column, test.header, f"{len(test.rows):,} results")
        for part in parts
        if isinstance(part, ResultTable)
        for test, column in report_on_tests(part)
    ]
    causes = [cause.message for part in parts for cause in part.file_causes]
    return FileSurvey(
        number=file.number,
        is_joined=any(isinstance(part, ResultTable) for part in parts),
        holds_patients=any(isinstance(part, Table) for part in parts),
        report=report,
        columns=columns,
        tests=tests[:_MAX_TESTS],
        causes=list(dict.fromkeys(causes)),
    )


def _glimpse(cells: Sequence[Cell], rows: int, blanks: Blanks) -> str:
    """Enough to tell what a column is: its few codes, or the rough range of its numbers."""
    filled = [cell for cell in cells if cell not in blanks]
    codes = Counter(map(as_code, filled))
    if not filled:
        return ""
    if len(codes) <= _MAX_CODES_GLIMPSED and len(filled) >= 2 * len(codes):
        counts = ", ".join(f"{shown(code)[:20]} in {n:,}" for code, n in sorted(codes.items()))
        return f"{counts} of {'the first ' * (len(cells) < rows)}{len(cells):,} rows"
    parsed = [parse_number(as_text(cell)) for cell in filled]
    numbers = [number.value for number in parsed if number and not number.suffix]
    if len(numbers) < 0.9 * len(filled):
        return ""
    low, high = (float(f"{end:.3g}") for end in np.quantile(numbers, [0.1, 0.9], method="nearest"))
    return f"mostly {low:g} to {high:g}" if low < high else ""
