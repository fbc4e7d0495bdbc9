"""A table of patients in standard units, as training and validation read it."""

import hashlib
import io
import re
import zipfile
from dataclasses import dataclass, replace

import numpy as np

from hemacast.arrays import Bools, Floats, Ints, Texts
from hemacast.labs.catalogue import QUANTITIES
from hemacast.labs.ranges import is_outside
from hemacast.labs.relations import DERIVATIONS

LABEL_SEPARATOR = "|"
_DIED_WITHIN = re.compile(r"died_within_([1-9][0-9]{0,2})_(month|year)s?")


@dataclass(frozen=True)
class Cohort:
    """Columns hold NaN where a value is missing, and a choice as its code.

    Survival outcomes are columns too: `follow_up` in months with `died`, or one such as
    `died_within_5_years`. Other outcomes are `labels`, each a class or a set like "a|b".
    """

    columns: dict[str, Floats]
    patients: Ints  # equal for the rows of one patient; the ids themselves are not kept
    labels: Texts | None = None
    unshared: tuple[str, ...] = ()  # columns that only some of the joined files had
    # To hold patients out by. No model learns from these, and the fingerprint leaves them out.
    dates: Floats | None = None  # of each baseline, as a date's ordinal
    sites: Texts | None = None

    def __len__(self) -> int:
        return len(self.patients)

    def column(self, name: str) -> Floats:
        return self.columns[name] if name in self.columns else np.full(len(self), np.nan)

    def matrix(self, names: tuple[str, ...]) -> Floats:
        return np.column_stack([self.column(name) for name in names])

    def take(self, rows: Ints | Bools) -> "Cohort":
        return replace(
            self,
            columns={name: values[rows] for name, values in self.columns.items()},
            patients=self.patients[rows],
            labels=None if self.labels is None else self.labels[rows],
            dates=None if self.dates is None else self.dates[rows],
            sites=None if self.sites is None else self.sites[rows],
        )

    def with_derived(self) -> "Cohort":
        """Fill the gaps that follow from other columns, as is done for one patient's panel."""
        columns = dict(self.columns)
        for name, first, second, formula in DERIVATIONS:
            if first in columns and second in columns:
                derived = formula(columns[first], columns[second])
                derived = np.where(is_outside(derived, QUANTITIES[name].possible), np.nan, derived)
                columns[name] = np.where(np.isnan(self.column(name)), derived, self.column(name))
        return replace(self, columns=columns)

    def fingerprint(self) -> str:
        """A hash of the values, whatever the order of columns and the file they came from."""
        digest = hashlib.sha256(self.patients.tobytes())
        for name in sorted(self.columns):
            digest.update(name.encode() + np.nan_to_num(self.columns[name], nan=-1).tobytes())
        if self.labels is not None:
            digest.update("\n".join(self.labels.tolist()).encode())
        return digest.hexdigest()

    def to_bytes(self) -> bytes:
        """An `.npz` file. NumPy's own level of compression takes several times as long."""
        arrays = {
            "names": np.array(list(self.columns)),
            "values": np.array(list(self.columns.values())),
            "patients": self.patients,
            "labels": np.array([], dtype=str) if self.labels is None else self.labels,
            "unshared": np.array(self.unshared, dtype=str),
            "dates": np.array([]) if self.dates is None else self.dates,
            "sites": np.array([], dtype=str) if self.sites is None else self.sites,
        }
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, array, allow_pickle=False)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Cohort":
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            present = {name: array for name, array in arrays.items() if array.size}
            return cls(
                columns=dict(zip(arrays["names"].tolist(), arrays["values"], strict=True)),
                patients=arrays["patients"],
                labels=present.get("labels"),
                unshared=tuple(arrays["unshared"].tolist()),
                dates=present.get("dates"),
                sites=present.get("sites"),
            )


def died_within(months: float) -> str:
    """The name of the column that says, as yes or no, who died within this many months."""
    count, unit = (months, "month") if months % 12 else (months / 12, "year")
    return f"died_within_{count:g}_{unit}{'s' * (count != 1)}"


def horizon_of(name: str) -> int | None:
    """The months of a name such as `died_within_1_year`; None for any other column."""
    found = _DIED_WITHIN.fullmatch(name)
    return int(found[1]) * (12 if found[2] == "year" else 1) if found else None


def count_patients(patients: Ints) -> int:
    return int(np.count_nonzero(np.bincount(patients)))
