"""Reading and scoring a table, as a child process does it: with no database."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from hemacast.errors import Conflict, InvalidInput
from hemacast.intake.tables import (
    ImportReport,
    Source,
    TableFile,
    TableOptions,
    read_panels,
    source_cells,
)
from hemacast.labs.panel import Panel, RefusedPanel
from hemacast.labs.rules.limits import Limits
from hemacast.models.inference.answer import Answer
from hemacast.models.inference.assess import assess, assess_without_model
from hemacast.models.inference.version import AnyVersion
from hemacast.models.tasks.declaration import Task

_T = TypeVar("_T")

_ROWS_AT_ONCE = 2000


class AssessedTable(NamedTuple):
    version: AnyVersion | None  # with none, every row is refused, but the rules still run
    report: ImportReport
    blocks: Iterator[Sequence[Answer | InvalidInput]]  # in order, and scored as they are read
    source: Source | None  # the cells that the answers belong beside
    limits_version: int


class Scoring(NamedTuple):
    task: Task
    answerer: AnyVersion | Conflict  # or why there is none
    limits: Limits
    with_source: bool

    @property
    def version(self) -> AnyVersion | None:
        return None if isinstance(self.answerer, Conflict) else self.answerer

    def score(
        self, file: TableFile, options: TableOptions, render: Callable[[AssessedTable], _T]
    ) -> tuple[ImportReport, list[str], _T]:
        """How the file was read, the patient ids in it, and what `render` made of its answers."""
        task, answerer, limits, with_source = self
        source = source_cells(task, file, options) if with_source else None
        panels, report = read_panels(task, file, options)

        def block(start: int) -> Sequence[Answer | InvalidInput]:
            some = panels[start : start + _ROWS_AT_ONCE]
            if isinstance(answerer, Conflict):
                return assess_without_model(task, some, answerer, limits)
            return assess(answerer, some, False, limits)

        blocks = map(block, range(0, len(panels), _ROWS_AT_ONCE))
        read = (one.panel if isinstance(one, RefusedPanel) else one for one in panels)
        named = {one.patient_id for one in read if isinstance(one, Panel) and one.patient_id}
        return (
            report,
            list(named),
            render(AssessedTable(self.version, report, blocks, source, limits.version)),
        )
