"""One patient's values in standard units. Every way into the service produces a Panel."""

import itertools
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from hemacast.errors import Cause, InvalidInput, Notice
from hemacast.labs.analyte import NO_OWN, Choice, Own, Quantity
from hemacast.labs.catalogue import ANALYTES, CHOICES, DIFFERENTIAL, MALE, QUANTITIES, named_by_unit
from hemacast.labs.numbers import just_inside
from hemacast.labs.ranges import PERCENTAGE, is_outside
from hemacast.labs.relations import DERIVATIONS, NEEDS_WBC, count_from_percent, exceeds_wbc
from hemacast.labs.units import is_percent
from hemacast.labs.values import read_choice, split_measurement, to_standard, unknown_field

MAX_PATIENT_ID_LENGTH = 200
EXAMPLE_ID = "EXAMPLE (not a patient)"
IDENTITY_FIELDS = ("patient_id", "authority")
MAX_COMPARATORS = 6
ABOUT_THE_PATIENT = ("age", "sex", "pregnancy_trimester")  # the limits of a count follow these
_MAX_CAUSES = 20
_TOLERANCE = 0.1  # between a reported value and the one that others imply
_UNITS = dict.fromkeys(CHOICES, "") | {name: quantity.unit for name, quantity in QUANTITIES.items()}
_LEVELS = {name: {code: level for level, code in c.levels.items()} for name, c in CHOICES.items()}
# Floats, since Python compares a float with an int far more slowly.
_BARE_RANGES = {n: tuple(map(float, one.bare or one.possible)) for n, one in QUANTITIES.items()}


@dataclass(slots=True)
class Panel:
    """One patient's values, made by `read_panel` or `checked_panel`. A choice is its code."""

    values: dict[str, float]
    comparators: dict[str, str] = field(default_factory=dict)  # `values` holds their bounds
    derived: list[str] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    patient_id: str | None = None
    authority: str = ""  # who issued `patient_id`
    unread: Sequence[str] = ()  # what else was sent, by the sender's own names
    typed_units: Mapping[str, str] | None = None  # of a form, where they are not the standard ones
    own: Own | None = None  # of the task that it was read for

    def without(self, names: Collection[str]) -> "Panel":
        values = {name: value for name, value in self.values.items() if name not in names}
        bounds = {name: sign for name, sign in self.comparators.items() if name not in names}
        return replace(self, values=values, comparators=bounds)

    def describe(self) -> dict[str, dict[str, Any]]:
        """The `inputs` of an answer."""
        inputs = describe(self.values, "measured", self.own or NO_OWN)
        for name in self.derived:
            inputs[name]["source"] = "derived"
        for name, comparator in self.comparators.items():
            inputs[name]["comparator"] = comparator
        return inputs

    def just_inside(self) -> dict[str, float]:
        """The values, with `<50` as a hair under 50."""
        bounded = self.comparators.keys() & self.values.keys()
        return self.values | {n: just_inside(self.values[n], self.comparators[n]) for n in bounded}

    def interval_ends(self) -> list["Panel"]:
        """Every combination of the ends of the comparators' intervals, the stated bounds first."""
        if not self.comparators:
            return [self]
        bounded = [name for name in self.comparators if name in self.values][:MAX_COMPARATORS]
        ends = [self._ends(name) for name in bounded]
        panels = []
        for corner in itertools.product(*ends):
            values = self.values | dict(zip(bounded, corner, strict=True))
            for name, first, second, formula in DERIVATIONS:
                if name in self.derived and first in values and second in values:
                    low, high = QUANTITIES[name].possible
                    values[name] = min(max(formula(values[first], values[second]), low), high)
            panels.append(replace(self, values=values, comparators={}))
        return panels

    def _ends(self, name: str) -> tuple[float, float]:
        quantity, comparator = (
            (self.own or NO_OWN).get(name) or QUANTITIES[name],
            self.comparators[name],
        )
        assert isinstance(quantity, Quantity)
        return just_inside(self.values[name], comparator), quantity.possible[comparator[0] == ">"]


class RefusedPanel(InvalidInput):
    """Why a panel cannot be assessed. The rules still check the values that could be read."""

    panel: Panel


def refuse(panel: Panel, causes: Sequence[Cause]) -> RefusedPanel:
    refusal = RefusedPanel.of(causes)
    refusal.panel = panel
    return refusal


def describe(
    values: Mapping[str, float], source: str, own: Own = NO_OWN
) -> dict[str, dict[str, Any]]:
    """A site's own input comes with its label, which a later definition may change or drop."""
    units = _UNITS | dict.fromkeys(own, "") if own else _UNITS
    described: dict[str, dict[str, Any]] = {
        name: {"value": value, "unit": units[name], "source": source}
        for name, value in values.items()
    }
    for name, levels in _LEVELS.items():
        if name in values:
            described[name]["value"] = levels[values[name]]
    for name in filter(described.get, own):
        analyte, read = own[name], described[name]
        read["label"] = analyte.label
        if isinstance(analyte, Choice):
            read["value"] = analyte.level(values[name])
        else:
            read["unit"] = analyte.unit
    return described


