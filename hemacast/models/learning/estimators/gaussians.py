"""Gaussian priors, and their posteriors under a likelihood that is quadratic."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from hemacast.arrays import Floats

_NEGLIGIBLE = 0.005  # of a prior's posterior probability


@dataclass(frozen=True)
class Gaussian:
    """Any coefficients past those of `mean` are independent, with mean 0 and precision `ridge`."""

    mean: Floats
    precision: Floats
    ridge: float = 1.0

    def whole(self, size: int) -> "Gaussian":
        """With the mean and precision of `size` coefficients written out."""
        lead = len(self.mean)
        precision = np.diag(np.full(size, self.ridge))
        precision[:lead, :lead] = self.precision
        return Gaussian(np.append(self.mean, np.zeros(size - lead)), precision)

    def log_kernel(self, at: Floats) -> float:
        """Of the coefficients that `mean` has."""
        return float(-(at - self.mean) @ self.precision @ (at - self.mean) / 2)

    @cached_property
    def pull(self) -> Floats:
        return self.precision @ self.mean

    @cached_property
    def log_scale(self) -> float:
        """The log density at 0, but for a constant."""
        return _log_determinant(_root(self.precision)) - float(self.mean @ self.pull) / 2


class Posterior(NamedTuple):
    mean: Floats
    covariance: Floats
    shares: Floats  # each candidate prior's probability, given the data


class Mixture:
    """The posterior under each of `priors`, if the log likelihood is pull'x - x'information x / 2.

    `shares` has each prior's probability. Most coefficients are trailing ones, so they are
    integrated out once for each `ridge`, and each prior has only a small system to solve.
    """

    def __init__(
        self, priors: Sequence[Gaussian], odds: Floats, pull: Floats, information: Floats
    ) -> None:
        self._ridges = [prior.ridge for prior in priors]
        self._marginals = {
            ridge: _Marginal(pull, information, len(priors[0].mean), ridge)
            for ridge in dict.fromkeys(self._ridges)
        }
        self._fits = [self._marginals[prior.ridge].update(prior) for prior in priors]
        evidence = np.log(odds) + [fit.log_evidence for fit in self._fits]
        self.shares = np.exp(evidence - evidence.max())
        self.shares /= self.shares.sum()

    def mean_under(self, prior: int) -> Floats:
        return self._marginals[self._ridges[prior]].completed(self._fits[prior].mean)

    def posterior(self) -> Posterior:
        """The mean and covariance of the whole mixture."""
        kept = np.flatnonzero(self.shares > _NEGLIGIBLE).tolist()
        weights = self.shares[kept] / self.shares[kept].sum()
        means = np.array([self.mean_under(k) for k in kept])
        mean = weights @ means
        covariance = ((means - mean).T * weights) @ (means - mean)
        for ridge, marginal in self._marginals.items():
            alike = [(w, k) for w, k in zip(weights, kept, strict=True) if self._ridges[k] == ridge]
            if alike:
                roots = np.vstack([w**0.5 * _inverse(self._fits[k].root) for w, k in alike])
                covariance += marginal.covariance(roots.T @ roots, sum(w for w, _ in alike))
        return Posterior(mean, covariance, self.shares)


class _Fit(NamedTuple):
    """Of the leading coefficients."""

    mean: Floats
    root: Floats  # of the precision
    log_evidence: float


class _Marginal:
    """The likelihood of the first `lead` coefficients, with the rest integrated out."""

    def __init__(self, pull: Floats, information: Floats, lead: int, ridge: float) -> None:
        rest = len(pull) - lead
        root = _root(information[lead:, lead:] + ridge * np.eye(rest))
        self._whitening = _inverse(root)
        self._across = self._whitening @ information[lead:, :lead]
        self._own_pull = self._whitening @ pull[lead:]
        self._information = information[:lead, :lead] - self._across.T @ self._across
        self._pull = pull[:lead] - self._own_pull @ self._across
        fit = (self._own_pull @ self._own_pull + rest * np.log(ridge)) / 2
        self._log_scale = float(fit) - _log_determinant(root)

    def update(self, prior: Gaussian) -> _Fit:
        root, pull = _root(self._information + prior.precision), self._pull + prior.pull
        mean = lapack.dpotrs(root, pull, lower=True)[0]
        scale = self._log_scale + prior.log_scale - _log_determinant(root)
        return _Fit(mean, root, scale + float(mean @ pull) / 2)

    def completed(self, leading: Floats) -> Floats:
        """With the mean of the other coefficients, given these."""
        return np.append(leading, (self._own_pull - self._across @ leading) @ self._whitening)

    def covariance(self, leading: Floats, share: float) -> Floats:
        """Of all coefficients, from that of the leading ones. Both are multiplied by `share`."""
        lead = len(leading)
        following = np.vstack([np.eye(lead), -self._whitening.T @ self._across])
        covariance: Floats = following @ leading @ following.T
        covariance[lead:, lead:] += share * (self._whitening.T @ self._whitening)
        return covariance


def solver(precision: Floats) -> Callable[[Floats], Floats]:
    """What multiplies a vector by the inverse of `precision`."""
    root = _root(precision)
    return lambda pull: lapack.dpotrs(root, pull, lower=True)[0]


def _root(symmetric: Floats) -> Floats:
    """The lower Cholesky factor. SciPy's wrapper takes longer than LAPACK at these sizes."""
    root: Floats
    root, failure = lapack.dpotrf(symmetric.T, lower=True)
    if failure or not np.isfinite(root[-1:, -1:]).all():
        raise np.linalg.LinAlgError("A precision matrix is not positive definite.")
    return root


def _inverse(root: Floats) -> Floats:
    inverse: Floats = lapack.dtrtri(root, lower=True)[0] if len(root) else root
    return inverse


def _log_determinant(root: Floats) -> float:
    return float(np.log(root.diagonal()).sum())
