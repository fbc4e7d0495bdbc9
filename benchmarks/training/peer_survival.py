"""The default survival method from MiniSom and scikit-learn, with every shortcut that they allow.

The hazard model is a logistic regression on patient-periods. It is fitted once for each round, the
second from the first's solution, and the 24 priors are weighed in closed form about that fit. Each
cluster tries the same eight widths on precomputed distances, with RidgeCV's closed-form
leave-one-out in place of a swarm. It does less than Hemacast: it tries 11 penalties, keeps no
covariance for intervals, and does not fit again around a correction.
"""

from itertools import product

import numpy as np
import sklearn
from minisom import MiniSom
from scipy.linalg import block_diag, cho_factor, cho_solve, cholesky, solve_triangular
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import roc_auc_score

sklearn.set_config(assume_finite=True, skip_parameter_validation=True)

WAVES, CENTRES = 48, 100
COLUMN_SDS = {0.03: 1, 0.08: 1, 0.2: 0.25, 0.6: 0.02}
KERNEL_SDS = {0.1: 1, 0.35: 1, 1.0: 0.05}
TRUSTED = {True: 0.9, False: 0.1}
ALPHAS, WIDTHS = np.logspace(-2, 3, 11), 2.0 ** np.arange(-5, 3)


def _features(z, frequencies):
    return np.hstack([z, np.sqrt(1 + z * z), np.cos(z @ frequencies), np.sin(z @ frequencies)])


def _priors(data):
    """Each candidate's mean, precision and constant in the log evidence."""
    z, blood, widths = data["z"], 1.0 * data["prior_two_sided"], np.diff(data["months"], prepend=0)
    level = np.log(data["deaths"].sum() / (data["exposure"] @ widths).sum() * widths)
    steps = np.diff(np.eye(len(widths)), axis=0) / 0.5
    baseline = np.linalg.inv(steps.T @ steps + (5.0 * len(widths)) ** -2)
    score = data["prior_score"] / max((z @ data["prior_score"]).std(), 0.8)
    widening = np.where((blood != 0) | (score != 0), 1, 1.5)
    priors = []
    for column_sd, kernel_sd, trusted in product(COLUMN_SDS, KERNEL_SDS, TRUSTED):
        own = np.hypot(data["prior_sd"], (not trusted) * data["prior_mean"])
        linear = np.diag(np.maximum(column_sd * widening, own) ** 2)
        linear += (0.15 if trusted else 0.25) ** 2 * np.outer(score, score)
        bends = (0.4 * kernel_sd) ** 2 * np.eye(len(blood))
        bends += (0.075 if trusted else 0.0375) ** 2 * np.outer(blood, blood)
        effects = trusted * np.append(data["prior_mean"] + 0.35 * score, 0.075 * blood)
        mean = np.concatenate([level, effects, np.zeros(2 * WAVES)])
        leading, ridge = np.linalg.inv(block_diag(baseline, linear, bends)), WAVES / kernel_sd**2
        precision = np.diag(np.full(len(mean), ridge))
        precision[: len(leading), : len(leading)] = leading
        odds = COLUMN_SDS[column_sd] * KERNEL_SDS[kernel_sd] * TRUSTED[trusted]
        constant = np.log(odds) + WAVES * np.log(ridge) + np.linalg.slogdet(leading)[1] / 2
        priors.append((mean, precision, constant - mean @ precision @ mean / 2))
    return priors


def _residuals(data, log_odds):
    hazards = expit(log_odds)
    expected = data["exposure"] * hazards
    return data["deaths"] - expected, expected * (1 - hazards)


def _averaged(data, design, loadings, priors, regression, root):
    """The intercepts and weights averaged over the priors, and the likeliest one's factor."""
    count = len(loadings)
    patient, period = np.nonzero(data["exposure"])
    rows = root[period] + loadings[period, None] * (design @ root[count:])[patient]
    regression.fit(rows, data["deaths"][patient, period], data["exposure"][patient, period])
    at = root @ regression.coef_[0]
    residuals, variances = _residuals(data, at[:count] + np.outer(design @ at[count:], loadings))
    weighted = design * np.sqrt(variances @ loadings**2)[:, None]
    across = (variances * loadings).T @ design
    information = np.block([[np.diag(variances.sum(0)), across], [across.T, weighted.T @ weighted]])
    pull = np.append(residuals.sum(0), residuals @ loadings @ design) + information @ at
    means, factors, evidence = [], [], []
    for mean, precision, constant in priors:
        factors.append(cho_factor(information + precision, overwrite_a=True, check_finite=False))
        total = pull + precision @ mean
        means.append(cho_solve(factors[-1], total, check_finite=False))
        evidence.append(constant + means[-1] @ total / 2 - np.log(np.diag(factors[-1][0])).sum())
    return *np.split(softmax(evidence) @ means, [count]), factors[np.argmax(evidence)][0]


