"""The bee colony's search for C and gamma, on a synthetic cohort of the paper's size."""

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.training.synthetic_rows import synthetic_rows
from hemacast.models.learning.estimators.swarm_svm import LOWER, UPPER, SwarmSVC, label_folds

TITLE = "The ABC-SVM search"
PEER = "mealpy's ABC with SVC on a precomputed kernel"
ENVIRONMENT = "mealpy"
COHORTS = {211: 2}

_FOLDS = 10
# The paper's thirteen, with albumin for the tumour's site, which would take three columns.
_INPUTS = (
    *("wbc", "lymphocytes", "monocytes", "neutrophils", "eosinophils", "basophils", "rbc"),
    *("pt", "inr", "albumin", "tumor_length", "tumor_width", "tumor_thickness"),
)


def prepare(rows, seed):
    z, labels = synthetic_rows("escc-grade", _INPUTS, rows + 2000, seed)
    folds = label_folds(labels[:rows], np.arange(rows), _FOLDS, seed)
    search = {"lower": LOWER, "upper": UPPER, "sources": 10, "cycles": 10, "folds": folds}
    unseen = {"unseen_z": z[rows:], "unseen_labels": labels[rows:]}
    return {"z": z[:rows], "labels": labels[:rows], **search, **unseen}


def train(data, seed):
    svm = SwarmSVC("abc", int(data["sources"]), int(data["cycles"]), folds=_FOLDS)
    return svm.set_params(random_state=seed).fit(data["z"], data["labels"])


def quality(svm, data):
    return roc_auc_score(data["unseen_labels"], svm.decision_function(data["unseen_z"]))
