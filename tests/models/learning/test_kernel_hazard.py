"""The hazard model against statsmodels and lifelines, and on synthetic cohorts of known risk."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from lifelines import CoxPHFitter
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from benchmarks.interval_coverage import TRUTHS, coverage
from hemacast.models.learning.censoring import target_at
from hemacast.models.learning.estimators.cox import fit_cox
from hemacast.models.learning.estimators.gaussians import Gaussian
from hemacast.models.learning.estimators.hazard_likelihood import HazardLikelihood
from hemacast.models.learning.estimators.kernel_hazard import KernelHazard
from hemacast.models.learning.estimators.periods import Periods
from hemacast.models.learning.methods.base import TrainingSet
from hemacast.models.learning.methods.ridge_cox import RIDGE_COX
from hemacast.models.learning.priors import Prior
from tests.support.survival import HORIZON, Weibull

DIRECTION = np.array([0.5, -0.5, 0.5, -0.5, 0, 0])
PRIOR = Prior.empty(6)._replace(score=DIRECTION)
NO_PRIOR = Prior.empty(6)


def cohort(rows, effects, seed=0):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(rows, len(effects)))
    return z, Weibull().target(z @ effects, rng)


def fitted(z, target, prior=NO_PRIOR):
    return KernelHazard(prior).fit(z, Periods.of(target))


def test_without_priors_or_kernel_it_is_a_discrete_time_logistic_regression():
    z, target = cohort(400, DIRECTION)
    periods, rows = Periods.of(target), []
    ends = periods.months
    for x, months, died in zip(z, *target.follow_up[:2], strict=True):
        for period, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
            if months > start:
                dies = died and months <= end
                share = 1 if dies else min((months - start) / (end - start), 1)
                rows.append([dies, share, *np.eye(len(ends))[period], *x])
    table = np.array(rows, dtype=float)
    reference = sm.GLM(table[:, 0], table[:, 2:], sm.families.Binomial(), var_weights=table[:, 1])
    reference = reference.fit()
    flat = Gaussian(np.zeros(len(ends) + 6), 1e-10 * np.eye(len(ends) + 6))
    posterior = HazardLikelihood(periods, z).averaged([flat], np.ones(1))
    np.testing.assert_allclose(posterior.mean, reference.params, atol=1e-6)
    np.testing.assert_allclose(posterior.covariance, reference.cov_params(), atol=1e-5)


def test_priors_are_weighed_as_numerical_integration_weighs_them():
    z, target = cohort(300, np.array([0.3]))
    dead = target.labels == 1
    periods = Periods(np.ones(1), 0, np.ones((300, 1)), dead[:, None] * 1.0)
    priors = [Gaussian(np.array([0, mean]), np.diag([1, 50.0])) for mean in (0, 0.5)]
    grid = np.stack(np.meshgrid(*[np.linspace(-1.5, 1.5, 151)] * 2), axis=-1).reshape(-1, 2)
    log_odds = grid[:, :1] + grid[:, 1:] * z.T
    likelihood = np.exp(log_odds @ dead - np.logaddexp(0, log_odds).sum(axis=1))
    masses = np.array([likelihood * np.exp([p.log_kernel(at) for at in grid]) for p in priors])
    posterior = HazardLikelihood(periods, z).averaged(priors, np.ones(2))
    assert posterior.shares == pytest.approx(masses.sum(axis=1) / masses.sum(), abs=0.02)
    assert posterior.mean == pytest.approx(masses.sum(axis=0) @ grid / masses.sum(), abs=0.01)


def test_the_interval_matches_draws_from_the_posterior():
    z, target = cohort(500, DIRECTION)
    model = fitted(z, target).predictor_
    mean, count = np.append(model.intercepts, model.weights), len(model.months)
    rng, fading = np.random.default_rng(0), model.fading
    draws = rng.multivariate_normal(mean, model.covariance, 4000)
    scores = draws[:, count:] @ (model.features(z[:5]) - model.centre).T
    powers = rng.normal(fading.power, fading.variance**0.5, (4000, 1, 1))
    faded = scores[:, :, None] * np.exp(powers * fading.log_times)
    alive = np.cumprod(expit(-faded - draws[:, None, :count]), axis=2)
    curve = model.curve(z[:5])
    ends = np.quantile(1 - alive, [0.025, 0.975], axis=0)
    np.testing.assert_allclose(expit([curve.low, curve.high]), ends, atol=0.015)


@pytest.mark.parametrize("patients", [100, 340])
def test_intervals_cover_the_true_risk_over_several_kinds_of_truth(patients):
    assert 0.9 <= np.mean([coverage(truth, patients, draws=5) for truth in TRUTHS]) <= 0.98


def test_an_effect_that_fades_is_calibrated_early_and_late():
    rng = np.random.default_rng(0)
    z, months = rng.normal(size=(4000, 6)), np.arange(1, 121)
    hazards = expit(-4.5 + np.outer(z @ DIRECTION, 2 * months**-0.35))
    truth = 1 - np.cumprod(1 - hazards, axis=1)
    death = 1.0 + (rng.random((4000, 1)) > truth).sum(axis=1)
    model = fitted(z, target_at(HORIZON, np.minimum(death, 120), death <= 120)).predictor_
    curve = model.curve(z)
    for month, log_odds in zip(curve.months.astype(int), curve.risk.T, strict=True):
        slope = np.polyfit(log_odds, logit(truth[:, month - 1]), 1)[0]
        assert slope == pytest.approx(1, abs=0.15), month
    assert model.fading.power == pytest.approx(-0.35, abs=0.1)


def test_a_true_prior_helps_a_small_cohort():
    unseen = np.random.default_rng(99).normal(size=(500, 6))
    truth = Weibull().risks(0.4 * unseen @ DIRECTION, np.array([HORIZON]))[:, 0]

    def error(prior):
        models = [fitted(*cohort(80, 0.4 * DIRECTION, seed), prior) for seed in range(6)]
        return np.mean([np.abs(expit(m.predictor_.scores(unseen)) - truth) for m in models])

    assert error(PRIOR) < 0.85 * error(NO_PRIOR)


def test_340_patients_overrule_a_prior_that_runs_backwards():
    model = fitted(*cohort(340, -0.5 * DIRECTION), PRIOR)
    z, target = cohort(3000, -0.5 * DIRECTION, seed=1)
    ours, best = (
        roc_auc_score(target.labels, scores, sample_weight=target.weights)
        for scores in (model.predictor_.scores(z), -z @ DIRECTION)
    )
    assert model.trust_ < 0.05
    assert ours > best - 0.02


@pytest.mark.parametrize(
    ("horizon", "longest", "months"),
    [
        (60, 300, [6, 12, 18, 24, 36, 48, 60, 84, 120]),
        (60, 70, [6, 12, 18, 24, 36, 48, 60]),
        (10, 30, [1, 3, 6, 10, 12, 18, 24]),
    ],
)
def test_periods_end_while_ten_patients_are_still_followed(horizon, longest, months):
    follow_up = np.append(np.linspace(0, longest, 200), [999] * 9)
    periods = Periods.of(target_at(horizon, follow_up, np.arange(209) % 2 == 0))
    assert periods.months.tolist() == months
    assert periods.months[periods.horizon] == horizon
    assert periods.deaths[0, 0] == periods.exposure[0].sum() == 1


def test_an_outcome_without_times_has_one_period():
    z, target = cohort(300, DIRECTION)
    dead = target.labels == 1
    model = fitted(z, target_at(60, np.full(300, 60.0), dead)).predictor_
    assert model.curve(z).months.tolist() == [60]
    assert expit(model.scores(z)).mean() == pytest.approx(dead.mean(), abs=0.005)


def test_ridge_cox_matches_lifelines():
    z, target = cohort(200, 0.5 * DIRECTION)
    z -= z.mean(axis=0)
    z /= z.std(axis=0, ddof=1)
    months, died, _ = target.follow_up
    fit = RIDGE_COX.fit(TrainingSet(z, ("x",) * 6, target, np.arange(200), 0), RIDGE_COX.options())
    table = pd.DataFrame(z).add_prefix("x").assign(months=months, died=died)
    reference = CoxPHFitter(penalizer=fit.chosen["penalty"] / 200).fit(table, "months", "died")
    assert fit.predictor.coefficients == pytest.approx(reference.params_.to_numpy(), abs=1e-4)
    alive = reference.predict_survival_function(table, [HORIZON]).to_numpy()[0]
    assert expit(fit.predictor.scores(z)) == pytest.approx(1 - alive, abs=0.005)
    assert np.abs(fit.predictor.coefficients).sum() < np.abs(fit_cox(z, months, died)[0]).sum()