def _hazard(data, design):
    """The weights, and each patient's leave-one-out residual with its weight."""
    priors, months = _priors(data), data["months"]
    # LogisticRegression's penalty is a standard normal, so it is given whitened columns.
    mean, precision, _ = priors[8]
    root = np.linalg.cholesky(np.linalg.inv(precision) + np.outer(mean, mean))
    regression = LogisticRegression(
        solver="newton-cholesky", fit_intercept=False, warm_start=True, tol=1e-3
    )
    intercepts, weights, _ = _averaged(data, design, np.ones(len(months)), priors, regression, root)
    scores = design @ weights
    residuals, variances = _residuals(data, intercepts + scores[:, None])
    times = np.log(months - np.diff(months, prepend=0) / 2)
    times -= np.average(times, weights=data["deaths"].sum(0) + 0.5)
    slopes = (scores[:, None] - scores @ variances / variances.sum(0)) * times
    power = (residuals * slopes).sum() / ((variances * slopes**2).sum() + 0.15**-2)
    loadings = np.exp(np.clip(power, -0.6, 0.6) * times)
    intercepts, weights, factor = _averaged(data, design, loadings, priors, regression, root)
    residuals, variances = _residuals(data, intercepts + np.outer(design @ weights, loadings))
    precisions = np.maximum(variances @ loadings**2, 1e-9)
    rows = np.hstack([variances * loadings / precisions[:, None], design])
    whitened = solve_triangular(factor, rows.T, trans="T", check_finite=False)
    unexplained = np.maximum(1 - precisions * np.square(whitened).sum(0), 0.05)
    return weights, residuals @ loadings / precisions / unexplained, precisions


def _correction(z, y, weights):
    """Centres, gamma and their weights; None unless it gains 3 in leave-one-out log likelihood."""
    distances, best, kept = cdist(z, z[:CENTRES], "sqeuclidean"), 3, None
    scale = np.sqrt(weights)
    for gamma in WIDTHS / z.shape[1]:
        kernel = np.exp(-gamma * distances)
        root = cholesky(kernel[:CENTRES] + 1e-9 * np.eye(kernel.shape[1]), check_finite=False)
        features = solve_triangular(root, kernel.T, trans="T", check_finite=False).T
        ridge = RidgeCV(ALPHAS, fit_intercept=False, gcv_mode="eigen")
        ridge.fit(features * scale[:, None], y * scale)
        gain = (weights @ y**2 + len(y) * ridge.best_score_) / 2
        if gain > best:
            best, kept = gain, (z[:CENTRES], gamma, solve_triangular(root, ridge.coef_))
    return kept


def train(data, seed):
    z, columns = data["z"], data["z"].shape[1]
    frequencies = np.random.default_rng(seed).normal(size=(columns, WAVES)) / columns**0.5
    design = _features(z, frequencies)
    weights, residuals, precisions = _hazard(data, design - design.mean(0))
    som = MiniSom(1, 5, columns, sigma=1.5, learning_rate=0.2, random_seed=seed)
    som.random_weights_init(z)
    som.train(z, 10_000, random_order=True)
    nodes = som.get_weights()[0]
    members = cdist(z, nodes).argmin(axis=1) == np.arange(5)[:, None]
    corrections = [
        _correction(z[rows], residuals[rows], precisions[rows]) if rows.sum() >= 20 else None
        for rows in members
    ]
    return frequencies, weights, nodes, corrections


def quality(fitted, data):
    frequencies, weights, nodes, corrections = fitted
    z = data["unseen_z"]
    scores, clusters = _features(z, frequencies) @ weights, cdist(z, nodes).argmin(axis=1)
    for cluster, correction in enumerate(corrections):
        if correction:
            (centres, gamma, on_centres), rows = correction, clusters == cluster
            scores[rows] += np.exp(-gamma * cdist(z[rows], centres, "sqeuclidean")) @ on_centres
    return roc_auc_score(data["unseen_labels"], scores, sample_weight=data["unseen_weights"])
