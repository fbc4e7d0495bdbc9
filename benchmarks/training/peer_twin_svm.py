"""The twin SVM's two duals, solved by cvxopt."""

import numpy as np
from cvxopt import matrix, solvers, spmatrix
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score


def _plane(gram, own, C, ridge):
    """Weights on the training rows, of the plane that is near `own` and 1 below the rest."""
    count = int((~own).sum())
    cross = gram[own][:, ~own]
    pulled = cho_solve(cho_factor(gram[own][:, own] + own.sum() * ridge * np.eye(own.sum())), cross)
    quadratic = (gram[~own][:, ~own] - cross.T @ pulled) / ridge
    box = spmatrix([-1.0] * count + [1.0] * count, range(2 * count), [*range(count)] * 2)
    limits = matrix(np.repeat([0, C / count], count))
    quiet = {"show_progress": False}
    solution = solvers.qp(matrix(quadratic), matrix(-np.ones(count)), box, limits, options=quiet)
    weights = np.empty(len(gram))
    weights[~own] = np.ravel(solution["x"])
    weights[own] = -pulled @ weights[~own]
    return weights / ridge


def train(data, seed):
    gamma, C, ridge = (float(data[name]) for name in ("gamma", "C", "ridge"))
    held_out = np.empty(len(data["z"]))
    for fold in range(10):
        seen = data["folds"] != fold
        z, is_event = data["z"][seen], data["labels"][seen] == 1
        # Hemacast's bounds on each column, so that the duals are the same.
        by_class = [np.sort(z[side], axis=0) for side in (is_event, ~is_event)]
        ends = np.vstack([rows[[len(rows) // 20, -1 - len(rows) // 20]] for rows in by_class])
        bounded = np.clip(data["z"], ends.min(axis=0), ends.max(axis=0))
        kernel = np.exp(-gamma * cdist(bounded, bounded[seen], "sqeuclidean"))
        gram = kernel[seen]
        planes = _plane(gram + 1, ~is_event, C, ridge), -_plane(gram + 1, is_event, C, ridge)
        norms = np.sqrt([plane @ gram @ plane for plane in planes])
        held_out[~seen] = (kernel[~seen] + 1) @ (norms[::-1] @ planes) / norms.sum()
    return held_out


def quality(held_out, data):
    return roc_auc_score(data["labels"], held_out)
