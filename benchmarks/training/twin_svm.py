"""Ten folds of an RBF twin SVM on synthetic cohorts, of which the paper's had 203 rows."""

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.training.synthetic_rows import synthetic_rows
from hemacast.models.learning.estimators.twin_svm import TwinSVC
from hemacast.models.learning.folds import splits

TITLE = "Ten folds of the twin SVM"
PEER = "the same duals in cvxopt"
ENVIRONMENT = "classic"
COHORTS = {100: 2, 203: 5, 1000: 1}


def prepare(rows, seed):
    inputs = ("ca19_9", "hemoglobin", "wbc", "hematocrit", "platelets")
    z, labels = synthetic_rows("pancreatic-cancer", inputs, rows, seed)
    settings = {"gamma": 0.05, "C": 1.0, "ridge": 0.01}
    return {"z": z, "labels": labels, "folds": np.arange(len(z)) % 10, **settings}


def train(data, seed):
    z, labels = data["z"], data["labels"]
    svm = TwinSVC("rbf", **{name: float(data[name]) for name in ("gamma", "C", "ridge")})
    held_out = np.empty(len(z))
    for seen, unseen in splits(data["folds"]):
        held_out[unseen] = svm.learn(z[seen], labels[seen]).scores(z[unseen])
    return held_out


def quality(held_out, data):
    return roc_auc_score(data["labels"], held_out)
