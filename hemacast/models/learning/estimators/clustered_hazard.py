"""The kernel hazard model, corrected by a swarm-tuned KELM in each Kohonen cluster."""

from collections.abc import Callable
from dataclasses import replace
from typing import Self

import numpy as np

from hemacast.arrays import Floats
from hemacast.models.learning.estimators.cluster_search import ClusterSearch, TunedKelm
from hemacast.models.learning.estimators.kernel_hazard import KernelHazard
from hemacast.models.learning.estimators.periods import Periods
from hemacast.models.learning.estimators.ridge_path import Examples
from hemacast.models.learning.estimators.som import SelfOrganizingMap
from hemacast.models.learning.predictors.clustered import Routing
from hemacast.models.learning.predictors.hazard import Corrections
from hemacast.models.learning.predictors.kernels import squared_distances
from hemacast.models.learning.priors import Prior
from hemacast.models.learning.targets import Target

_BLENDED_SHARE = 1 / 3  # of the training rows: those nearest to a boundary
_MIN_GAIN = 3.0  # in leave-one-out log likelihood; the best of a search on noise seldom has it


class ClusteredHazard:
    """Give it standardised columns, and one row for each patient.

    Each cluster's KELM learns the hazard model's leave-one-out residuals, and is kept only if it
    predicts them clearly better than nothing does. Near a boundary the clusters are blended.

    After `fit`, `predictor_` is the model, `shared_` the hazard model with no corrections, and
    `labels_` each row's cluster. `local_` has the KELMs that were kept, by cluster.
    """

    def __init__(self, prior: Prior, search: ClusterSearch) -> None:
        self.prior = prior
        self.search = search

    def fit(
        self, z: Floats, target: Target, report: Callable[[float], None] = lambda share: None
    ) -> Self:
        periods, search = Periods.of(target), self.search
        self.shared_ = self._hazard_model().fit(z, periods)
        report(0.2)
        som = SelfOrganizingMap(search.clusters, random_state=search.seed).fit(z)
        self.labels_ = som.labels_
        routing = Routing(som.cluster_centers_, _margin(z, som.cluster_centers_))
        self.local_ = self._useful_kelms(z, target, lambda share: report(0.2 + 0.8 * share))
        self.predictor_ = replace(self.shared_.predictor_, routing=routing)
        if self.local_:
            machines = [tuned.machine for tuned in self.local_.values()]
            corrections = Corrections(
                tuple(machine.predictor_ for machine in machines),
                np.array(list(self.local_)),
                np.array([machine.variance_ for machine in machines]),
            )
            # Fitted again around the corrections, so that the risks stay calibrated.
            around = self._hazard_model().fit(z, periods, self._held_out(z, routing))
            self.predictor_ = replace(around.predictor_, routing=routing, corrections=corrections)
        return self

    def _hazard_model(self) -> KernelHazard:
        return KernelHazard(self.prior, self.search.kernel != "linear", self.search.seed)

    def _useful_kelms(
        self, z: Floats, target: Target, report: Callable[[float], None]
    ) -> dict[int, TunedKelm]:
        if self.search.clusters == 1:
            return {}
        examples = Examples(z, *self.shared_.leave_one_out())
        return self.search.run(examples, self.labels_, target.allowed, _MIN_GAIN, report)

    def _held_out(self, z: Floats, routing: Routing) -> Floats:
        """Each row's correction. Its own cluster leaves it out, and the others never saw it."""
        shares = routing.shares(z)
        scores = np.zeros_like(shares)
        for cluster, (machine, _) in self.local_.items():
            members = self.labels_ == cluster
            neighbours = ~members & (shares[:, cluster] > 0)
            scores[members, cluster] = machine.held_out_
            scores[neighbours, cluster] = machine.predictor_.scores(z[neighbours])
        blended: Floats = np.vecdot(shares, scores)
        return blended


def _margin(rows: Floats, nodes: Floats) -> float:
    if len(nodes) == 1:
        return 0.0
    ranked = np.sort(squared_distances(rows, nodes), axis=1)
    return max(float(np.quantile(ranked[:, 1] - ranked[:, 0], _BLENDED_SHARE)), 1e-6)
