"""Kohonen clusters, and a swarm's search for the KELM of each."""

from collections.abc import Callable
from typing import NamedTuple

from hemacast.arrays import Bools, Ints
from hemacast.models.learning.estimators.kelm import KernelELM
from hemacast.models.learning.estimators.kelm_tuning import Tuning, gain
from hemacast.models.learning.estimators.ridge_path import Examples
from hemacast.models.learning.predictors.kernels import KernelName
from hemacast.models.learning.swarm import OptimizerName, Solution, minimize

MIN_CLUSTER = 20
_LOCAL_CENTRES = 500  # for all clusters together


class TunedKelm(NamedTuple):
    machine: KernelELM
    search: Solution


class ClusterSearch(NamedTuple):
    """How many clusters there are, and how each one's width and C are searched for."""

    clusters: int = 5
    kernel: KernelName = "rbf"
    optimizer: OptimizerName = "amssa"
    particles: int = 10
    iterations: int = 10
    seed: int = 0

    def run(
        self,
        examples: Examples,
        labels: Ints,
        allowed: Bools,
        min_gain: float | None,
        report: Callable[[float], None],
    ) -> dict[int, TunedKelm]:
        """Tune a KELM in each cluster that has `MIN_CLUSTER` rows and both classes.

        With `min_gain` the search is cautious, and a KELM must gain that much on unseen rows.
        """
        certain = allowed & ~allowed[:, ::-1]
        tuned = {}
        for cluster in range(self.clusters):
            members = labels == cluster
            is_fit = members.sum() >= MIN_CLUSTER and certain[members].any(axis=0).all()
            if is_fit and (kelm := self._tune(cluster, examples.take(members), min_gain, report)):
                tuned[cluster] = kelm
        report(1)
        return tuned

    def _tune(
        self,
        cluster: int,
        examples: Examples,
        min_gain: float | None,
        report: Callable[[float], None],
    ) -> TunedKelm | None:
        cautious = min_gain is not None
        done = [0.0]
        machine = KernelELM(self.kernel, max_centres=_LOCAL_CENTRES // max(self.clusters, 2))
        tuning = Tuning(
            machine, examples, cautious, lambda: report((cluster + done[-1]) / self.clusters)
        )
        if min_gain is not None and not tuning.could_gain(min_gain):
            return None
        found = minimize(
            self.optimizer,
            tuning.problem(),
            population=self.particles,
            iterations=self.iterations,
            seed=self.seed + cluster,
            report=done.append,
        )
        machine = tuning.fit_at(found.position)
        if min_gain is not None and gain(examples, examples.y - machine.held_out_) <= min_gain:
            return None
        return TunedKelm(machine, found)
