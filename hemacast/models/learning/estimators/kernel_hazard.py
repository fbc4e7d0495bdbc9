"""The kernel hazard model: one Bayesian regression on the whole follow-up.

The log-odds of death in each period are that period's intercept plus a patient's score, which may
fade with time. The score is linear in the columns, in how far each is from its mean, and in an RBF
kernel's random features.

No penalty is searched for: the fit is averaged over a few priors, each weighed by how well it
predicts the site's outcomes, so the data can shrink, widen or overrule what was expected.
"""

from itertools import product
from typing import Self

import numpy as np

from hemacast.arrays import Floats
from hemacast.models.learning.estimators.gaussians import Gaussian
from hemacast.models.learning.estimators.hazard_likelihood import HazardLikelihood
from hemacast.models.learning.estimators.periods import Periods
from hemacast.models.learning.predictors.hazard import Fading, Hazard, HazardFeatures
from hemacast.models.learning.priors import Prior

# Each candidate, with its odds before the data are seen.
_COLUMN_SDS = {0.03: 1.0, 0.08: 1.0, 0.2: 0.25, 0.6: 0.02}
_KERNEL_SDS = {0.1: 1.0, 0.35: 1.0, 1.0: 0.05}
_TRUSTED = {True: 0.9, False: 0.1}  # whether the public prior holds at this site

# Means and SDs, where the public prior holds.
_SCORE_EFFECT = 0.35, 0.15  # for one SD of the public score
_ABNORMALITY_EFFECT = 0.075, 0.075
_UNTRUSTED_SCORE_SD = 0.25
_MIN_SCORE_SD = 0.8  # a score of few or weak inputs is not stretched to a full one's effect
_UNKNOWN_WIDENING = 1.5  # of a column that no prior speaks of
_PERIOD_SD, _LEVEL_SD = 0.5, 5.0  # of the log death rate: from one period to the next, and overall
_FADING, _MAX_FADING = (0.0, 0.15), 0.6  # the mean, SD and bound of the power of time
_WAVES = 48
_BEND_SHARE = 0.4  # the SD of one column's bend, as a share of the kernel's
_NO_KERNEL_SD = 1e-6


class KernelHazard:
    """Give it standardised columns. `curved=False` leaves out the bends and the kernel.

    After `fit`, `predictor_` is the model. `trust_` is the probability that `prior` holds, and
    `column_sd_` and `kernel_sd_` are the sizes of effect that the data favour.
    """

    def __init__(self, prior: Prior, curved: bool = True, random_state: int = 0) -> None:
        self.prior = prior
        self.curved = curved
        self.random_state = random_state

    def fit(self, z: Floats, periods: Periods, offset: Floats | float = 0.0) -> Self:
        """`offset` is a part of each score that something else has fitted."""
        waves = _WAVES if self.curved else 0
        features = HazardFeatures(_frequencies(z.shape[1], waves, self.random_state))
        design = features(z)
        centre = design.mean(axis=0)
        design -= centre
        grid = (
            _COLUMN_SDS,
            _KERNEL_SDS if self.curved else {_NO_KERNEL_SD: 1.0},
            {False: 1.0} if self.prior.is_empty else _TRUSTED,
        )
        candidates = np.array(list(product(*grid)))
        odds = np.prod(list(product(*(choice.values() for choice in grid))), axis=1)
        baseline = _baseline_prior(periods)
        linear = {key: self._linear_prior(z, *key) for key in product(grid[0], grid[2])}
        bends = {key: self._bend_prior(*key) for key in product(grid[1], grid[2])}
        priors = [
            _joined(
                [baseline, linear[column_sd, trusted], bends[kernel_sd, trusted]],
                ridge=_WAVES / kernel_sd**2,
            )
            for column_sd, kernel_sd, trusted in candidates
        ]
        likelihood = HazardLikelihood(periods, design, offset)
        posterior = likelihood.averaged(priors, odds)
        fading = _fading(periods, likelihood, posterior.mean)
        if len(periods.months) > 1:
            likelihood = HazardLikelihood(periods, design, offset, fading.loadings)
            posterior = likelihood.averaged(priors, odds)
        self._design, self._likelihood, self._posterior = design, likelihood, posterior
        self.column_sd_, self.kernel_sd_, self.trust_ = (posterior.shares @ candidates).tolist()
        intercepts, weights = np.split(posterior.mean, [len(periods.months)])
        self.predictor_ = Hazard(
            periods.months,
            periods.horizon,
            intercepts,
            fading,
            features,
            centre,
            weights,
            posterior.covariance,
        )
        return self

    def leave_one_out(self) -> tuple[Floats, Floats]:
        """How far each patient's outcome would move a score fitted without them, and its weight.

        Weighted least squares on these is one Newton step of the hazard likelihood.
        """
        residuals, variances = self._likelihood.residuals(self._posterior.mean)
        loadings = self._likelihood.loadings
        weights = np.maximum(variances @ loadings**2, 1e-9)
        design = np.hstack([variances * loadings / weights[:, None], self._design])
        leverages = weights * np.vecdot(design @ self._posterior.covariance, design)
        return residuals @ loadings / weights / np.maximum(1 - leverages, 0.05), weights

    def _linear_prior(self, z: Floats, column_sd: float, trusted: bool) -> Gaussian:
        prior = self.prior
        score = prior.score / max(float((z @ prior.score).std()), _MIN_SCORE_SD)
        is_known = prior.two_sided | (prior.score != 0)
        sds = column_sd * np.where(is_known, 1, _UNKNOWN_WIDENING)
        effect, score_sd = _SCORE_EFFECT if trusted else (0, _UNTRUSTED_SCORE_SD)
        own_sds = prior.sd if trusted else np.hypot(prior.sd, prior.mean)
        covariance = np.diag(np.maximum(sds, own_sds) ** 2) + score_sd**2 * np.outer(score, score)
        return Gaussian(trusted * prior.mean + effect * score, np.linalg.inv(covariance))

    def _bend_prior(self, kernel_sd: float, trusted: bool) -> Gaussian:
        """Abnormal blood values raise the hazard together, and any column may bend by itself."""
        effect, shared_sd = _ABNORMALITY_EFFECT if trusted else (0, _ABNORMALITY_EFFECT[1] / 2)
        blood = self.prior.two_sided * float(self.curved)
        own = np.eye(len(blood)) * (_BEND_SHARE * kernel_sd) ** 2
        precision = np.linalg.inv(own + shared_sd**2 * np.outer(blood, blood))
        return Gaussian(effect * blood, precision.astype(float))


