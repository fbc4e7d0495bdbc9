"""What a site may say about its own task."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from hemacast.errors import Cause, InvalidInput
from hemacast.labs.units import normalise

MAX_INPUTS = 60
MAX_LEVELS = 30
MAX_NAME_LENGTH = 40
LARGEST = 1e12
_PATTERNS = {
    r"^[a-z][a-z0-9]*(-[a-z0-9]+)*$": "lower-case letters and digits joined by hyphens",
    r"^[a-z][a-z0-9_]*$": "lower-case letters, digits and underscores, starting with a letter",
    r"^\w([\w .+-]*[\w+-])?$": "letters, digits, spaces and _ . + -",
    r"^[0-9]{1,7}-[0-9]$": "a LOINC code such as 2039-6",
    r"^[A-Z][0-9][0-9A-Z](\.?[0-9A-Z]{1,4})?$": "an ICD-10 code such as C16",
    r"^[0-9]{6,18}$": "a SNOMED CT concept's number",
}
_TASK_NAME, _INPUT_NAME, _CLASS, _LOINC, _ICD10, _SNOMED = _PATTERNS


def _printable(text: str) -> str:
    if not text.isprintable() or text != " ".join(text.split()):
        raise ValueError("must be one line of plain text, with single spaces between its words")
    return text


def folded(level: str) -> str:
    """A table's reader folds the text of each cell, and takes 1.0 for 1."""
    text = unicodedata.normalize("NFKC", level).casefold()
    return whole[1] if (whole := re.fullmatch(r"([0-9]+)\.0+", text)) else text


def _distinct(names: list[str]) -> list[str]:
    if len({folded(name).replace("_", " ") for name in names}) < len(names):
        raise ValueError("names one of them twice")
    return names


_Text = Annotated[str, AfterValidator(_printable)]
_Words = Annotated[_Text, Field(min_length=1, max_length=80)]
_Unit = Annotated[_Text, Field(max_length=30)]
_Limit = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]
_Name = Annotated[str, StringConstraints(pattern=_INPUT_NAME, max_length=MAX_NAME_LENGTH)]
_Class = Annotated[_Text, Field(pattern=_CLASS, max_length=MAX_NAME_LENGTH)]
_Several = Field(min_length=2, max_length=MAX_LEVELS)
_Few = Field(max_length=MAX_LEVELS)


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


class Input(_Part):
    """A known input, with at most `required`, or a site's own number or category."""

    required: bool = Field(False, description="Never filled in when it is missing")
    label: _Words | None = None
    unit: _Unit | None = None
    other_units: Annotated[dict[_Unit, Annotated[_Limit, Field(gt=0)]], _Few] = Field(
        {}, description="Each with its factor to `unit`"
    )
    min: _Limit | None = None
    max: _Limit | None = None
    levels: Annotated[list[_Words], _Several, AfterValidator(_distinct)] | None = None
    ordered: bool = Field(False, description="Whether the levels run from least to most")
    loinc: Annotated[list[Annotated[str, Field(pattern=_LOINC)]], _Few] = []

    @property
    def is_number(self) -> bool:
        return (self.unit, self.min, self.max) != (None, None, None)

    @property
    def is_own(self) -> bool:
        return self.is_number or self.levels is not None

    @property
    def limits(self) -> tuple[float, float]:
        return self.min or 0.0, LARGEST if self.max is None else self.max

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.levels and (self.is_number or self.other_units):
            raise ValueError("has levels, so it takes no unit, min or max")
        if self.ordered and not self.levels:
            raise ValueError("is ordered, so it needs levels")
        if not self.is_own and (self.label or self.loinc or self.other_units):
            raise ValueError("needs levels, or a unit, min or max. A known input takes no label")
        factors = [(self.unit or "", 1.0), *self.other_units.items()]
        read = {(normalise(unit), factor) for unit, factor in factors}
        if len(read) > len(dict(read)):
            raise ValueError("gives two factors for one unit. Case does not tell units apart")
        if self.limits[0] >= self.limits[1]:
            raise ValueError("needs a min below its max. Without one, the min is 0")
        if any(level.casefold() == "missing" for level in self.levels or ()):
            raise ValueError('cannot have the level "missing", which means no value')
        return self


class Disease(_Part):
    """The diagnosis that a patient must have for the task to apply."""

    name: _Words
    icd10: Annotated[list[Annotated[str, Field(pattern=_ICD10)]], _Few] = []
    snomed: Annotated[list[Annotated[str, Field(pattern=_SNOMED)]], _Few] = []


class Definition(_Part):
    """A site's task, as its admin writes it."""

    name: Annotated[str, Field(pattern=_TASK_NAME, max_length=MAX_NAME_LENGTH)]
    title: _Words
    description: Annotated[_Text, Field(max_length=500)] = ""
    based_on: _Words | None = Field(None, description="A built-in task to add inputs to")
    outcome: Literal["survival", "binary", "classes"] | None = None
    horizon_months: Annotated[float, Field(ge=1, le=240)] | None = None
    public_prior: bool | None = Field(None, description="Only for death from any cause in adults")
    target: _Name | None = Field(None, description="The column of a yes or no, or of the classes")
    event: _Words | None = Field(None, description="What is predicted, as in `risk of ...`")
    classes: Annotated[list[_Class], _Several, AfterValidator(_distinct)] | None = None
    reassuring: Annotated[list[_Words], _Few] | None = None
    ordinary: Annotated[list[_Words], _Few] = Field([], description='Such as "high wbc"')
    diagnosis: Disease | None = None
    inputs: Annotated[dict[_Name, Input], Field(max_length=MAX_INPUTS)] = {}

    @classmethod
    def of(cls, given: object) -> Self:
        """A refusal names every field that is wrong."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise InvalidInput.of([_cause(one) for one in error.errors()[:20]]) from None

    def stated(self) -> dict[str, Any]:
        """As JSON, without what is left at its default."""
        stated = self.model_dump(mode="json", exclude_defaults=True)
        return stated | {"inputs": stated.get("inputs", {})}


def fault(field: str, complaint: str) -> Cause:
    return Cause("bad_definition", f"{field}: {complaint}.", field)


def refuse_any(causes: Iterable[Cause]) -> None:
    if found := list(causes):
        raise InvalidInput.of(found)


def _cause(error: Mapping[str, Any]) -> Cause:
    path = ".".join(str(step)[:MAX_NAME_LENGTH] for step in error["loc"] if step != "[key]")
    complaint = error["msg"].removeprefix("Value error, ")
    if error["type"] == "string_pattern_mismatch":
        complaint = f"must be {_PATTERNS[error['ctx']['pattern']]}"
    elif error["type"] == "extra_forbidden":
        complaint = "there is no such key"
    elif error["type"] == "model_type":
        complaint = 'must be a table, such as {} or { unit = "cm" }'
    return fault("".join(filter(str.isprintable, path)) or "definition", complaint)
