"""Telling the public cohorts behind the starters from a site's own patients.

Each is known by a few short digests, which rows that were sorted or filtered still match. They
are far too short to give a row back.
"""

import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import orjson

from hemacast.labs.cohort import Cohort
from hemacast.models.starters import FOLDER

SOURCES = FOLDER / "sources.json"
_MARKS, _MARK_VALUES = 200, 2**16
_LEAST_FOUND, _LEAST_SHARE = 4, 0.1  # By chance, a sampled row matches once in 300 times.


class Source(NamedTuple):
    """A public cohort that a starter was trained or validated on."""

    task: str
    name: str
    columns: Sequence[str]
    stride: int  # one row in so many has a mark
    marks: Sequence[int]

    @classmethod
    def of(cls, task: str, name: str, cohort: Cohort, columns: Sequence[str]) -> "Source":
        stride = len(cohort) // _MARKS + 1
        return cls(task, name, columns, stride, sorted(set(_marks(cohort, columns, stride))))

    def is_in(self, cohort: Cohort) -> bool:
        marks = list(_marks(cohort, self.columns, self.stride))
        found = int(np.isin(marks, self.marks).sum())
        return found >= max(_LEAST_FOUND, _LEAST_SHARE * len(marks))


def _marks(cohort: Cohort, columns: Sequence[str], stride: int) -> Iterator[int]:
    rows = cohort.matrix(tuple(columns))
    written = " ".join(["%.3g"] * len(columns))  # Copies differ in their last digits.
    for text in {written % tuple(row) for row in rows[~np.isnan(rows).any(axis=1)].tolist()}:
        mark, rest = divmod(zlib.crc32(text.encode()), stride)
        if not rest:
            yield mark % _MARK_VALUES


def public_source(task: str, cohort: Cohort) -> str | None:
    """The name of a public cohort of the task's starter, if these patients are from one."""
    sources = (Source(*one) for one in orjson.loads(SOURCES.read_bytes()))
    return next((one.name for one in sources if one.task == task and one.is_in(cohort)), None)
