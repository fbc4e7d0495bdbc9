"""mealpy's bee colony around scikit-learn's SVC, with the kernel computed once for all folds."""

import numpy as np
import sklearn
from mealpy import ABC, FloatVar
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

sklearn.set_config(assume_finite=True, skip_parameter_validation=True)


def train(data, seed):
    z, labels, folds = data["z"], data["labels"], data["folds"]
    distances = cdist(z, z, "sqeuclidean") / z.shape[1]

    def cost(position):
        C, gamma = 10**position
        gram, areas = np.exp(-gamma * distances), []
        for seen in (folds != fold for fold in np.unique(folds)):
            # C grows as the rows shrink, as it does in Hemacast.
            sizes = np.bincount(labels[seen])
            weights = dict(enumerate(len(z) / (2 * sizes)))
            svc = SVC(C=C, kernel="precomputed", class_weight=weights)
            scores = svc.fit(gram[seen][:, seen], labels[seen]).decision_function(
                gram[~seen][:, seen]
            )
            is_event = labels[~seen] == 1
            areas.append(np.mean(scores[is_event, None] > scores[~is_event]))
        return 1 - np.mean(areas)

    bounds = FloatVar(lb=data["lower"], ub=data["upper"])
    colony = ABC.OriginalABC(epoch=int(data["cycles"]), pop_size=int(data["sources"]))
    problem = {"obj_func": cost, "bounds": bounds, "minmax": "min", "log_to": None}
    C, gamma = 10 ** colony.solve(problem, seed=seed).solution
    return SVC(C=C, gamma=gamma / z.shape[1], class_weight="balanced").fit(z, labels)


def quality(svc, data):
    return roc_auc_score(data["unseen_labels"], svc.decision_function(data["unseen_z"]))
