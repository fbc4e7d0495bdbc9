"""A few centres whose kernel functions stand in for those of every row (Nyström)."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from hemacast.models.arrays import Floats
from hemacast.models.predictors.kernels import Kernel

MAX_CENTRES = 400
_TOLERANCE = 1e-5  # of a row's squared length in the kernel's space, left unexplained


@dataclass(frozen=True)
class KernelBasis:
    """`features(a) @ features(b).T` is the kernel, for rows that the centres span."""

    kernel: Kernel
    centres: Floats
    whitening: Floats

    @classmethod
    def spanning(cls, kernel: Kernel, rows: Floats) -> "KernelBasis":
        """Pivoted Cholesky drops the rows that add nothing, repeated ones among them."""
        if len(rows) > MAX_CENTRES:
            rows = rows[np.random.default_rng(0).choice(len(rows), MAX_CENTRES, replace=False)]
        factor, pivots, rank, _ = lapack.dpstrf(kernel(rows, rows).T, tol=_TOLERANCE)
        whitening, _ = lapack.dtrtri(np.triu(factor[:rank, :rank]))
        return cls(kernel, rows[pivots[:rank] - 1], whitening)

    def features(self, rows: Floats) -> Floats:
        return self.kernel(rows, self.centres) @ self.whitening
