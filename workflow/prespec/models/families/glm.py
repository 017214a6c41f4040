"""The linear, logistic and Poisson likelihoods."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import gammaln

from prespec.data.rows import Floats
from prespec.models.families.base import Evaluation, Family, compiled_kernels, row_sums


class Linear(Family):
    """The normal likelihood, with the variance at its maximum for each eta."""

    def start(self) -> Floats:
        return (row_sums(self.weights, self.y) / self.n)[..., None]

    def evaluate(self, own: Floats, eta: Floats) -> Evaluation:
        residual = self.y - self.predictor(own, eta)
        # The floor keeps an exact fit finite.
        variance = np.maximum(row_sums(self.weights * residual, residual) / self.n, 1e-200)
        precision = self.weights / variance[..., None]
        loglik = -self.n / 2 * (np.log(2 * np.pi * variance) + 1)
        return self.with_intercept(loglik, precision * residual, lambda at: precision[at])


class Counted(Family):
    """Events, with a canonical link."""

    @property
    def events(self) -> float:
        return float(self.weights @ self.y)

    def reach(self, own: Floats, own_steps: Floats, lowest: Any, highest: Any) -> Any:
        return np.maximum(highest + own_steps[..., 0], -(lowest + own_steps[..., 0]))


class Logistic(Counted):
    def start(self) -> Floats:
        events = row_sums(self.weights, self.y)
        return np.log(events / (self.n - events))[..., None]

    def evaluate(self, own: Floats, eta: Floats) -> Evaluation:
        # Working with the odds against what was observed keeps tiny residuals exact, which separation needs.
        against = np.exp(np.minimum(self._away * self.predictor(own, eta), 700))
        if self.compiled and against.ndim == self.weights.ndim == 1:
            eta_score, curvature = np.empty((2, len(against)))
            loglik = compiled_kernels().logistic_terms(against, self.weights, self._away, eta_score, curvature)
            return self.with_intercept(loglik, eta_score, lambda at: curvature)
        inverse = 1 + against
        weighted_miss = self.weights * against / inverse
        loglik = -row_sums(self.weights, np.log(inverse))
        return self.with_intercept(loglik, -self._away * weighted_miss, lambda at: weighted_miss[at] / inverse[at])

    @cached_property
    def _away(self) -> Floats:
        return 1 - 2 * self.y


class Poisson(Counted):
    def start(self) -> Floats:
        exposure = self.n if self.offset is None else row_sums(self.weights, np.exp(self.offset))
        return np.log(row_sums(self.weights, self.y) / exposure)[..., None]

    def evaluate(self, own: Floats, eta: Floats) -> Evaluation:
        log_mean = self.predictor(own, eta)
        expected = self.weights * np.exp(log_mean)
        loglik = row_sums(self.observed, log_mean) - expected.sum(axis=-1) - self.log_factorials
        return self.with_intercept(loglik, self.observed - expected, lambda at: expected[at])

    @cached_property
    def observed(self) -> Floats:
        return self.weights * self.y

    @cached_property
    def log_factorials(self) -> Any:
        return row_sums(self.weights, gammaln(self.y + 1))
