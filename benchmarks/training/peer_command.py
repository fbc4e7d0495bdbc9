"""Nested cross-validation of ridge Cox and a random survival forest, as a whole script.

Takes a cohort's file, a folder for both models fitted on every patient, and optionally leaf sizes.
Like `hemacast train` it has five outer folds, once, and uses every core. Three inner folds choose
among five penalties for Cox, and among three leaf sizes for a forest of 100 trees.
"""

import json
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, ParameterGrid, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import cumulative_dynamic_auc
from sksurv.util import Surv

HORIZON = 60


def _fit(model, grid, X, y):
    if len(ParameterGrid(grid)) > 1:
        model = GridSearchCV(model, grid, cv=3)
    else:
        model = clone(model).set_params(**ParameterGrid(grid)[0])
    return make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), model).fit(X, y)


def main(cohort, folder, leaf_sizes="5,15,30"):
    table = pd.read_csv(cohort)
    y = Surv.from_arrays(table.pop("died") == 1, table.pop("follow_up (months)"))
    X = table.apply(lambda c: c if c.dtype.kind in "fi" else pd.Categorical(c).codes).to_numpy()
    searches = {
        # low_memory keeps only the risk score in each leaf, which is quicker.
        "forest": (
            RandomSurvivalForest(100, low_memory=True, random_state=0),
            {"min_samples_leaf": [int(size) for size in leaf_sizes.split(",")]},
        ),
        "Cox": (CoxPHSurvivalAnalysis(), {"alpha": [0.1, 1, 10, 100, 1000]}),
    }
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y["event"]))
    jobs = [
        joblib.delayed(_fit)(*search, X[rows], y[rows])
        for search in searches.values()
        for rows in (np.arange(len(X)), *(seen for seen, _ in folds))
    ]
    # Forked workers need not import the libraries again.
    fitted = iter(joblib.Parallel(n_jobs=-1, backend="multiprocessing", batch_size=1)(jobs))
    areas = {}
    for name in searches:
        joblib.dump(next(fitted), Path(folder) / f"{name}.joblib")
        risks = np.empty(len(X))
        for _, unseen in folds:
            risks[unseen] = next(fitted).predict(X[unseen])
        areas[name] = cumulative_dynamic_auc(y, y, risks, [HORIZON])[1]
    print(json.dumps(areas))


if __name__ == "__main__":
    main(*sys.argv[1:])
