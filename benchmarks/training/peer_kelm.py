"""MiniSom, then in each cluster mealpy's sparrow search around scikit-learn's KernelRidge."""

import numpy as np
import sklearn
from mealpy import SSA, FloatVar
from minisom import MiniSom
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold

sklearn.set_config(assume_finite=True, skip_parameter_validation=True)


def _tuned_machine(z, y, data, seed):
    distances = cdist(z, z, "sqeuclidean")
    folds = list(KFold(min(10, len(z)), shuffle=True, random_state=seed).split(z))

    def settings(position):
        return 10 ** -position[0], 2 ** position[1] / z.shape[1]

    def cost(position):
        alpha, gamma = settings(position)
        gram, error = np.exp(-gamma * distances), 0.0
        for seen, unseen in folds:
            ridge = KernelRidge(alpha, kernel="precomputed").fit(gram[seen][:, seen], y[seen])
            error += np.square(ridge.predict(gram[unseen][:, seen]) - y[unseen]).sum()
        return error

    # An epoch evaluates every sparrow and then nine tenths of them again. Rounding down leaves
    # this side no more evaluations than Hemacast's.
    particles = int(data["particles"])
    epochs = int((data["evaluations"] - particles) / (1.9 * particles))
    bounds = FloatVar(lb=data["lower"], ub=data["upper"])
    problem = {"obj_func": cost, "bounds": bounds, "minmax": "min", "log_to": None}
    best = SSA.OriginalSSA(epoch=epochs, pop_size=particles).solve(problem, seed=seed)
    alpha, gamma = settings(best.solution)
    return KernelRidge(alpha, kernel="rbf", gamma=gamma).fit(z, y)


def train(data, seed):
    z, y = data["z"], 2.0 * data["labels"] - 1
    som = MiniSom(1, 5, z.shape[1], sigma=1.5, learning_rate=0.2, random_seed=seed)
    som.random_weights_init(z)
    som.train(z, 10_000, random_order=True)
    nodes = som.get_weights()[0]
    clusters = cdist(z, nodes).argmin(axis=1)
    used = np.flatnonzero(np.bincount(clusters) > 1)
    machines = [_tuned_machine(z[clusters == k], y[clusters == k], data, seed) for k in used]
    return nodes[used], machines


def quality(fitted, data):
    nodes, machines = fitted
    z = data["unseen_z"]
    scores = cdist(z, nodes).argmin(axis=1).choose([machine.predict(z) for machine in machines])
    return roc_auc_score(data["unseen_labels"], scores)
