"""Reading one value: its unit, its comparator and whether a patient can have it."""

import difflib

from hemacast.errors import InvalidInput
from hemacast.labs.analyte import NO_OWN, Choice, Own, Quantity
from hemacast.labs.catalogue import ANALYTES, QUANTITIES
from hemacast.labs.numbers import read_number
from hemacast.labs.ranges import may_be_in_another_unit, other_unit_reason, possible_range
from hemacast.labs.synonyms import FIELD_SYNONYMS
from hemacast.labs.units import convert

COMPARATORS = ("<", "<=", ">=", ">")
# The plain form that the OpenAPI schema asks of text. `read_number` takes others too.
WRITTEN_NUMBER = r"^ *(<=|>=|<|>)? *([0-9]{1,12}(?:\.[0-9]{1,20})?) *$"

_FIELDS = (*ANALYTES, "patient_id")
_FIELD_BY_SYNONYM = {
    synonym.replace(" ", "_"): name
    for name in _FIELDS
    for synonym in FIELD_SYNONYMS.get(name, name).split(", ")
}

Measurement = tuple[float, str | None, str | None]  # number, unit, comparator


def split_measurement(name: str, given: object, quantity: Quantity | None = None) -> Measurement:
    """Take apart `12.5`, `">1000"` or `{"value": 85, "unit": "g/L", "comparator": "<"}`."""
    if isinstance(given, str):
        written = read_number(given, name, quantity or QUANTITIES.get(name))
        return written.value, written.suffix or None, written.comparator or None
    if not isinstance(given, dict):
        return _number(name, given), None, None
    unit, comparator = given.get("unit"), given.get("comparator")
    if not given.keys() <= {"value", "unit", "comparator"} or not isinstance(unit, str | None):
        message = f"{name} takes only a value, a unit (as text) and a comparator."
        raise InvalidInput("malformed_value", message, name)
    if comparator is not None and comparator not in COMPARATORS:
        message = f"The comparator of {name} must be one of {', '.join(COMPARATORS)}."
        raise InvalidInput("malformed_value", message, name)
    return _number(name, given.get("value")), unit, comparator


def _number(name: str, given: object) -> float:
    if isinstance(given, bool) or not isinstance(given, int | float) or not abs(given) < 1e300:
        raise InvalidInput("not_a_number", f"{name} must be a finite number.", name)
    return float(given)


def to_standard(quantity: Quantity, number: float, unit: str | None) -> float:
    """The value in the standard unit. `unit` is None for a bare number."""
    name = quantity.name
    if unit is None:
        if may_be_in_another_unit(quantity, number):
            message = (
                f'{name} {other_unit_reason(quantity)}. Send it as {{"value": ..., "unit": ...}} '
                f"with one of: {_unit_list(quantity)}."
            )
            raise InvalidInput("unit_needed", message, name)
        return possible_range(quantity).checked(name, number)
    factor = quantity.factor(unit)
    if factor is None:
        message = f"The unit of {name} is not one that it can have. Use {_unit_list(quantity)}."
        raise InvalidInput("unknown_unit", message, name)
    return possible_range(quantity).checked(name, convert(number, factor))


def _unit_list(quantity: Quantity) -> str:
    return ", ".join(unit or "1" for unit in quantity.units)


def read_choice(choice: Choice, given: object) -> float:
    if isinstance(given, bool) and "yes" not in choice.levels:
        given = None
    code = choice.code(str(given)) if isinstance(given, str | int | float) else None
    if code is None:
        message = f"{choice.name} must be one of: {', '.join(choice.levels)}."
        raise InvalidInput("unknown_level", message, choice.name)
    return code


def unknown_field(field: str, position: int, own: Own = NO_OWN) -> InvalidInput:
    """Repeats only a synonym or a near miss, since anything else may be patient data."""
    written = field.lower()
    meant = _FIELD_BY_SYNONYM.get(written.replace(" ", "_"))
    near = [meant] if meant else difflib.get_close_matches(written[:40], [*own, *_FIELDS], 1, 0.7)
    is_safe = meant or (near and len(field) <= len(near[0]) + 2)
    if is_safe and field.isascii() and field.isprintable():
        return InvalidInput("unknown_field", f"{field} is unknown. Did you mean {near[0]}?", field)
    hint = f"Did you mean {near[0]}?" if near else "GET /v1/tasks lists the inputs."
    return InvalidInput("unknown_field", f"Field number {position} is unknown. {hint}")
