"""Reading files as a cohort."""

from collections.abc import Sequence

import numpy as np

from hemacast.arrays import Floats, Ints, Texts
from hemacast.errors import Cause, InvalidInput
from hemacast.intake.tables import bias
from hemacast.intake.tables.advice import (
    advising_on,
)
from hemacast.intake.tables.cells import Cells
from hemacast.intake.tables.column import shown
from hemacast.intake.tables.context import Context
from hemacast.intake.tables.extract import Extract, open_files
from hemacast.intake.tables.misreads import check_cohort_table, check_file
from hemacast.intake.tables.options import TableFile, TableOptions
from hemacast.intake.tables.patients import first_equal_rows, group_patients
from hemacast.intake.tables.remembered import layout_key, mapping_to_keep
from hemacast.intake.tables.report import ImportReport, reports_on
from hemacast.intake.tables.roles import obtainable
from hemacast.intake.tables.summary import outcome_in_words
from hemacast.intake.tables.table import Table
from hemacast.intake.tables.unused_flags import unused_flags
from hemacast.intake.tables.vocabulary import outcome_names
from hemacast.labs.analyte import Quantity
from hemacast.labs.cohort import Cohort
from hemacast.models.tasks.declaration import Task
from hemacast.models.tasks.outcomes import Labelled

_FEW = 2
_BY_CHANCE = 0.02  # the share of rows that may equal another with no word said


def read_cohort(
    task: Task, files: Sequence[TableFile], options: TableOptions
) -> tuple[Cohort, ImportReport]:
    """Read files as one cohort, or refuse with every cause and the flag that settles it."""
    with advising_on(options):
        context = Context(task, options, is_cohort=True)
        if context.flags.causes:  # a wrong flag is not any one file's fault
            raise InvalidInput.of(context.flags.causes)
        draft = Draft(Extract(context, open_files(context, files)))
    if draft.causes or draft.cohort is None:
        raise InvalidInput.of(draft.causes)
    return draft.cohort, draft.report


class Draft:
    """The cohort that some files would make, and the causes that stand in its way."""

    def __init__(self, extract: Extract) -> None:
        self._tables = extract.tables
        self._task = task = extract.context.task
        for results in extract.results:
            check_file(results)
        for table in extract.tables:
            check_cohort_table(table)
            bias.set_aside_late_blood(table)
        unused, notes = unused_flags(extract)
        # A label cannot match a column that is not found yet, so those causes come first.
        self.causes = [*extract.context.flags.causes, *extract.causes, *unused]
        self._dates, self._sites = _dates_of(extract.tables), _sites_of(extract.tables)
        self.report = ImportReport(
            files=reports_on(extract),
            rows=sum(int(table.grid.readable.sum()) for table in extract.tables),
            notes=[*(note for table in extract.tables for note in table.notes), *notes],
            layout=layout_key([file.grid.layout for file in extract.files]),
            mapping=mapping_to_keep(extract),
        )
        self.cohort = None if extract.causes else self._stacked()
        if self.cohort is not None:
            self.report.outcome = outcome_in_words(task, self.cohort)
            trusted = extract.context.options.trusted
            causes, notes = bias.giveaways(task, self.cohort, trusted)
            gaps = (
                bias.one_sided_follow_up(self.cohort)
                or bias.one_sided_status(task, self.cohort)
                or bias.only_deaths(self.cohort, extract.tables[0].strangers, trusted)
            )
            self.causes += [*gaps, *causes]
            self.report.notes += notes

    def _stacked(self) -> Cohort | None:
        task, tables = self._task, self._tables
        parts = [_columns_of(table) for table in tables]
        if len({frozenset(part.keys() & set(outcome_names(task))) for part in parts}) > 1:
            message = "The files give the outcome in different forms or horizons. Use one in all."
            self.causes.append(Cause("mixed_outcomes", message))
            return None
        kept = np.concatenate([table.grid.readable for table in tables])
        columns = {
            name: np.concatenate(
                [
                    part.get(name, np.full(len(table.grid), np.nan))
                    for part, table in zip(parts, tables, strict=True)
                ]
            )[kept]
            for name in sorted(set().union(*parts))
        }
        if not kept.any() or not columns:
            self.causes.append(Cause("no_rows", "No row of the table can be used."))
            return None
        labels = None
        if isinstance(task.outcome, Labelled):
            texts = [table.columns[task.outcome.label.name].texts for table in tables]
            labels = np.concatenate([part for part in texts if part is not None])[kept]
        ids = [given for table in tables for given in table.patient_ids()]
        patients = self._patients([ids[row] for row in np.flatnonzero(kept).tolist()], columns)
        available = [obtainable(part) for part in parts]
        unshared = sorted(set.union(*available) - set.intersection(*available))
        self.report.unshared = [name for name in unshared if name in task.inputs]
        dates = None if np.isnan(self._dates).all() else self._dates[kept]
        sites = None if self._sites is None else self._sites[kept]
        return Cohort(columns, patients, labels, tuple(unshared), dates, sites)

    def _patients(self, ids: Sequence[str], columns: dict[str, Floats]) -> Ints:
        kinds = self._task.analytes
        measured = [
            values for name, values in columns.items() if isinstance(kinds.get(name), Quantity)
        ]
        numbers = Cells.of(ids).places.astype(float)
        originals = first_equal_rows([numbers, *columns.values()])
        patients = group_patients(ids, measured, originals)
        self.report.patients = len(np.unique(patients))
        is_repeat = originals != np.arange(len(ids))
        if copies := int((is_repeat & (patients == patients[originals])).sum()):
            self.report.notes.append(
                f"Rows that repeat an earlier row: {copies:,}. Each counts, so remove any copies."
            )
        elif is_repeat.sum() > max(_FEW, _BY_CHANCE * len(ids)):
            self.report.notes.append(
                f"{is_repeat.sum():,} rows equal an earlier row in the few inputs that are read. "
                "They count as other patients: add a column of patient ids if they are not."
            )
        return patients


def _dates_of(tables: Sequence[Table]) -> Floats:
    """Each row's baseline, or in a table that has none, the day of its blood."""
    starts = [(table, table.days("start_date")) for table in tables]
    return np.concatenate(
        [table.days("sample_date") if np.isnan(days).all() else days for table, days in starts]
    )


def _sites_of(tables: Sequence[Table]) -> Texts | None:
    """Each row's centre. Of several files, one that names none is a centre itself."""
    found = [table.sites() for table in tables]
    if len(tables) == 1:
        return found[0]
    return np.concatenate(
        [
            np.full(len(table.grid), shown(table.name)) if sites is None else sites
            for table, sites in zip(tables, found, strict=True)
        ]
    )


def _columns_of(table: Table) -> dict[str, Floats]:
    # Rounded as a converted value is, and with no negative zero, for the sake of the fingerprint.
    return {
        name: np.round(column, 9) + 0.0
        for name, column in table.values().items()
        if name not in table.context.task.analytes or not np.isnan(column).all()
    }
