"""Ridge logistic regression: a method of every task, and the baseline on every card."""

import numpy as np

from hemacast.models.methods.base import Fit, Method, MethodOptions, TrainingSet
from hemacast.models.predictors.linear import Linear


def _fit(patients: TrainingSet, options: MethodOptions) -> Fit:
    from sklearn.linear_model import LogisticRegression

    target = patients.target
    rows, classes = np.nonzero(target.allowed)
    weights = (target.weights / target.allowed.sum(axis=1))[rows]
    fitted = LogisticRegression(max_iter=500).fit(patients.z[rows], classes, weights)
    return Fit(
        Linear(
            np.squeeze(fitted.coef_.T, 1) if len(fitted.coef_) == 1 else fitted.coef_.T,
            fitted.intercept_,
        )
    )


LOGISTIC = Method("logistic", "Ridge logistic regression", MethodOptions, _fit)
