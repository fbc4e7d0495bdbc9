from typing import get_args

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import r2_score
from sklearn.metrics.pairwise import pairwise_kernels

from hemacast.models.learning.estimators.kelm import KernelELM
from hemacast.models.learning.estimators.kelm_tuning import Tuning, gain
from hemacast.models.learning.estimators.ridge_path import Examples
from hemacast.models.learning.predictors.kernels import KernelName
from hemacast.models.learning.swarm import minimize

every_kernel = pytest.mark.parametrize("kernel", get_args(KernelName))
GAMMA = 0.3


def wavy(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 4))
    y = np.sin(2 * X[:, 0]) + X[:, 1] + 0.3 * rng.normal(size=rows)
    return Examples(X, y, rng.uniform(0.2, 2, rows))


def reference_gram(kernel, rows, centres):
    if kernel != "wavelet":
        return pairwise_kernels(rows, centres, kernel, filter_params=True, gamma=GAMMA)
    u = (rows[:, None] - centres) * np.sqrt(2 * GAMMA)
    return (np.cos(1.75 * u) * np.exp(-(u**2) / 2)).prod(axis=2)


@every_kernel
@pytest.mark.parametrize("C", [0.1, 50])
def test_equals_kernel_ridge(kernel, C):
    (X, y, weights), unseen = wavy(60), wavy(30, seed=1).X
    ours = KernelELM(kernel, C, GAMMA).fit(X, y, weights)
    ridge = KernelRidge(1 / C, kernel="precomputed").fit(reference_gram(kernel, X, X), y, weights)
    expected = ridge.predict(reference_gram(kernel, unseen, X))
    np.testing.assert_allclose(ours.predict(unseen), expected, atol=1e-7)


@every_kernel
def test_leave_one_out_shortcut_equals_refitting(kernel):
    examples = wavy(30)
    machine = KernelELM(kernel, C=5, gamma=GAMMA, trend=0.2, intercept=0.4)
    refitted = [
        machine.fit(*examples.take(np.arange(30) != row)).predict(examples.X[[row]])[0]
        for row in range(30)
    ]
    np.testing.assert_allclose(machine.fit(*examples).held_out_, refitted, atol=1e-7)


def test_low_rank_form_is_close_to_the_exact_one():
    (X, y, _), unseen = wavy(600), wavy(300, seed=1).X
    ours = KernelELM(gamma=0.1, max_centres=150).fit(X, y)
    exact = KernelRidge(kernel="rbf", gamma=0.1).fit(X, y)
    assert len(ours.predictor_.centres) <= 150
    assert np.abs(ours.predict(unseen) - exact.predict(unseen)).mean() < 0.01


def test_rows_in_several_blocks_give_ridge_regression():
    X, y, weights = wavy(5000)
    inverse = np.linalg.inv(X.T * weights @ X + np.eye(4))
    fitted, leverages = X @ inverse @ (weights * y @ X), weights * np.vecdot(X @ inverse, X)
    machine = KernelELM("linear").fit(X, y, weights)
    np.testing.assert_allclose(machine.held_out_, y - (y - fitted) / (1 - leverages), atol=1e-8)


def test_the_trend_carries_on_where_the_kernel_fades():
    X, y, _ = wavy(100)
    far = np.array([[0, 9.0, 0, 0]])
    assert KernelELM().fit(X, y).predict(far) < 0.1
    assert KernelELM(trend=0.25).fit(X, y).predict(far) > 6


@pytest.mark.parametrize("rows", [150, 5200])
def test_tuning_beats_a_poor_width_on_unseen_rows(rows):
    examples, unseen = wavy(rows), wavy(1000, seed=1)
    tuning = Tuning(KernelELM(max_centres=60), examples, cautious=False, check_in=lambda: None)
    found = minimize("amssa", tuning.problem(), population=10, iterations=10, seed=0)
    tuned = tuning.fit_at(found.position)
    untuned = KernelELM(gamma=0.03, max_centres=60).fit(*examples)
    assert len(tuned.held_out_) == rows
    better, worse = (r2_score(unseen.y, one.predict(unseen.X)) for one in (tuned, untuned))
    assert better > worse + 0.05


@every_kernel
def test_a_search_is_spared_only_where_it_would_gain_too_little(kernel):
    rng, spared = np.random.default_rng(0), 0
    for seed, signal in enumerate([0, 0, 0.5, 1, 3]):
        X, y, weights = wavy(70, seed)
        examples = Examples(X, signal * y + rng.normal(size=70) / weights**0.5, weights)
        tuning = Tuning(KernelELM(kernel), examples, cautious=False, check_in=lambda: None)
        found = minimize("pso", tuning.problem(), population=15, iterations=10, seed=0)
        best = gain(examples, examples.y - tuning.fit_at(found.position).held_out_)
        assert tuning.could_gain(best)
        spared += not tuning.could_gain(3)
    assert 1 <= spared <= 4
