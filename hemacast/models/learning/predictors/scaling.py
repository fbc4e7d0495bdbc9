"""From values in standard units to the columns that a predictor reads."""

from dataclasses import dataclass

import numpy as np

from hemacast.arrays import Bools, Floats, Ints

CLIP = 4.0  # standard deviations


@dataclass(frozen=True)
class Scaling:
    """Fills gaps, takes logs, spreads an unordered choice over columns, standardises and clips."""

    typical: Floats  # for each input: the training median, or the commonest level
    source: Ints  # for each column: the input that it comes from
    logged: Bools
    log_offset: Floats
    level: Floats  # the level that a column indicates, or -1
    centre: Floats
    spread: Floats

    def unscaled(self, values: Floats) -> Floats:
        columns = np.where(np.isnan(values), self.typical, values)[:, self.source]
        np.log(columns + self.log_offset, out=columns, where=self.logged)
        return np.where(self.level < 0, columns, columns == self.level)

    def __call__(self, values: Floats) -> Floats:
        return ((self.unscaled(values) - self.centre) / self.spread).clip(-CLIP, CLIP)