def _fading(periods: Periods, proportional: HazardLikelihood, at: Floats) -> Fading:
    """One Newton step from proportional hazards, with each period's intercept free to follow."""
    log_times = np.log(periods.months - np.diff(periods.months, prepend=0) / 2)
    log_times -= np.average(log_times, weights=periods.deaths.sum(axis=0) + 0.5)
    (residuals, variances), scores = proportional.residuals(at), proportional.scores(at)
    typical = scores @ variances / np.maximum(variances.sum(axis=0), 1e-9)
    slopes = (scores[:, None] - typical) * log_times
    mean, sd = _FADING
    variance = 1 / float((variances * slopes**2).sum() + sd**-2)
    power = variance * float((residuals * slopes).sum() + mean / sd**2)
    return Fading(log_times, float(np.clip(power, -_MAX_FADING, _MAX_FADING)), variance)


def _frequencies(columns: int, waves: int, seed: int) -> Floats:
    """Of the kernel exp(-d^2 / (2 columns)). Orthogonal ones match it with fewer waves."""
    rng = np.random.default_rng(seed)
    blocks = np.linalg.qr(rng.normal(size=(waves // columns + 1, columns, columns))).Q
    directions: Floats = np.hstack(list(blocks))[:, :waves]
    return directions * np.sqrt(rng.chisquare(columns, waves) / columns)


def _baseline_prior(periods: Periods) -> Gaussian:
    """A random walk of the log death rate, so that a period with no deaths still has a hazard."""
    widths = np.diff(periods.months, prepend=0)
    rate = (periods.deaths.sum() + 0.5) / (periods.exposure @ widths).sum()
    steps = np.diff(np.eye(len(widths)), axis=0) / _PERIOD_SD
    return Gaussian(np.log(rate * widths), steps.T @ steps + (len(widths) * _LEVEL_SD) ** -2)


def _joined(parts: list[Gaussian], ridge: float) -> Gaussian:
    """Independent parts, and then the waves' weights, which have the precision `ridge`."""
    mean = np.concatenate([part.mean for part in parts])
    precision, start = np.zeros((len(mean), len(mean))), 0
    for part in parts:
        end = start + len(part.mean)
        precision[start:end, start:end], start = part.precision, end
    return Gaussian(mean, precision, ridge)
