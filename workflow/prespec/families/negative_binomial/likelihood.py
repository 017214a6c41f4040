"""The negative binomial likelihood, with variance mu + mu²/theta."""

from functools import cached_property

import numpy as np
from scipy.special import betaln, digamma, xlogy, zeta

from prespec.arrays import Floats, Index
from prespec.families.glm import GLM, LOG
from prespec.families.likelihood import Evaluation, bordered


class NegativeBinomial(GLM):
    link = LOG
    own_names = ("intercept", "log_theta")
    own_shift = (1.0, 0.0)
    concave = False

    @cached_property
    def log_theta_limit(self) -> float:
        """Counts with no overdispersion send theta to infinity. It is held where the variance is Poisson's to 1e-5."""
        return float(np.log(1e5 * max(1.0, self.y.mean())))

    def start(self) -> Floats:
        return np.append(super().start(), 0.0)

    def variance(self, mean: Floats, own: Floats) -> Floats:
        return mean + mean**2 / np.exp(own[1])

    def unit_deviance(self, y: Floats, mean: Floats, own: Floats) -> Floats:
        theta = np.exp(own[1])
        return 2 * (xlogy(y, y / mean) - (y + theta) * np.log1p((y - mean) / (mean + theta)))

    def evaluate(self, own: Floats, eta: Floats) -> Evaluation:
        y, weights = self.y, self.weights
        counts, count_of_row = self._counts
        theta = np.exp(min(own[1], self.log_theta_limit))
        log_mean = self.predictor(own, eta)
        mean = np.exp(log_mean)
        total, log_ratio = mean + theta, np.log1p(mean / theta)

        # The beta function stays accurate at a large theta, where a difference of log-gammas does not.
        positive = np.maximum(counts, 1)
        log_choose = np.where(counts > 0, -betaln(positive, theta) - np.log(positive), 0)[count_of_row]
        loglik = weights @ (log_choose + y * (log_mean - np.log(total)) - theta * log_ratio)
        excess = (y - mean) / total
        by_theta = (digamma(counts + theta) - digamma(theta))[count_of_row] - log_ratio - excess
        theta_score = theta * (weights @ by_theta)
        held = own[1] >= self.log_theta_limit and theta_score > 0
        eta_score = weights * theta * excess
        own_score = np.array([eta_score.sum(), 0.0 if held else theta_score])

        def information(X: Floats) -> Floats:
            curvature = weights * theta * mean * (y + theta) / total**2
            if held:
                mixed, twice = np.zeros_like(curvature), 1.0
            else:
                trigammas = (zeta(2, counts + theta) - zeta(2, theta))[count_of_row]
                mixed = -weights * theta * mean * excess / total
                twice = -(theta**2) * (weights @ (trigammas + (mean / theta + excess) / total)) - theta_score
            corner = [[curvature.sum(), mixed.sum()], [mixed.sum(), twice]]
            return bordered(X, curvature, np.stack([curvature, mixed]), corner)

        return Evaluation(loglik, own_score, eta_score, information)

    @cached_property
    def _counts(self) -> tuple[Floats, Index]:
        """The special functions are dear, and there are few distinct counts."""
        return np.unique(self.y, return_inverse=True)
