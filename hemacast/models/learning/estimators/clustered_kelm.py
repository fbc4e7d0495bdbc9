"""The paper's own form: Kohonen clusters, each with a KELM that learns the outcome alone."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from hemacast.arrays import Floats
from hemacast.models.learning.estimators.cluster_search import ClusterSearch
from hemacast.models.learning.estimators.kelm import KernelELM
from hemacast.models.learning.estimators.kelm_tuning import Tuning
from hemacast.models.learning.estimators.log_odds_classifier import LogOddsClassifier
from hemacast.models.learning.estimators.ridge_path import Examples
from hemacast.models.learning.estimators.som import SelfOrganizingMap
from hemacast.models.learning.predictors.clustered import Clustered, Routing
from hemacast.models.learning.predictors.kernels import KernelName


class ClusteredKELM(LogOddsClassifier):
    """Give it standardised columns and two classes.

    Each cluster's KELM learns labels of -1 and 1, only the nearest answers, and the scores are not
    log-odds. A cluster that is too small, or has one class, falls back on a KELM of every row.

    After `fit`, `held_out_` has each row's leave-one-out score and `labels_` its cluster.
    `fallback_` is the KELM of every row, if one was needed, and `local_` has the clusters' own.
    """

    def __init__(self, search: ClusterSearch | None = None) -> None:
        self.search = search

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        pseudo_values: Floats | None = None,
        report: Callable[[float], None] = lambda share: None,
    ) -> Self:
        """Where `y` allows a censored row both classes, give `pseudo_values` of the second."""
        rows, allowed, weights = self._read(X, y, None)
        if len(self.classes_) > 2:
            raise ValueError("Only binary classification is supported.")
        event = allowed[:, 1] / allowed.sum(axis=1) if pseudo_values is None else pseudo_values
        examples, search = Examples(rows, 2 * event - 1, weights), self.search or ClusterSearch()
        som = SelfOrganizingMap(search.clusters, random_state=search.seed).fit(rows)
        self.labels_ = som.labels_
        self.local_ = search.run(examples, self.labels_, allowed, None, report)

        self.fallback_: KernelELM | None = None
        self.held_out_ = np.zeros(len(rows))
        if len(self.local_) < search.clusters:
            self.fallback_ = self._fit_everyone(examples, search.kernel, lambda: report(1))
            self.held_out_ += self.fallback_.held_out_
        local = [None if self.fallback_ is None else self.fallback_.predictor_] * search.clusters
        for cluster, (machine, _) in self.local_.items():
            self.held_out_[self.labels_ == cluster] = machine.held_out_
            local[cluster] = machine.predictor_
        self.predictor_ = Clustered(Routing(som.cluster_centers_, 0.0), None, tuple(local))
        return self

    def _fit_everyone(
        self, examples: Examples, kernel: KernelName, check_in: Callable[[], None]
    ) -> KernelELM:
        trend, mean = 1 / self.n_features_in_, float(examples.y.mean())
        machine = KernelELM(kernel, trend=trend, intercept=mean)
        tuning = Tuning(machine, examples, cautious=False, check_in=check_in)
        return tuning.fit_at(tuning.best_on_grid())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
