"""The discrete-time logistic hazard under Gaussian priors, by Laplace's approximation.

Coefficients are an intercept for each period, and then a weight for each feature.
"""

from collections.abc import Sequence

import numpy as np

from hemacast.arrays import Floats
from hemacast.models.learning.estimators.gaussians import Gaussian, Mixture, Posterior, solver
from hemacast.models.learning.estimators.periods import Periods

# Gains in log posterior that one more step promises.
_CONVERGED = 1e-8
_SURE = 1e-3  # so small a step cannot overshoot
_QUICK = 20  # by this factor a step must cut the gain, or the information is out of date
_MAX_EXPONENT = 700.0


class HazardLikelihood:
    """The log-odds in a period are its intercept, plus its loading times the patient's score.

    `offset` is a part of each score that is not fitted here.
    """

    def __init__(
        self,
        periods: Periods,
        features: Floats,
        offset: Floats | float = 0.0,
        loadings: Floats | float = 1.0,
    ) -> None:
        self._periods, self._features, self._offset = periods, features, offset
        self._count = len(periods.months)
        self.loadings = loadings * np.ones(self._count)

    def mode(self, prior: Gaussian, start: Floats, information: Floats) -> Floats:
        """The posterior's mode, by Newton's method with step halving.

        `information` is that at a point nearby. It costs far more than a step, so it is kept for
        as long as the steps converge quickly.
        """
        prior = prior.whole(len(start))
        at, promised, solve = start, np.inf, solver(information + prior.precision)
        height = self._log(at) + prior.log_kernel(at)
        for _ in range(100):
            residuals, variances = self.residuals(at)
            gradient = self._gradient(residuals) - prior.precision @ (at - prior.mean)
            if (step := solve(gradient)) @ gradient > promised / _QUICK:
                solve = solver(self._information(variances) + prior.precision)
                step = solve(gradient)
            if (promised := float(step @ gradient)) < _CONVERGED:
                return np.asarray(at + step)
            if promised > _SURE:
                while (tried := self._log(at + step) + prior.log_kernel(at + step)) < height:
                    step /= 2
                height = tried
            at = at + step
        return at

    def averaged(self, priors: Sequence[Gaussian], odds: Floats) -> Posterior:
        """The posterior under a mixture of `priors`, each weighed by its marginal likelihood.

        The likelihood is taken as quadratic about the mode under the likeliest prior.
        """
        best = int(odds.argmax())
        at = priors[best].whole(self._count + self._features.shape[1]).mean
        information = self._information(self.residuals(at)[1])
        for _ in range(3):
            at = self.mode(priors[best], at, information)
            residuals, variances = self.residuals(at)
            information = self._information(variances)
            pull = self._gradient(residuals) + information @ at
            mixture = Mixture(priors, odds, pull, information)
            if mixture.shares[best] > mixture.shares.max() / 10:
                break
            best = int(mixture.shares.argmax())
            at = mixture.mean_under(best)
        return mixture.posterior()

    def residuals(self, at: Floats) -> tuple[Floats, Floats]:
        """Deaths less those expected, and their variances, by patient and period."""
        hazards = 1 / (1 + np.exp(np.minimum(-self._log_odds(at), _MAX_EXPONENT)))
        expected = self._periods.exposure * hazards
        return self._periods.deaths - expected, expected * (1 - hazards)

    def scores(self, at: Floats) -> Floats:
        return self._features @ at[self._count :] + self._offset

    def _gradient(self, residuals: Floats) -> Floats:
        return np.append(residuals.sum(axis=0), residuals @ self.loadings @ self._features)

    def _information(self, variances: Floats) -> Floats:
        count, features = self._count, self._features
        weighted = features * np.sqrt(variances @ self.loadings**2)[:, None]
        across = (variances * self.loadings).T @ features
        information = np.empty((count + features.shape[1],) * 2)
        information[:count, :count] = np.diag(variances.sum(axis=0))
        information[:count, count:], information[count:, :count] = across, across.T
        information[count:, count:] = weighted.T @ weighted
        return information

    def _log_odds(self, at: Floats) -> Floats:
        log_odds: Floats = self.scores(at)[:, None] * self.loadings + at[: self._count]
        return log_odds

    def _log(self, at: Floats) -> float:
        log_odds, periods = self._log_odds(at), self._periods
        # logaddexp(0, log_odds), in a third of its time.
        surprise = np.maximum(log_odds, 0) + np.log(1 + np.exp(-np.abs(log_odds)))
        return float(np.vdot(periods.deaths, log_odds) - np.vdot(periods.exposure, surprise))
