"""What a user hands over: a file, and the flags that say how to read it."""

import codecs
from typing import Annotated, Literal, NamedTuple

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
)

from hemacast.intake.tables.limits import MAX_COLUMNS

IGNORE = "ignore"
MISSING = "missing"
ROWS_SEARCHED = 50  # for the header

_Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=300)]
_NOT_CHARACTER_SETS = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined")


def _split(given: object) -> object:
    return [part.strip() for part in given.split(",")] if isinstance(given, str) else given


class TableFile(NamedTuple):
    name: str
    content: bytes


class TableOptions(BaseModel):
    """Settles what a file leaves open. A well-labelled file needs none of it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    columns: dict[_Text, _Text] = Field(
        default_factory=dict,
        max_length=MAX_COLUMNS,
        description='What a column holds (--column "HEADER=name"). "#3" stands for the third '
        "column, and the name `ignore` leaves a column out. A long table's tests are mapped like "
        'headers, and "2:HEADER" is in the second file only',
    )
    units: dict[_Text, _Text] = Field(
        default_factory=dict,
        max_length=MAX_COLUMNS,
        description="The unit of an input or of follow_up (--unit name=UNIT)",
    )
    labels: dict[_Text, _Text] = Field(
        default_factory=dict,
        max_length=MAX_COLUMNS,
        description='What a code means: --label "1=poor" in the outcome column, --label '
        '"sex:1=male" in another. The meaning `missing` empties those cells',
    )
    missing: list[_Text] = Field(
        default_factory=list,
        max_length=50,
        description="Cell texts that mean no value, beside blanks and NA (--missing -999)",
    )
    constants: dict[_Text, _Text] = Field(
        default_factory=dict,
        max_length=100,
        description="An input's value for a whole file that has no column for it (--constant "
        'sex=female). "2:sex" is for the second file only',
    )
    where: list[_Text] = Field(
        default_factory=list,
        max_length=20,
        description='Conditions that a row must meet (--where "age>=18", --where "site=A|B")',
    )
    window_days: int | None = Field(
        default=None,
        ge=0,
        le=3650,
        description="How long before the baseline a result may have been taken: 30 days in a "
        "cohort and 7 in a table to score, unless given (--window-days)",
    )
    days_after: int = Field(
        default=0,
        ge=0,
        le=90,
        description="How long after the baseline blood may have been taken (--days-after)",
    )
    trusted: list[_Text] = Field(
        default_factory=list,
        max_length=100,
        description="Inputs that were known at the baseline, though they all but give the outcome "
        "away, or follow_up or died if they are true though they look wrong (--trust name)",
    )
    stars: Annotated[list[Literal["<", ">", "="]], BeforeValidator(_split)] = Field(
        default_factory=list,
        max_length=3,
        description='What one, two and three stars before a number mean (--stars "<,>")',
    )
    header_row: int | None = Field(
        default=None,
        ge=0,
        le=ROWS_SEARCHED,
        description="The row that holds the column names, or 0 if none does (--header-row)",
    )
    sheet: _Text | None = Field(
        default=None, description="A workbook's sheet, by name or number (--sheet)"
    )
    encoding: _Text = Field(
        default="utf-8", description="A text file's encoding, such as cp1252 or utf-16 (--encoding)"
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        default=None, description="The order of day, month and year in 01/02/2024 (--date-order)"
    )
    decimal: Literal[".", ","] | None = Field(
        default=None, description="The decimal mark, which settles 1.234 and 10,200 (--decimal)"
    )
    pad_short_rows: bool = Field(
        default=False,
        description="A row with too few cells lacks only empty ones at its end (--pad-short-rows)",
    )

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            name = codecs.lookup(encoding).name
            if name not in _NOT_CHARACTER_SETS and "a".encode(name):
                return name
        except (LookupError, ValueError):
            pass
        raise ValueError("must name a text encoding, such as utf-8, cp1252 or utf-16")


class PageOptions(TableOptions):
    """Options that were chosen on a page, where advice names menus and never flags."""
