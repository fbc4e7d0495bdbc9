"""Joining tables of results to a table of patients: each one's last results before a baseline."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from hemacast.arrays import Floats, Ints
from hemacast.errors import Cause
from hemacast.intake.results.window import INFANCY, UNSETTLED_IN_INFANCY, WINDOW, window_of
from hemacast.intake.tables import roles
from hemacast.intake.tables.advice import (
    column_control,
    setting,
)
from hemacast.intake.tables.cells import as_text
from hemacast.intake.tables.column import Column
from hemacast.intake.tables.context import Context
from hemacast.intake.tables.dates import DAY, date_and_time
from hemacast.intake.tables.patients import loose_id
from hemacast.intake.tables.quantities import count_percentages
from hemacast.intake.tables.results import UNDATED, UNREADABLE, ResultTable, Test
from hemacast.intake.tables.series import Series
from hemacast.intake.tables.windows import (
    END_OF_TIME,
    NONE,
    Windows,
    keys_of,
    last_between,
    patients_of,
    times_of,
)
from hemacast.labs.analyte import Quantity
from hemacast.labs.catalogue import DIFFERENTIAL

_COHORT_WINDOW_DAYS = 30
_FEW = 2
_MAX_EARLIER_SHARE = 0.1


class Join:
    """Gives the rows of a table of patients their `columns` from tables of results."""

    def __init__(
        self,
        context: Context,
        ids: Sequence[str],
        tables: Sequence[ResultTable],
        names: Collection[str],
        own: Mapping[str, Column],
    ) -> None:
        """`own` are the columns that the table of patients has itself."""
        self._own = dict(own)
        self._context = context
        self._names = names
        default = _COHORT_WINDOW_DAYS if context.is_cohort else WINDOW.days
        self._days = default if context.options.window_days is None else context.options.window_days
        self.causes: list[Cause] = []
        self.notes: list[str] = []
        self.strangers = 0  # patients with results who are not in the table, in the fullest file
        numbers: dict[str, int] = {}
        self._patients = np.array([numbers.setdefault(one, len(numbers)) for one in ids], np.int64)
        numbers.pop("", None)
        self._tables = tables
        self._results: dict[Test, tuple[Ints, Ints]] = {}  # the sorted keys, and their rows
        for table in tables:
            self._add_results(table, numbers)
        self.latest = self._latest_times()

    def _add_results(self, table: ResultTable, numbers: dict[str, int]) -> None:
        known = _numbered(table.ids, numbers)
        strangers = sum(bool(one) for one in table.ids) - int((known != NONE).sum())
        self.strangers = max(self.strangers, strangers)
        if strangers and (known == NONE).all():
            message = "No patient id in it is in the table of outcomes. Map the same id in both."
            table.file_causes.append(Cause("no_common_patients", message, "patient_id"))
        elif strangers:
            self.notes.append(
                f"{strangers:,} patients in file {table.number} are not in the table of outcomes."
            )
        patients = known[table.patients.places]
        for test in table.tests:
            # A percentage needs the wbc of its own specimen, wherever the cohort's wbc comes from.
            if test.name in self._names or (
                test.name == "wbc" and set(DIFFERENTIAL) & set(self._names)
            ):
                rows = test.rows[
                    (patients[test.rows] != NONE) & (table.times[test.rows] != UNREADABLE)
                ]
                keys = keys_of(patients[rows], table.times[rows])
                order = np.argsort(keys, kind="stable")
                self._results[test] = keys[order], rows[order]

    def _latest_times(self) -> Ints:
        """For each row, the time of its patient's last result that the model uses, or of any."""
        latest = np.zeros((2, self._patients.max(initial=0) + 1), dtype=np.int64)
        dating = self._dating_names()
        for test, (keys, _) in self._results.items():
            np.maximum.at(latest[int(test.name not in dating)], patients_of(keys), times_of(keys))
        return np.asarray(np.where(latest[0], latest[0], latest[1])[self._patients])

    def _dating_names(self) -> set[str]:
        kept = roles.kept_inputs(self._context.task) - {"age", *self._context.work_up}
        return {name for name in kept if isinstance(self._context.kinds[name], Quantity)}

    def columns(self, baseline: Column | None, row_numbers: Ints) -> list[Column]:
        """Without a baseline, the window ends at each patient's last result."""
        windows = self._before(baseline) if baseline else self._before_latest()
        parts = self._read(self._last_keys(windows))
        wbc = self._count_percentages(parts)
        columns = []
        for name in self._names:
            if own := [
                part[1:] for part in parts if part[1].name == name and part[1] in part[0].read
            ]:
                series = wbc if wbc and name == "wbc" else Series(self._context.kinds[name], own)
                columns.append(
                    series.column(self._for(name, windows).last(series.keys), row_numbers)
                )
                self._own[name] = columns[-1]  # The age comes before the tests that depend on it.
        self._check_found(columns, baseline)
        return columns

    def _for(self, name: str, windows: Windows) -> Windows:
        """Such things as the stage or a ferritin hold for longer, unless the window was given."""
        longer = window_of(name).days - self._days
        if longer <= 0 or self._context.options.window_days is not None:
            return windows
        opens = np.maximum(windows.opens - min(longer * DAY, END_OF_TIME), UNDATED)
        if name == UNSETTLED_IN_INFANCY:
            settled = np.nan_to_num((self._days_of_birth(windows) + INFANCY.days) * DAY)
            opens = np.clip(settled, opens, windows.opens).astype(np.int64)
        return windows._replace(opens=opens)

    def _days_of_birth(self, windows: Windows) -> Floats:
        """The latest that each may be, or NaN."""
        if birth := self._own.get("birth_date"):
            return birth.values
        age = self._own["age"].values if "age" in self._own else np.nan
        return np.asarray(windows.opens / DAY + self._days - age * 365.25)

    def _before(self, baseline: Column) -> Windows:
        """A baseline with a time of day closes the window then, and one without at midnight."""
        clocks = [date_and_time(as_text(cell))[1] or DAY - 1 for cell in baseline.cells.distinct]
        after = self._context.options.days_after
        closing = after * DAY + DAY - 1 if after else np.array(clocks)[baseline.cells.places]
        opens = np.where(baseline.present, (baseline.values - self._days) * DAY, END_OF_TIME)
        closes = np.where(baseline.present, baseline.values * DAY + closing, UNDATED)
        return Windows(self._patients, opens.astype(np.int64), closes.astype(np.int64))

    def _before_latest(self) -> Windows:
        opens = np.maximum(self.latest // DAY - self._days, 0) * DAY
        if self.latest.any():
            self.notes.append(
                f"Each input is the last result from {self._days} days before a patient's latest."
            )
        if self._context.is_cohort:
            first = keys_of(self._patients, UNDATED + 1)
            has_earlier = np.zeros(len(opens), dtype=bool)
            dating = self._dating_names()
            for keys in (keys for test, (keys, _) in self._results.items() if test.name in dating):
                has_earlier |= last_between(keys, first, keys_of(self._patients, opens - 1)) != NONE
            if has_earlier.sum() > max(_FEW, _MAX_EARLIER_SHARE * len(opens)):
                message = (
                    f"{has_earlier.sum():,} patients have results more than {self._days} days "
                    "apart, and no column gives the baseline that would choose among them. "
                    f"Map it with {column_control('start_date')}."
                )
                self.causes.append(Cause("missing_column", message, "start_date"))
        return Windows(self._patients, opens, np.full(len(opens), END_OF_TIME))

    def _last_keys(self, windows: Windows) -> dict[Test, Ints]:
        """The results worth reading: each test's last, and the wbc beside a differential."""
        last = {}
        for test, (keys, _) in self._results.items():
            places = self._for(test.name, windows).last(keys)
            last[test] = keys[places[places != NONE]]
        shares = [keys for test, keys in last.items() if test.name in DIFFERENTIAL]
        return last | {t: np.concatenate([last[t], *shares]) for t in last if t.name == "wbc"}

    def _read(self, last: dict[Test, Ints]) -> list[tuple[ResultTable, Column, Ints]]:
        parts = []
        for table in self._tables:
            keys, rows = {}, {}
            for test in filter(last.__contains__, table.tests):
                every_key, every_row = self._results[test]
                is_last = np.isin(every_key, last[test])
                if is_last.any():
                    keys[test], rows[test] = every_key[is_last], every_row[is_last]
                else:
                    table.ignored[test.position] = "no result in any patient's window"
            parts += [(table, one, keys[test]) for test, one in table.read_tests(rows).items()]
        return parts

    def _count_percentages(
        self, parts: Sequence[tuple[ResultTable, Column, Ints]]
    ) -> Series | None:
        counts = [(column, keys) for _, column, keys in parts if column.name == "wbc"]
        wbc = Series(self._context.kinds["wbc"], counts) if counts else None
        for table, column, keys in parts:
            quantity = self._context.kinds[column.name]
            if column.percentages is not None and isinstance(quantity, Quantity):
                own = (
                    wbc.column(last_between(wbc.keys, keys, keys), column.row_numbers)
                    if wbc
                    else None
                )
                with table.checking(column):
                    count_percentages(column, quantity, own)
        return wbc

    def _check_found(self, columns: Sequence[Column], baseline: Column | None) -> None:
        dating = self._dating_names()
        if baseline is None or not dating.intersection(self._names):
            return
        found: list[Floats] = [column.values for column in columns if column.name in dating]
        without = int(np.isnan([baseline.values * np.nan, *found]).all(axis=0).sum())
        window = f"in the {self._days} days up to {baseline.name}"
        if without == len(self._patients) and not any(table.causes for table in self._tables):
            control = setting("--window-days", "Days before")
            message = f"No patient has a result {window}. Check that date, or {control}."
            self.causes.append(Cause("no_results_in_window", message, "window_days"))
        self.notes.append(f"Each input is the last result {window}.")
        if without:
            self.notes.append(f"{without:,} of {len(self._patients):,} rows have no result then.")


def _numbered(ids: Sequence[str], numbers: dict[str, int]) -> Ints:
    """Each id's number, or NONE. Case and leading zeros may differ where that leaves no doubt."""
    found = [numbers.get(one, NONE) for one in ids]
    if NONE in found:
        alike = defaultdict(list)
        for one, number in numbers.items():
            alike[loose_id(one)].append(number)
        spellings = Counter(loose_id(one) for one in set(ids) if one)
        for place, one in enumerate(ids):
            key = loose_id(one)
            if one and found[place] == NONE and len(alike.get(key, ())) == spellings[key] == 1:
                found[place] = alike[key][0]
    return np.array(found, dtype=np.int64)
