"""A table's options, checked against a task. A flag's text is never repeated, only its place."""

import re
from typing import NamedTuple

from hemacast.errors import Cause, InvalidInput
from hemacast.intake.tables import vocabulary
from hemacast.intake.tables.advice import (
    either,
    entry,
)
from hemacast.intake.tables.cells import as_code
from hemacast.intake.tables.filters import RowFilter
from hemacast.intake.tables.headers import is_known_name, takes_unit
from hemacast.intake.tables.levels import allows_sets, level_named
from hemacast.intake.tables.options import IGNORE, MISSING, TableOptions
from hemacast.intake.tables.roles import trustable
from hemacast.labs.analyte import Choice, Quantity
from hemacast.labs.values import read_choice, split_measurement, to_standard
from hemacast.models.tasks.declaration import Task

_FILE_NUMBER = re.compile(r"([0-9]{1,2}):(.*)")


class Label(NamedTuple):
    place: int
    key: str  # as it was given
    column: str | None  # None for the outcome, whatever its name
    code: str
    level: str  # "" for no value


class Constant(NamedTuple):
    place: int
    file: int | None
    name: str
    value: float


class Flags:
    """The flags that the task can use. Each of the others is left out, and has a cause."""

    def __init__(self, task: Task, options: TableOptions) -> None:
        self._task = task
        self._kinds = vocabulary.kinds_for(task)
        self.causes: list[Cause] = []
        self.units: dict[str, str] = {}
        self.labels: list[Label] = []
        self.constants: list[Constant] = []
        self.filters: list[RowFilter] = []
        self._check_columns(options)
        for place, (name, unit) in enumerate(options.units.items(), 1):
            self._add_unit(place, name, unit)
        for place, (key, level) in enumerate(options.labels.items(), 1):
            self._add_label(place, key, level)
        for place, (key, text) in enumerate(options.constants.items(), 1):
            self._add_constant(place, key, text)
        for place, text in enumerate(options.where, 1):
            try:
                self.filters.append(RowFilter.parse(place, text))
            except InvalidInput as refusal:
                self.causes += refusal.causes
        if not set(options.trusted).issubset(trustable(task)):
            control = either("--trust", "Known at the baseline")
            message = f"{control} takes only: {', '.join(trustable(task))}."
            self.causes.append(Cause("unknown_name", message, "trusted"))

    def unit_of(self, name: str) -> str | None:
        """The unit of follow_up holds for the times to death and to last contact too."""
        shared = self.units.get("follow_up") if name in vocabulary.DURATIONS else None
        return self.units.get(name, shared)

    def labels_for(self, name: str) -> list[Label]:
        columns = (name, None) if vocabulary.is_coded_outcome(self._task, name) else (name,)
        return [label for label in self.labels if label.column in columns]

    def _check_columns(self, options: TableOptions) -> None:
        given = enumerate(options.columns.values(), 1)
        if wrong := [str(n) for n, name in given if not is_known_name(self._task, name)]:
            names = ", ".join([*vocabulary.mappable_names(self._task), IGNORE])
            message = either(
                f"--column number {', '.join(wrong)} must end in", "A column is read as"
            )
            message += f" one of: {names}."
            self.causes.append(Cause("unknown_name", message, "columns"))

    def _add_unit(self, place: int, name: str, unit: str) -> None:
        kind = self._kinds.get(name)
        if not isinstance(kind, Quantity):
            message = f"{entry('--unit', place, 'unit of', name)} must be for a measured value."
            self.causes.append(Cause("unknown_name", message, "units"))
        elif not takes_unit(kind, unit):
            units = ", ".join(known or "1" for known in kind.units)
            control = either("--unit", "The menu")
            message = f"{control} gives {name} a unit that it cannot have. Use {units}."
            self.causes.append(Cause("unknown_unit", message, "units"))
        else:
            self.units[name] = unit

    def _add_label(self, place: int, key: str, target: str) -> None:
        prefix, colon, code = key.partition(":")
        choice = self._kinds.get(vocabulary.own_spelling(prefix)) if colon else None
        column = choice.name if isinstance(choice, Choice) else None
        if not isinstance(choice, Choice):
            choice, code = vocabulary.outcome_choice(self._task), key
        level = level_named(choice, target, allows_sets(self._task, choice.name))
        if level is not None:
            self.labels.append(Label(place, key, column, as_code(code), level))
            return
        levels = ", ".join([*choice.levels, MISSING])
        message = (
            f"{entry('--label', place, 'code', key)} must give a level of {choice.name}: {levels}. "
            'For another column, start with its name, as in "sex:1=male".'
        )
        self.causes.append(Cause("unknown_level", message, "labels"))

    def _add_constant(self, place: int, key: str, text: str) -> None:
        numbered = _FILE_NUMBER.fullmatch(key)
        file, name = (int(numbered[1]), numbered[2]) if numbered else (None, key)
        names = (*self._task.inputs, *self._task.context)
        try:
            if name not in names:
                raise InvalidInput(
                    "unknown_name", f"It must start with one of: {', '.join(names)}."
                )
            self.constants.append(Constant(place, file, name, self._exact_value(name, text)))
        except InvalidInput as refusal:
            message = f"{entry('--constant', place, 'value', text)} cannot be used. {refusal}"
            self.causes.append(Cause(refusal.code, message, "constants"))

    def _exact_value(self, name: str, text: str) -> float:
        kind = self._kinds[name]
        if isinstance(kind, Choice):
            return read_choice(kind, text)
        number, unit, comparator = split_measurement(name, text)
        if comparator:
            raise InvalidInput("malformed_value", f"{name} must be exact, and not a bound.")
        return to_standard(kind, number, unit)
