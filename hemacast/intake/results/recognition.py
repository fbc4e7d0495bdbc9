"""Which input a reported result is, and its value in the standard unit."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple, TypedDict

from hemacast.errors import Cause, InvalidInput
from hemacast.intake.results.memo import Memo
from hemacast.intake.results.reported import Code, Reported
from hemacast.intake.results.times import read_time
from hemacast.labs.analyte import NO_OWN, Analyte, Choice, Own, Quantity
from hemacast.labs.catalogue import ANALYTES, DIFFERENTIAL, NO, QUANTITIES, YES, named_by_unit
from hemacast.labs.loinc import ANY_NAME_BY_CODE, LOOK_ALIKE_BY_CODE
from hemacast.labs.numbers import read_number
from hemacast.labs.ranges import PERCENTAGE, is_outside
from hemacast.labs.units import convert, is_percent, look_alike, spelled
from hemacast.labs.values import COMPARATORS, read_choice, to_standard


class LocalCode(TypedDict):
    input: str | None  # None: never use this code
    unit: str | None  # for results that state none


CodeMaps = Mapping[str, Mapping[str, LocalCode]]  # by sender, then code

NEUTROPHIL_KINDS = ("segmented", "bands")
PREGNANCY_SOURCES = ("pregnancy_status", "due_date", "gestational_age", "noted_trimester")
_DAYS = spelled({"d day days": 1, "wk week weeks w": 7})
PREGNANT = Choice(
    "pregnancy_status",
    "Pregnancy status",
    {"no": 0, "yes": 1},
    {
        "no": f"{NO}|neg(ative)?|(patient )?no[nt][ -]?(currently )?pregnant|60001007|la26683-5",
        "yes": f"{YES}|pos(itive)?|(patient )?(currently )?pregnant|77386006|la15173-0",
    },
)
READABLE: dict[str, Quantity | Choice] = {
    **ANALYTES,
    **dict.fromkeys(NEUTROPHIL_KINDS, QUANTITIES["neutrophils"]),
    "gestational_age": Quantity("gestational_age", "", ("d", "wk"), _DAYS, (0, 315), (0, 315)),
    PREGNANT.name: PREGNANT,
    "noted_trimester": ANALYTES["pregnancy_trimester"],  # when it was noted, not at collection
}
MAPPABLE = (*READABLE, "due_date")
COUNTED_CELLS = (*DIFFERENTIAL, *NEUTROPHIL_KINDS)

_MOST_DIGITS = 15
_WEEKS_AND_DAYS = re.compile(r"(\d\d?) *(?:w(?:ks?|eeks?)?|\+) *([0-6]) *(?:d(?:ays?)?)?", re.I)
OTHER_SPECIMEN = re.compile(
    r"urin|\bur[tcn]?\b|\bcsf\b|spinal|marrow|\bmar\b|fluid|\bfld\b|ascit|pleura|synovi|stool"
    r"|\bcord\b|\bbldco\b|\bfo?etal|\b(122575003|258450006|119359002|122556008)\b",
    re.IGNORECASE,
)
# These describe the patient or the tumour, whatever was sampled and whenever.
STANDING = frozenset(
    {"sex", "tnm_stage", "positive_nodes", "pretest_probability", *PREGNANCY_SOURCES}
    | {name for name in ANALYTES if name.startswith("tumor_")}
)
_UNMAPPED = Cause("unmapped_code", "No input has this code. An admin can map a local code.")
_NO_VALUE = Cause("no_value", "The result has no value.")
_WITH_VALUE = {"final", "corrected", "preliminary", "unstated"}
_WITHOUT_VALUE = {
    "pending": Cause("pending", "The result is not ready."),
    "withdrawn": Cause("withdrawn", "The result was cancelled, withdrawn or entered in error."),
    "made_final": _NO_VALUE,
}


@dataclass(slots=True, eq=False)
class Result:
    """A reported result as an input: with a value, `unreadable`, or neither and passed over."""

    source: Reported
    name: str | None = None
    value: float | None = None
    comparator: str = ""
    is_percent: bool = False
    is_derived: bool = False
    unreadable: bool = False
    unused: Cause | None = None

    def copy(self) -> "Result":
        return Result(
            self.source,
            self.name,
            self.value,
            self.comparator,
            self.is_percent,
            self.is_derived,
            self.unreadable,
            self.unused,
        )


class _Test(NamedTuple):
    """What a result is by its codes, units and specimen, whatever its value."""

    name: str | None = None
    units: tuple[str, ...] = ()
    is_percent: bool = False
    # For a quantity whose unit is beyond doubt: its factor, and the least and most that it can be.
    scale: tuple[float, float, float] | None = None
    unused: Cause | None = None


_Mapped = tuple[tuple[str | None, str | None] | None, ...]  # each code's local input and unit


def recognise(source: Reported, maps: CodeMaps, own: Own = NO_OWN) -> Result:
    mapped = _mapped(source, maps) if maps else ()
    described = source.codes, source.units, source.specimen_type, mapped
    name, units, is_percent, scale, unused = _test(*described, own) if own else _TESTS[described]
    if name is None:
        return Result(source, unused=unused)
    if name == "age" and source.texts == ("-1",):  # from an analyser that was not told the age
        return Result(source, unused=_NO_VALUE)
    if scale and (value := _plain_value(source, scale)) is not None:
        return Result(source, name, value, "", is_percent)
    result = Result(source, name, is_percent=is_percent, unused=_WITHOUT_VALUE.get(source.status))
    if result.unused is None:
        try:
            _read_value(result, name, own.get(name) or READABLE.get(name), units)
        except InvalidInput as refusal:
            result.unreadable, result.unused = True, refusal.causes[0]
    return result


def _plain_value(source: Reported, scale: tuple[float, float, float]) -> float | None:
    """Of a possible decimal number, as nearly all results are. Any other needs `_read_value`."""
    texts, (factor, least, most) = source.texts, scale
    is_plain = source.is_typed and not source.comparator and source.number is None
    text = texts[0] if is_plain and texts and source.status in _WITH_VALUE else ""
    if not (len(text) <= _MOST_DIGITS and text.isascii() and text.replace(".", "", 1).isdigit()):
        return None
    value = convert(float(text), factor)
    return value if least <= value <= most else None


def _mapped(source: Reported, maps: CodeMaps) -> _Mapped:
    entries = [maps.get(sender, {}).get(code) for sender, code, _ in source.codes]
    return tuple([(one["input"], one["unit"]) if one else None for one in entries])


def _test(
    codes: tuple[Code, ...],
    units: tuple[str, ...],
    specimen_type: str,
    mapped: _Mapped,
    own: Own = NO_OWN,
) -> _Test:
    try:
        name, default_unit = _identify(codes, mapped, own)
        if name is None:
            return _Test(unused=_UNMAPPED)
        _check_no_look_alike(name, units, specimen_type, own)
    except InvalidInput as refusal:
        return _Test(unused=refusal.causes[0])
    units = units or ((default_unit,) if default_unit else ())
    name = named_by_unit(name, units[0] if units else None)
    if name in COUNTED_CELLS and any(map(is_percent, units)):
        return _Test(name, units, True, (1, *PERCENTAGE.limits))
    analyte = own.get(name) or READABLE.get(name)
    if isinstance(analyte, Quantity):
        factors = set(filter(None, map(analyte.factor, units)))
        if len(factors) == 1:
            return _Test(name, units, False, (factors.pop(), *analyte.possible))
    return _Test(name, units)


_TESTS = Memo(_test)


def _identify(codes: tuple[Code, ...], mapped: _Mapped, own: Own) -> tuple[str | None, str | None]:
    """The input that the codes name, and its default unit."""
    names, default_unit = set(), None
    for (_, code, vocabulary), local in zip(codes, mapped or repeat(None), strict=False):
        if local:
            if local[0] is None:
                raise InvalidInput("ignored_code", "The map of local codes leaves this one out.")
            names.add(local[0])
            default_unit = default_unit or local[1]
        elif vocabulary == "loinc" and code in LOOK_ALIKE_BY_CODE:
            raise _not_an_input(LOOK_ALIKE_BY_CODE[code])
        elif named := _named_by(code, vocabulary, own):
            names.add(named)
    if len(names) > 1:
        raise InvalidInput("conflicting_codes", "The result's codes name different inputs.")
    return next(iter(names), None), default_unit


def _check_no_look_alike(name: str, units: tuple[str, ...], specimen_type: str, own: Own) -> None:
    if name not in STANDING and name not in own and OTHER_SPECIMEN.search(specimen_type):
        raise _not_an_input("not from blood")
    for unit in units:
        if other := look_alike(name, unit):
            raise _not_an_input(other)


def _named_by(code: str, vocabulary: str, own: Own) -> str | None:
    if vocabulary == "loinc":
        coded = (name for name, one in own.items() if code in one.loinc)
        return ANY_NAME_BY_CODE.get(code) or next(coded, None)
    return code if vocabulary == "hemacast" and (code in MAPPABLE or code in own) else None


def _not_an_input(what: str) -> InvalidInput:
    return InvalidInput("look_alike", f"This resembles an input, but is {what}.")


def _read_value(result: Result, name: str, analyte: Analyte | None, units: tuple[str, ...]) -> None:
    source = result.source
    text = source.texts[0] if source.texts else ""
    is_worded = isinstance(analyte, Choice) and text
    if source.number is None and not is_worded and not re.search(r"\d", text):
        result.unused = _NO_VALUE  # "clotted", "see note", "*****"
    elif source.status == "unrecognised":
        message = f"{name} has a status or a modifier that is not understood."
        raise InvalidInput("unknown_status", message, name)
    elif isinstance(analyte, Choice):
        result.value = _level(analyte, source)
    elif analyte is None:
        due = read_time(text)
        if due is None:
            raise InvalidInput("malformed_value", f"{name} is not a date.", name)
        result.value = due.start.timestamp()
    else:
        _read_quantity(result, analyte, units)


def _level(choice: Choice, source: Reported) -> float:
    for text in source.texts:
        # SNOMED CT words a stage as "... stage IIA (qualifier value)".
        words = text.lower().partition(" (")[0].rpartition("stage ")[2]
        for spelling in (text, words):
            if (code := choice.code(spelling)) is not None:
                return code
    return read_choice(choice, source.number)


def _read_quantity(result: Result, quantity: Quantity, units: tuple[str, ...]) -> None:
    source, name = result.source, quantity.name
    number, comparator = source.number, source.comparator
    if number is None:
        text = source.texts[0]
        if name == "gestational_age" and (age := _WEEKS_AND_DAYS.fullmatch(text)):
            text = f"{int(age[1]) * 7 + int(age[2])} d"
        stated = next(filter(quantity.factor, units), units[0] if units else None)
        written = read_number(text, name, quantity, stated, source.is_typed)
        number, comparator = written.value, written.comparator or comparator
        if written.suffix:
            units = (written.suffix, *source.units)
            result.is_percent = result.name in COUNTED_CELLS and is_percent(written.suffix)
            if quantity.factor(written.suffix) is None and not result.is_percent:
                units = units[:1]  # the words may qualify the number
    if not math.isfinite(number):
        raise InvalidInput("not_a_number", f"{name} is not one number.", name)
    if comparator not in ("", "=", *COMPARATORS):
        raise InvalidInput("malformed_value", f"{name} has an unknown comparator.", name)
    result.comparator = comparator if comparator in COMPARATORS else ""
    if result.is_percent:
        result.value = PERCENTAGE.checked(name, number)
    else:
        result.value = to_standard(quantity, number, _unit(quantity, number, units))


def _unit(quantity: Quantity, number: float, units: tuple[str, ...]) -> str:
    name = quantity.name
    if not units and quantity.units != ("",):
        message = f"{name} has no unit. An admin can give its code a default unit."
        raise InvalidInput("unit_needed", message, name)
    known = {unit: factor for unit in units if (factor := quantity.factor(unit))}
    values = {number * factor for factor in known.values()}
    if sum(not is_outside(value, quantity.possible) for value in values) > 1:
        raise InvalidInput("unknown_unit", f"{name} states two units that differ.", name)
    return (*known, *units, "1")[0]
