"""The one interface of every optimiser."""

from collections.abc import Callable
from dataclasses import dataclass

from hemacast.models.arrays import Floats

# Takes positions of shape (candidates, dimensions) and gives each one's cost.
Objective = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Problem:
    objective: Objective
    lower: Floats
    upper: Floats


@dataclass(frozen=True)
class Solution:
    position: Floats
    cost: float
    history: list[float]  # the best cost after each iteration
    evaluations: int