def read_panel(fields: object, own: Own = NO_OWN) -> Panel:
    """Read the flat JSON form of a panel, naming every field that is wrong. Null is missing."""
    if not isinstance(fields, dict):
        raise InvalidInput("not_an_object", "A panel must be a JSON object.")
    values: dict[str, float] = {}
    panel = Panel(values, {}, [], [], own=own)
    percentages: dict[str, float] = {}
    causes: list[Cause] = []
    for position, (name, given) in enumerate(fields.items(), 1):
        if name in _BARE_RANGES and (type(given) is float or type(given) is int):
            low, high = _BARE_RANGES[name]
            if low <= given <= high:
                values[name] = float(given)
                continue
        if len(causes) < _MAX_CAUSES or name in ANALYTES or name in own:
            try:
                _read_field(panel, percentages, name, given, position)
            except InvalidInput as refusal:
                causes += refusal.causes
    for name, percent in percentages.items():
        # Without a readable wbc, the cause is wbc's.
        if not any(cause.field == "wbc" for cause in causes):
            causes += _causes_of(_add_count, panel, name, percent)
    if causes := causes or _causes_of(checked_panel, panel):
        raise refuse(panel, causes)
    return panel


def panel_or_refusal(fields: object, own: Own) -> Panel | InvalidInput:
    try:
        return read_panel(fields, own)
    except InvalidInput as refusal:
        return refusal.with_traceback(None)


def _causes_of(step: Callable[..., object], *arguments: Any) -> list[Cause]:
    try:
        step(*arguments)
    except InvalidInput as refusal:
        return list(refusal.causes)
    return []


def _read_field(
    panel: Panel, percentages: dict[str, float], name: str, given: object, position: int
) -> None:
    own = panel.own or NO_OWN
    analyte = own.get(name) or ANALYTES.get(name)
    if analyte is None and name not in IDENTITY_FIELDS:
        raise unknown_field(name, position, own)
    if given is None:
        return
    if analyte is None:
        setattr(panel, name, read_patient_id(given, name))
    elif isinstance(analyte, Choice):
        panel.values[name] = read_choice(analyte, given)
    else:
        number, unit, comparator = split_measurement(name, given, analyte)
        if (meant := named_by_unit(name, unit)) != name:
            name, analyte = meant, QUANTITIES[meant]
        if name in DIFFERENTIAL and unit and is_percent(unit):
            percentages[name] = number
        else:
            panel.values[name] = to_standard(analyte, number, unit)
        if comparator:
            panel.comparators[name] = comparator


def read_patient_id(given: object, name: str = "patient_id") -> str:
    if not isinstance(given, str) or len(given) > MAX_PATIENT_ID_LENGTH or "\0" in given:
        message = f"{name} must be text of at most {MAX_PATIENT_ID_LENGTH} characters."
        raise InvalidInput("malformed_value", message, name)
    return given


def _add_count(panel: Panel, name: str, percent: float) -> None:
    PERCENTAGE.checked(name, percent)
    if "wbc" not in panel.values or "wbc" in panel.comparators:
        raise InvalidInput("wbc_needed", f"{name} {NEEDS_WBC}.", name)
    count = round(count_from_percent(percent, panel.values["wbc"]), 9)
    panel.values[name] = to_standard(QUANTITIES[name], count, QUANTITIES[name].unit)
    panel.derived.append(name)


def checked_panel(panel: Panel) -> Panel:
    """Finish a panel of possible values: refuse contradictions and derive what is absent."""
    if len(panel.comparators) > MAX_COMPARATORS:
        message = f"At most {MAX_COMPARATORS} values may have a comparator."
        raise InvalidInput("too_many_comparators", message)
    exact = panel.values
    if panel.comparators:
        exact = {name: value for name, value in exact.items() if name not in panel.comparators}
    _check_white_cells(panel, exact)
    if exact.get("albumin", 0) > exact.get("total_protein", math.inf):
        raise InvalidInput("contradiction", "albumin exceeds total_protein.", "albumin")
    if exact.get("pregnancy_trimester") and exact.get("sex") == MALE:
        message = "pregnancy_trimester is given for a male patient."
        raise InvalidInput("contradiction", message, "pregnancy_trimester")
    _derive(panel)
    return panel


def _check_white_cells(panel: Panel, exact: Mapping[str, float]) -> None:
    wbc = exact.get("wbc")
    if wbc is None:
        return
    counts = [exact[name] for name in DIFFERENTIAL if name in exact]
    if counts and exceeds_wbc(max(counts), wbc):
        name = max(DIFFERENTIAL, key=lambda name: exact.get(name, 0))
        message = f'{name} exceeds wbc. If it is a percentage, give it the unit "%".'
        raise InvalidInput("contradiction", message, name)
    total = sum(counts)
    if exceeds_wbc(total, wbc) or (len(counts) == len(DIFFERENTIAL) and exceeds_wbc(wbc, total)):
        panel.warnings.append(_inconsistent("The differential does not add up to wbc."))


def _derive(panel: Panel) -> None:
    values = panel.values
    for name, first, second, formula in DERIVATIONS:
        if first not in values or second not in values:
            continue
        implied = formula(values[first], values[second])
        if name not in values and not is_outside(implied, QUANTITIES[name].possible):
            values[name] = round(implied, 9)
            panel.derived.append(name)
        elif abs(values.get(name, math.inf) - implied) > _TOLERANCE * abs(implied) and (
            panel.comparators.keys().isdisjoint((name, first, second))
        ):
            message = f"{first} and {second} imply a {name} that is not the one given or possible."
            panel.warnings.append(_inconsistent(message))


def _inconsistent(message: str) -> Notice:
    return {"code": "inconsistent_values", "message": message}
