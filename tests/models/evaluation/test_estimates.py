import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import binomtest, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from hemacast.models.evaluation import estimates
from hemacast.models.evaluation.comparisons import against_baseline
from hemacast.models.evaluation.estimates import chi_square_tail
from hemacast.models.evaluation.predictions import Predictions
from hemacast.models.learning.predictors.base import softmax
from hemacast.models.learning.targets import Target


def sample(classes=2, patients=250, repeats=3, seed=0):
    """Weighted patients, each with several rows that are much alike."""
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(patients), repeats)
    allowed = np.eye(classes, dtype=bool)[rng.integers(classes, size=patients)[who]]
    noise = rng.normal(size=(patients, classes))[who] + 0.3 * rng.normal(size=allowed.shape)
    probabilities = softmax(allowed * np.linspace(0.3, 1.5, classes) + noise)
    target = Target(allowed, rng.uniform(1, 3, patients)[who], allowed[:, -1] * 1.0)
    names = tuple("abcd"[:classes])
    return Predictions(names, target, who, who % 5, probabilities, probabilities.argmax(axis=1))


def bootstrap_error(scored, statistic):
    rng = np.random.default_rng(1)
    rows = np.arange(len(scored.patients)).reshape(scored.patients.max() + 1, -1)
    draws = (rows[rng.integers(len(rows), size=len(rows))].ravel() for _ in range(500))
    return np.std([statistic(draw) for draw in draws])


def with_probabilities(scored, probabilities):
    return Predictions(
        scored.classes, scored.target, scored.patients, scored.folds, probabilities, scored.calls
    )


def test_weighted_auc_with_ties_matches_scikit_learn():
    one = sample().one_vs_rest["b"]
    tied = one.scores.round(1)
    expected = roc_auc_score(one.event, tied, sample_weight=one.weights)
    assert estimates.auc(one.event, tied, one.weights).value == pytest.approx(expected)


def test_unweighted_auc_variance_is_delongs():
    one = sample(repeats=1).one_vs_rest["b"]
    scores = one.scores.round(1)
    wins = (np.sign(scores[one.event, None] - scores[~one.event]) + 1) / 2
    expected = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    estimate = estimates.auc(one.event, scores, np.ones(len(scores)))
    assert estimate.variance(one.patients) == pytest.approx(expected)


@pytest.mark.parametrize("classes", [2, 4])
def test_auc_error_matches_a_bootstrap_over_patients(classes):
    scored = sample(classes)
    expected = bootstrap_error(scored, lambda rows: scored.take(rows).auc().value)
    assert scored.auc().variance(scored.patients) ** 0.5 == pytest.approx(expected, rel=0.1)
    assert scored.auc().variance(np.arange(len(scored.patients))) ** 0.5 < 0.7 * expected


def test_paired_error_matches_a_bootstrap_over_patients():
    first = sample()
    noise = np.random.default_rng(2).normal(size=(250, 2))[first.patients]
    second = with_probabilities(first, softmax(np.log(first.probabilities) + noise))

    def difference(rows):
        return first.take(rows).auc().value - second.take(rows).auc().value

    interval = against_baseline(first, second)["difference"]
    error = (interval["high"] - interval["low"]) / 2 / estimates.Z_95
    assert error == pytest.approx(bootstrap_error(first, difference), rel=0.1)


def test_methods_that_rank_each_fold_alike_are_level():
    first = sample(patients=3000, repeats=1)
    rescaled = softmax(logit(first.probabilities[:, 1]) + first.folds / 3)
    second = with_probabilities(first, rescaled)
    assert second.auc().minus(first.auc()).interval(first.patients)["high"] < 0
    assert against_baseline(second, first)["standing"] == "level"


def test_auc_interval_covers_the_truth_in_small_cohorts():
    rng = np.random.default_rng(3)
    event, truth = np.arange(80) < 20, 0.80193  # normal scores 1.2 apart
    covered = 0
    for _ in range(1000):
        estimate = estimates.auc(event, rng.normal(1.2 * event), np.ones(80))
        interval = estimates.auc_interval(estimate, np.arange(80), 20)
        covered += interval["low"] <= truth <= interval["high"]
    assert 930 <= covered <= 975


def test_perfect_separation_is_not_certainty():
    event = np.arange(60) < 10
    estimate = estimates.auc(event, event * 1.0, np.ones(60))
    interval = estimates.auc_interval(estimate, np.arange(60), 10)
    assert interval == pytest.approx({"value": 1, "low": 0.7225, "high": 1}, abs=1e-4)
    assert estimates.calibration_slope(event, 0.2 + 0.6 * event, np.ones(60)) is None


@pytest.mark.parametrize("hits", [0, 7, 40])
@pytest.mark.parametrize("repeats", [1, 4])
def test_proportion_is_wilsons_however_often_a_patient_is_repeated(hits, repeats):
    who = np.repeat(np.arange(40), repeats)
    interval = estimates.proportion(who < hits, np.ones(len(who)), who)
    expected = binomtest(hits, 40).proportion_ci(method="wilson")
    assert (interval["low"], interval["high"]) == pytest.approx(tuple(expected), abs=1e-9)


def test_calibration_slope_matches_scikit_learn_and_a_bootstrap():
    scored = sample()
    one = scored.one_vs_rest["b"]
    reference = LogisticRegression(C=np.inf, tol=1e-9)
    reference.fit(logit(one.scores)[:, None], one.event, one.weights)

    def slope(rows):
        return estimates.calibration_slope(one.event[rows], one.scores[rows], one.weights[rows])

    whole = slope(slice(None))
    assert whole.value == pytest.approx(reference.coef_[0, 0], rel=1e-5)
    expected = bootstrap_error(scored, lambda rows: slope(rows).value)
    assert whole.variance(one.patients) ** 0.5 == pytest.approx(expected, rel=0.12)


def test_overconfident_probabilities_have_a_slope_below_one():
    rng = np.random.default_rng(4)
    log_odds = rng.normal(size=20_000)
    event = rng.random(20_000) < expit(log_odds)
    slope = estimates.calibration_slope(event, expit(4 * log_odds), np.ones(20_000))
    assert slope.value == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize("df", [1, 2, 3, 4, 11, 120])
def test_the_chi_square_tail_is_scipys(df):
    statistics = [-1e-12, 0, 1e-9, 0.3, 3.84, 25, 130, 900, 1e6]
    tails = [chi_square_tail(statistic, df) for statistic in statistics]
    np.testing.assert_allclose(tails, chi2.sf(statistics, df), rtol=1e-11)
