"""A table with one row for each patient or visit, read for a task."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np

from hemacast.arrays import Floats, Texts
from hemacast.errors import Cause, InvalidInput
from hemacast.intake.tables import roles
from hemacast.intake.tables.advice import (
    column_control,
    either,
)
from hemacast.intake.tables.cells import Cells
from hemacast.intake.tables.column import Column, shown
from hemacast.intake.tables.context import Context
from hemacast.intake.tables.dates import DAY, Dates, evident_order
from hemacast.intake.tables.file_columns import FileColumns
from hemacast.intake.tables.flags import Constant
from hemacast.intake.tables.grid import Grid
from hemacast.intake.tables.headers import Meaning, Rank
from hemacast.intake.tables.intervals import age_at
from hemacast.intake.tables.join import Join
from hemacast.intake.tables.options import IGNORE
from hemacast.intake.tables.patients import ids_in
from hemacast.intake.tables.pregnancy import check_pregnancy
from hemacast.intake.tables.quantities import count_percentages
from hemacast.intake.tables.results import ResultTable
from hemacast.intake.tables.survival_columns import (
    check_is_death,
    months_in,
    rival_horizons,
    survival_values,
    tell_times_apart,
)
from hemacast.intake.tables.time_codes import TIMES, check_time_codes
from hemacast.intake.tables.unit_columns import gives_unit_of, with_units
from hemacast.intake.tables.vocabulary import DATES, DIED_WITHIN, PATIENT_ID, SITE, UNIT_COLUMN
from hemacast.labs.analyte import Choice, Quantity
from hemacast.models.tasks.declaration import DEATH
from hemacast.models.tasks.outcomes import Labelled

Found = dict[str, list[Column]]
_MAX_SITES = 200
_OF_EVENT = ("died", "death_date", "time_to_death")


class Table(FileColumns):
    """A file's columns as values, with the constants and the results that are joined to them."""

    def __init__(
        self,
        context: Context,
        number: int,
        name: str,
        grid: Grid,
        results: Sequence[ResultTable] = (),
    ) -> None:
        super().__init__(context, number, name, grid)
        self.notes: list[str] = []
        self.strangers = 0  # patients whom the tables of results have, and this one lacks
        self._results = results
        found = self._found = self._candidates()
        self.constants = self._constants_for(found)
        offered = {test.name for table in results for test in table.tests}
        offered = {name for name in offered if name not in found and name not in self.constants}
        self._is_dated = any("sample_date" in table.roles for table in results)
        wanted = self._choose_columns(found, {*offered, *self.constants})
        self._read_columns()
        self.read += [self._constant(one) for one in self.constants.values()]
        if results and len(grid):
            self._join([name for name in context.kinds if name in offered & wanted])
        check_pregnancy(self.columns)
        self.derived = self._derive()

    @property
    def columns(self) -> dict[str, Column]:
        return {column.name: column for column in self.read}

    def values(self) -> dict[str, Floats]:
        """The inputs, and the outcome unless it is a label."""
        columns = self.columns
        kept = {*self.context.task.analytes, "died", *DIED_WITHIN}
        values = {name: column.values for name, column in columns.items() if name in kept}
        if "follow_up" in columns:
            values["follow_up"] = months_in(columns["follow_up"])
        return values | self.derived

    def patient_ids(self) -> list[str]:
        """Each row's id, or "" if it has none."""
        if (column := self.columns.get(PATIENT_ID)) is None:
            return [""] * len(self.grid)
        ids = ids_in(column.cells, self.context.blanks)
        return [ids[place] for place in column.cells.places.tolist()]

    def days(self, name: str) -> Floats:
        """A column of dates. One that nothing else needs gives NaN where it is not clear."""
        column = self.columns.get(name) or self._aside(name)
        if column is None:
            return np.full(len(self.grid), np.nan)
        if column not in self.read:
            dates = Dates(column, self.context.blanks)
            with suppress(InvalidInput):
                dates.read(self.context.options.date_order or evident_order([dates]))
        return column.values

    def sites(self) -> Texts | None:
        """Each row's centre, if a column names a few of them."""
        column = self._aside(SITE)
        if column is None or len(column.cells.distinct) > _MAX_SITES:
            return None
        labels = self.grid.layout.value_labels.get(column.position - 1, {})
        cells = Cells([labels.get(one, one) for one in column.cells.distinct], column.cells.places)
        names = [shown(name) for name in ids_in(cells, self.context.blanks)]
        return np.array(names, dtype=str)[cells.places]

    def _aside(self, name: str) -> Column | None:
        """A column that no model learns from."""
        column = max(self._found.get(name, ()), key=_precedence, default=None)
        if column:
            self.ignored[column.position] = f"{name} is no input, and is kept only if it is clear"
        return column

    def _candidates(self) -> Found:
        found: Found = defaultdict(list)
        for index, given in enumerate(self.grid.meanings):
            if meaning := self.usable(given, index + 1):
                column = self.column_at(index, meaning)
                kind = self.context.kinds.get(meaning.name)
                blanks = self.context.blanks.among(
                    (), kind.levels if isinstance(kind, Choice) else ()
                )
                if all(cell in blanks for cell in column.cells.distinct):
                    self.ignored[index + 1] = "empty"
                else:
                    found[meaning.name].append(column)
        self.ignored |= {one.position: "not needed" for one in found.get("follow_up", ())}
        tell_times_apart(found)
        return found

    def _constants_for(self, found: Collection[str]) -> dict[str, Constant]:
        """One that names this file wins over one for all files, and a column over both."""
        given = self.context.flags.constants
        own = [one for file in (None, self.number) for one in given if one.file == file]
        return {one.name: one for one in own if one.name not in found}

    def _constant(self, constant: Constant) -> Column:
        return self._outside_column(constant.name, np.full(len(self.grid), constant.value))

    def _outside_column(self, name: str, values: Floats) -> Column:
        blank = Cells([""], np.zeros(len(self.grid), dtype=np.int64))
        column = Column(0, name, Meaning(name), blank, self.grid.row_numbers)
        column.values = values
        return column

    def _choose_columns(self, found: Found, others: set[str]) -> set[str]:
        """Choose the file's own columns. Gives every name that is wanted."""
        task, is_cohort = self.context.task, self.context.is_cohort
        names = {*found, *others} - self._lesser_horizons(found)
        baseline = self._baseline = self._baseline_in(found)
        if self._is_dated and not baseline:
            names.add("sample_date")  # that of the last result
        wanted = roles.names_to_read(task, names, is_cohort) | self.context.spare
        wanted |= {baseline} if self._is_dated and baseline else set()
        self._outcome = roles.outcome_columns(task, names) if is_cohort else set()
        lacking = roles.lacking(task, names, is_cohort)
        if self.context.outcome_only:
            self._outcome = self._outcome or roles.outcome_columns(task, {*names, "start_date"})
            wanted, lacking = {PATIENT_ID, *self._outcome}, roles.lacking_for_outcomes(task, names)
        for name, rivals in found.items():
            if name in wanted:
                self._read_best_of(rivals)
            else:
                self.ignored |= {column.position: f"{name} is not needed" for column in rivals}
        for units in found.get(UNIT_COLUMN, ()):
            self._apply_units(units)
        if len(self.grid.faults) < len(self.grid):
            self.file_causes += lacking
        return wanted

    def _baseline_in(self, found: Found) -> str | None:
        """The date that results must precede. A bare "Date" may be when follow-up ended."""
        if "start_date" in found:
            return "start_date"
        is_plain = any(one.meaning.rank > Rank.VAGUE for one in found.get("sample_date", ()))
        is_labelled = isinstance(self.context.task.outcome, Labelled)
        return "sample_date" if is_plain or (is_labelled and "sample_date" in found) else None

    def _lesser_horizons(self, found: Found) -> set[str]:
        """A cohort has one yes-or-no outcome, since a code's meaning may differ between two."""
        if not (rivals := rival_horizons(found)):
            return set()
        first, *others = rivals
        if others and self.context.is_cohort:
            is_chosen = first.meaning.rank == Rank.MAPPED or first.name == "died_within_5_years"
            if not is_chosen and first.name in roles.outcome_columns(self.context.task, found):
                complaint = (
                    f"is one of several horizons. Choose one with {first.control(first.name)}."
                )
                self.add_cause(first, first.refusal("two_columns", complaint))
        return {column.name for column in others}

    def _apply_units(self, units: Column) -> None:
        for column in self.read:
            quantity = self.context.kinds.get(column.name)
            if isinstance(quantity, Quantity) and gives_unit_of(units, column, quantity):
                column.cells = with_units(column.cells, units.cells, self.context.blanks)
                self.ignored[units.position] = f"read as the unit of {column.title}"

    def _read_best_of(self, rivals: list[Column]) -> None:
        best = max(rivals, key=_precedence)
        self.read.append(best)
        for other in rivals:
            if other is best:
                continue
            self.ignored[other.position] = f"{best.name} is read from {best.title}"
            if other.meaning.rank != best.meaning.rank or best.name == PATIENT_ID:
                continue
            if other.meaning.stands_in and best.meaning.stands_in and _is_share(other):
                continue
            flags = f'--column "#{best.position}={IGNORE}" or "#{other.position}={IGNORE}"'
            refusal = InvalidInput(
                "two_columns",
                f"Columns {best.title} and {other.title} both give {best.name}. Leave one out "
                f"with {either(flags, column_control(IGNORE))}.",
                best.name,
            )
            if best.name in self.context.work_up or best.meaning.stands_in:
                with self.checking(best):
                    raise refusal
            else:
                self.add_cause(best, refusal)
                self.add_cause(other, refusal)

    def _read_columns(self) -> None:
        self.read_values(list(self.read))
        wbc = self.columns.get("wbc")
        if wbc is None or wbc.position not in self.column_causes:
            for column in list(self.read):
                if isinstance(quantity := self.context.kinds.get(column.name), Quantity):
                    with self.checking(column):
                        count_percentages(column, quantity, wbc)
        columns = self.columns
        self.read_dates([columns[name] for name in DATES if name in columns])

    def _join(self, names: Sequence[str]) -> None:
        columns = self.columns
        if PATIENT_ID not in columns:
            message = f"No column names the patient. Map one with {column_control(PATIENT_ID)}."
            self.file_causes.append(Cause("missing_column", message, PATIENT_ID))
            return
        baseline = columns.get(self._baseline or "")
        if baseline and baseline.position in self.column_causes:
            return
        join = Join(self.context, self.patient_ids(), self._results, names, columns)
        self.read += join.columns(baseline if self._is_dated else None, self.grid.row_numbers)
        if self._is_dated and not baseline:
            days = np.where(join.latest, join.latest // DAY, np.nan)
            self.read.append(self._outside_column("sample_date", days))
        self.file_causes += join.causes
        self.notes += join.notes
        self.strangers = join.strangers

    def _derive(self) -> dict[str, Floats]:
        columns = self.columns
        derived = {}
        birth, moment = (
            columns.get("birth_date"),
            columns.get("sample_date") or columns.get("start_date"),
        )
        if birth and moment:
            derived["age"] = age_at(birth, moment)
        outcome = {name: columns[name] for name in self._outcome & columns.keys()}
        self._check_outcome(outcome)
        return derived | survival_values(outcome)

    def _check_outcome(self, outcome: dict[str, Column]) -> None:
        trusted, is_death = self.context.options.trusted, self.context.task.event == DEATH
        for name, column in outcome.items():
            with self.checking(column):
                if name in TIMES and "follow_up" not in trusted:
                    check_time_codes(column, outcome.get("died"))
                if name in (*_OF_EVENT, *DIED_WITHIN) and is_death and "died" not in trusted:
                    check_is_death(column)


def _is_share(column: Column) -> bool:
    return column.meaning.unit == "%"


def _precedence(column: Column) -> tuple[Rank, bool, bool, bool, int]:
    # Of two ids, the one that repeats is the patient's and the other is the row's.
    meaning, variety = column.meaning, sum(cell != "" for cell in column.cells.distinct)
    return (
        meaning.rank,
        not meaning.stands_in,
        not _is_share(column),
        column.header == column.name,
        -variety,
    )
