"""The negative binomial likelihood, with variance mu + mu²/theta."""

from functools import cached_property

import numpy as np
from scipy.special import betainc, betaln, digamma, gammaln, xlogy, zeta

from prespec.arrays import Floats, Index
from prespec.families.glm import GLM, LOG, with_intercept
from prespec.families.likelihood import Evaluation, bordered
from prespec.families.second_fit import ROUNDING, SecondLikelihood


class NegativeBinomial(GLM):
    link = LOG
    nuisance_names = ("intercept", "log_theta")
    nuisance_shift = (1.0, 0.0)
    concave = False

    @cached_property
    def log_theta_limit(self) -> float:
        """Counts with no overdispersion send theta to infinity. It is held where the variance is Poisson's to 1e-5."""
        return float(np.log(1e5 * max(1.0, self.y.mean())))

    def start(self) -> Floats:
        return np.append(super().start(), 0.0)

    def variance(self, mean: Floats, nuisance: Floats) -> Floats:
        return mean + mean**2 / np.exp(nuisance[1])

    def unit_deviance(self, y: Floats, mean: Floats, nuisance: Floats) -> Floats:
        theta = self._theta(nuisance)
        return 2 * (xlogy(y, y / mean) - (y + theta) * np.log1p((y - mean) / (mean + theta)))

    def cdf(self, y: Floats, mean: Floats, nuisance: Floats) -> Floats:
        theta = np.exp(nuisance[1])
        return betainc(theta, y + 1, theta / (theta + mean))

    def working_weights(self, linear: Floats, nuisance: Floats) -> Floats:
        mean = np.exp(linear)
        return mean / (1 + mean / np.exp(nuisance[1]))

    def is_on_boundary(self, nuisance: Floats) -> bool:
        return bool(nuisance[1] >= self.log_theta_limit - 1e-6)

    def dispersion_summaries(self, nuisance: Floats) -> dict[str, float]:
        return {"theta": np.inf if self.is_on_boundary(nuisance) else float(np.exp(nuisance[1]))}

    def evaluate(self, nuisance: Floats, eta: Floats) -> Evaluation:
        y, weights = self.y, self.weights
        counts, count_of_row = self._counts
        theta = self._theta(nuisance)
        log_mean = self.predictor(nuisance, eta)
        mean = np.exp(log_mean)
        total, log_ratio = mean + theta, np.log1p(mean / theta)

        # The beta function stays accurate at a large theta, where a difference of log-gammas does not.
        positive = np.maximum(counts, 1)
        log_choose = np.where(counts > 0, -betaln(positive, theta) - np.log(positive), 0)[count_of_row]
        loglik = weights @ (log_choose + y * (log_mean - np.log(total)) - theta * log_ratio)
        excess = (y - mean) / total
        by_theta = (digamma(counts + theta) - digamma(theta))[count_of_row] - log_ratio - excess
        theta_score = theta * (weights @ by_theta)
        # At the limit, a score within rounding of 0 has no sign, and its curvature none either.
        held = nuisance[1] >= self.log_theta_limit and theta_score > -1e-15 * theta * self.n
        eta_score = weights * theta * excess
        nuisance_score = np.array([eta_score.sum(), 0.0 if held else theta_score])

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

        return Evaluation(loglik, nuisance_score, eta_score, information)

    def full_row_scores(self, nuisance: Floats, eta: Floats, X: Floats) -> Floats:
        scores = self.row_scores(nuisance, eta, X)
        if not self.is_on_boundary(nuisance):
            theta, y, mean = np.exp(nuisance[1]), self.y, np.exp(self.predictor(nuisance, eta))
            by_theta = digamma(y + theta) - digamma(theta) - np.log1p(mean / theta) - (y - mean) / (mean + theta)
            scores[1] = self.weights * theta * by_theta
        return scores

    def second_fit(self, nuisance: Floats, slopes: Floats, X: Floats) -> SecondLikelihood:
        """statsmodels' optimiser stops short, but its likelihood is sound."""
        from statsmodels.discrete import discrete_model

        # It is NaN once a mean is lost beside theta. Such a row says nothing, so it is lifted.
        lift = np.maximum(nuisance[1] + np.log(ROUNDING) - self.predictor(nuisance, X @ slopes), 0)
        offset = lift if self.offset is None else lift + self.offset
        model = discrete_model.NegativeBinomial(
            self.y, with_intercept(X), offset=offset, check_rank=False, hasconst=True
        )
        return SecondLikelihood(
            lambda at: model.loglike(np.concatenate([at[:1], at[2:], -at[1:2]])),  # the log of 1 / theta comes last
            cancelling=gammaln(self.y + np.exp(nuisance[1]) + 2).sum() / 10,
        )

    def _theta(self, nuisance: Floats) -> float:
        """The likelihood and the deviance must hold it at the same limit, since quadrature joins the two."""
        return float(np.exp(min(nuisance[1], self.log_theta_limit)))

    @cached_property
    def _counts(self) -> tuple[Floats, Index]:
        """The special functions are dear, and there are few distinct counts."""
        return np.unique(self.y, return_inverse=True)
