"""Standardised synthetic rows, for comparisons whose papers used private cohorts."""

import numpy as np

from hemacast.arrays import Floats, Ints
from hemacast.models.tasks import task_named
from hemacast.models.tasks.synthetic import synthetic_cohort
from hemacast.models.training.preprocessing import fit_scaling


def synthetic_rows(
    task_name: str, inputs: tuple[str, ...], rows: int, seed: int
) -> tuple[Floats, Ints]:
    cohort = synthetic_cohort(task_named(task_name), rows, seed)
    values = cohort.matrix(inputs)
    return fit_scaling(values, inputs, ())(values), np.unique(cohort.labels, return_inverse=True)[1]
