"""A trained model: everything that is needed to answer."""

import math
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from hemacast.arrays import Bools, Floats, Ints
from hemacast.labs.panel import describe
from hemacast.models.learning.predictors.base import Curve, Predictor
from hemacast.models.learning.predictors.calibration import Calibration
from hemacast.models.learning.predictors.clustered import Routing
from hemacast.models.learning.predictors.familiarity import Familiarity
from hemacast.models.learning.predictors.kernels import KernelExpansion
from hemacast.models.learning.predictors.scaling import Scaling
from hemacast.models.tasks import task_named
from hemacast.models.tasks.declaration import Task
from hemacast.models.tasks.site.declare import declared_by

Evidence = Literal["site-cohort", "public-cohort", "synthetic"]


class AgeLimits(NamedTuple):
    """Who a model may assess. Each test takes one age or an array, and passes an unknown age."""

    youngest: float
    oldest: float  # infinite unless the model learned from children alone

    def too_young(self, age: Floats | float) -> Any:
        return age < self.youngest

    def too_old(self, age: Floats | float) -> Any:
        return age > self.oldest


@dataclass(frozen=True)
class Model:
    """The fitted steps from a patient's values to probabilities, and what they learned from."""

    task: str
    method: str
    inputs: tuple[str, ...]
    classes: tuple[str, ...]
    scaling: Scaling
    predictor: Predictor
    calibration: Calibration
    familiarity: Familiarity
    class_shares: Floats  # in the training cohort; by Kaplan-Meier for survival
    threshold: float | None  # on the last class's probability; None calls the likeliest class
    youngest_age: float
    oldest_age: float | None  # set only for a model of children
    levels_seen: dict[str, list[float]]  # of each choice that the cohort had
    options: dict[str, Any]  # the task's and the method's, the seed among them
    evidence: Evidence
    cohort_hash: str
    # A simpler form, which answers for a patient who lacks one of the inputs that it does without.
    fallback: "Model | None" = None
    definition: dict[str, Any] | None = None  # of a site's task, as it was at training

    @cached_property
    def declared(self) -> Task:
        """The task that it was trained for, whatever that has become since."""
        return declared_by(self.definition) if self.definition else task_named(self.task)

    def probabilities(self, values: Floats) -> Floats:
        """Calibrated, shape (rows, classes), from values in the order of `inputs`."""
        probabilities = self.calibration(self.predictor.scores(self.scaling(values)))
        if self.fallback:
            rows = np.isnan(values[:, np.isin(self.inputs, self.further_inputs)]).any(axis=1)
            kept = [self.inputs.index(name) for name in self.fallback.inputs]
            probabilities[rows] = self.fallback.probabilities(values[rows][:, kept])
        return probabilities

    @cached_property
    def further_inputs(self) -> tuple[str, ...]:
        """Those that its fallback does without."""
        simpler = self.fallback or self
        return tuple(name for name in self.inputs if name not in simpler.inputs)

    @property
    def simplest(self) -> "Model":
        return self.fallback.simplest if self.fallback else self

    def curve(self, z: Floats) -> Curve | None:
        """The risk of death over time, for rows from `scaling`; None if the method gives none.

        At the horizon it equals `probabilities`. It ends while the cohort was still followed.
        """
        scores = self.predictor.curve(z)
        if scores is None:
            return None
        log_odds = np.array(scores[1:])
        return Curve(
            scores.months, *self.calibration(log_odds.ravel())[:, 1].reshape(log_odds.shape)
        )

    def calls(self, probabilities: Floats) -> Ints:
        """The class that each row of probabilities is called."""
        if self.threshold is None:
            likeliest: Ints = probabilities.argmax(axis=1)
            return likeliest
        return (probabilities[:, -1] > self.threshold).astype(np.int64)

    def age_limits(self, task: Task) -> AgeLimits:
        """The ages that both this model and its task's rules can assess."""
        oldest = math.inf if self.oldest_age is None else self.oldest_age
        return AgeLimits(max(self.youngest_age, task.youngest_age), oldest)

    @property
    def holds_rows(self) -> bool:
        """Whether training rows are among its arrays, which makes its artifact patient data."""
        return _has_centres(self.predictor)

    @cached_property
    def typical_inputs(self) -> list[dict[str, Any]]:
        """What is filled in for each missing input, as an answer shows it."""
        typical = zip(self.inputs, self.scaling.typical.tolist(), strict=True)
        return list(describe(dict(typical), "imputed", self.declared.own).values())

    @cached_property
    def occlusion(self) -> tuple[Bools, Floats]:
        """A mask of no column and then of each input's columns, and the typical patient's z."""
        replaced = self.scaling.source == np.arange(-1, len(self.inputs))[:, None]
        return replaced, self.scaling(self.scaling.typical[None])


def _has_centres(part: object) -> bool:
    if isinstance(part, KernelExpansion):
        return True
    if isinstance(part, Routing) and len(part.nodes) > 1:
        return True  # A node that is nearest to one patient alone settles on their values.
    if is_dataclass(part):
        part = tuple(getattr(part, field.name) for field in fields(part))
    return isinstance(part, tuple) and any(map(_has_centres, part))
