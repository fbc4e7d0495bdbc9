import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal

from hemacast.models.learning.estimators.gaussians import Gaussian, Mixture, solver


@pytest.mark.parametrize("trailing", [0, 1, 6])
def test_a_mixture_equals_bayesian_linear_regression_in_its_dual_form(trailing):
    rng, size = np.random.default_rng(0), 3 + trailing
    X, y, odds = 0.3 * rng.normal(size=(12, size)), rng.normal(size=12), np.array([1, 2, 1.5])
    roots = rng.normal(size=(3, 3, 3))
    priors = [
        Gaussian(0.3 * rng.normal(size=3), root @ root.T + np.eye(3), ridge)
        for root, ridge in zip(roots, (2.0, 5.0, 2.0), strict=True)
    ]
    evidence, means, squares = [], [], []
    for prior in priors:
        mean, covariance = np.append(prior.mean, np.zeros(trailing)), np.eye(size) / prior.ridge
        covariance[:3, :3] = np.linalg.inv(prior.precision)
        of_y = X @ covariance @ X.T + np.eye(12)
        gain = covariance @ X.T @ np.linalg.inv(of_y)
        evidence.append(multivariate_normal(X @ mean, of_y).logpdf(y))
        means.append(mean + gain @ (y - X @ mean))
        squares.append(covariance - gain @ X @ covariance + np.outer(means[-1], means[-1]))
    shares = softmax(np.log(odds) + evidence)
    mean = shares @ means
    posterior = Mixture(priors, odds, y @ X, X.T @ X).posterior()
    np.testing.assert_allclose(posterior.shares, shares)
    np.testing.assert_allclose(posterior.mean, mean)
    covariance = np.tensordot(shares, squares, 1) - np.outer(mean, mean)
    np.testing.assert_allclose(posterior.covariance, covariance)


@pytest.mark.parametrize("corner", [-1.0, np.nan])
def test_a_matrix_that_is_no_precision_is_refused(corner):
    with pytest.raises(np.linalg.LinAlgError):
        solver(np.array([[corner, 0.1], [0.1, 1]]))
