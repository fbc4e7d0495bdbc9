"""Codes that pass for a time, such as 999 days to death for a patient who is alive."""

import re
from collections.abc import Iterator

import numpy as np

from hemacast.arrays import Bools, Floats, Ints
from hemacast.intake.tables.advice import setting, vouching
from hemacast.intake.tables.column import Column
from hemacast.intake.tables.vocabulary import DURATIONS
from hemacast.models.tasks.outcomes import FOLLOW_UP

TIMES = (*DURATIONS, "death_date")
_CODE = re.compile(r"99(\.9+)?|99+[789](\.9+)?|888+|777+")
_LEAST_CODE = 99
_FEW = 2
_NEIGHBOURS = 10
_HEAP = 3  # times as many rows as have any neighbouring value, which rounding would heap too
_FAR = 1.2  # times the longest of the other values


def check_time_codes(column: Column, died: Column | None) -> None:
    """Refuse a column in which a code stands for a time. A stray one is set aside."""
    is_date = column.name not in DURATIONS
    factor = 1 if is_date else FOLLOW_UP.factor(column.unit or FOLLOW_UP.unit) or 1
    written = np.where(column.exact, np.round(column.values / factor, 3), np.nan)
    if died:
        of_deaths = died.values == 1
    else:
        of_deaths = np.full(len(written), column.name in ("time_to_death", "death_date"))
    numbers = () if is_date else _written_as_codes(written)
    for code in (*numbers, *_heaped_last_death(written, of_deaths)):
        rows = written == code
        if rows.sum() > _FEW:
            what, text = ("one date", "DATE") if is_date else (f"{code:g}",) * 2
            raise column.refusal(
                "coded_time",
                f"has {what} in {column.rows(rows)}, which looks like a code and not a time. If "
                f"it means alive or not known, name it with "
                f"{setting(f'--missing {text}', 'Means no value')}. If it is a real time, say so "
                f"with {vouching('follow_up')}.",
            )
        column.reject(rows, "coded_time", "looks like a code for no value")


def _written_as_codes(written: Floats) -> Iterator[float]:
    """Numbers such as 999 that too many rows have, or that lie far past every other."""
    values, counts = np.unique(written[~np.isnan(written)], return_counts=True)
    is_code = np.array([n >= _LEAST_CODE and bool(_CODE.fullmatch(f"{n:.9g}")) for n in values])
    for place in np.flatnonzero(is_code):
        others = values[~is_code]
        is_far = len(others) >= _NEIGHBOURS and values[place] > _FAR * others[-1]
        if is_far or _is_heap(counts[place], counts[~is_code], others - values[place]):
            yield values[place]


def _heaped_last_death(written: Floats, of_deaths: Bools) -> Iterator[float]:
    """Survivors may share the last day of a study. Deaths do not, whatever its number."""
    values, counts = np.unique(written[of_deaths & ~np.isnan(written)], return_counts=True)
    if len(values) > _NEIGHBOURS and _is_heap(counts[-1], counts[:-1], values[:-1] - values[-1]):
        yield values[-1]


def _is_heap(count: int, counts: Ints, distances: Floats) -> bool:
    nearest = np.argsort(np.abs(distances))[:_NEIGHBOURS]
    return bool(count > _HEAP * counts[nearest].max(initial=1))
