"""Choosing a KELM's width and C by its leave-one-out error."""

from collections.abc import Callable

import numpy as np

from hemacast.arrays import Floats
from hemacast.models.learning.estimators.kelm import KernelELM
from hemacast.models.learning.estimators.ridge_path import Examples, RidgePath, sample
from hemacast.models.learning.swarm import Problem

# A position is log10 of C, and log2 of gamma times the number of columns. The second is rounded:
# a new width costs a factorisation, and a new C almost nothing.
LOWER, UPPER = np.array([-3.0, -5.49]), np.array([2.0, 2.49])
_PENALTIES = np.linspace(LOWER[0], UPPER[0], 31)
_WIDTHS = np.arange(round(LOWER[1]), round(UPPER[1]) + 1.0)
_GRID = np.array([(c, width) for width in range(-4, 1) for c in _PENALTIES])
_BETWEEN_POINTS = 1.0  # far more than a gain rises from one of the penalties to the next and back
_MAX_ROWS = 5000  # more hardly move the choice; the chosen model is then fitted on all


def gain(examples: Examples, residuals: Floats) -> Floats:
    """The log likelihood gained over predicting 0, if the weights are precisions."""
    gained: Floats = (np.square(examples.y) - np.square(residuals)) @ examples.weights / 2
    return gained


class Tuning:
    """The leave-one-out error of `machine` as a search problem.

    `cautious` adds one to the summed error for each degree of freedom that a model uses: among many
    models of what may be pure noise, some have a low error by chance.
    `check_in` is called before each long step, and may raise.
    """

    def __init__(
        self, machine: KernelELM, examples: Examples, cautious: bool, check_in: Callable[[], None]
    ) -> None:
        self._machine = machine
        self._examples = examples
        self._cautious = cautious
        self._check_in = check_in
        self._sample = examples.take(sample(len(examples.y), _MAX_ROWS))
        self._paths: dict[float, RidgePath] = {}

    def problem(self) -> Problem:
        return Problem(self._errors, LOWER, UPPER)

    def best_on_grid(self) -> Floats:
        best: Floats = _GRID[self._errors(_GRID).argmin()]
        return best

    def could_gain(self, least: float) -> bool:
        """False if no position has a `gain` of `least`: quicker to learn than which is the best."""
        if len(self._examples.y) > _MAX_ROWS:
            return True
        for gamma in np.unique(self._gammas(_WIDTHS)).tolist():
            residuals, _ = self._path(gamma).leave_one_out(10**_PENALTIES)
            if gain(self._sample, residuals).max() > least - _BETWEEN_POINTS:
                return True
        return False

    def fit_at(self, position: Floats) -> KernelELM:
        """The machine, fitted on every row at a position that has been evaluated."""
        self._check_in()
        machine, gamma = self._machine, float(self._gammas(position[1:])[0])
        machine.C, machine.gamma = float(10 ** position[0]), gamma
        is_whole = len(self._examples.y) <= _MAX_ROWS
        return machine.fit_path(
            self._paths[gamma] if is_whole else machine.path(self._examples, gamma)
        )

    def _gammas(self, widths: Floats) -> Floats:
        if self._machine.kernel == "linear":
            return np.ones(len(widths))
        gammas: Floats = np.exp2(widths.round()) / self._sample.X.shape[1]
        return gammas

    def _path(self, gamma: float) -> RidgePath:
        self._check_in()
        if gamma not in self._paths:
            self._paths[gamma] = self._machine.path(self._sample, gamma)
        return self._paths[gamma]

    def _errors(self, positions: Floats) -> Floats:
        penalties, gammas = 10 ** positions[:, 0], self._gammas(positions[:, 1])
        rows = len(self._sample.y)
        residuals, leverages = np.empty((2, len(positions), rows))
        for gamma in set(gammas.tolist()):
            here = gammas == gamma
            residuals[here], leverages[here] = self._path(gamma).leave_one_out(penalties[here])
        errors: Floats = np.square(residuals) @ self._sample.weights / rows
        if self._cautious:
            errors += leverages.sum(axis=1) / rows
        return errors
