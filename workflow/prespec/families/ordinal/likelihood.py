"""The proportional-odds likelihood: P(Y <= j) = expit(cut_j - eta), as in R's polr."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import expit, logit

from prespec.arrays import Floats
from prespec.families.likelihood import Evaluation, Likelihood, bordered
from prespec.kernels.backend import NUMPY, Backend
from prespec.response import Response, Weights


class Ordinal(Likelihood):
    """Its `y` numbers the levels that some row has."""

    def __init__(self, response: Response, weights: Weights, backend: Backend = NUMPY) -> None:
        super().__init__(response, weights, backend)
        present, self.level = np.unique(response.y, return_inverse=True)
        self.y = self.level.astype(float)
        labels = [response.labels[int(each)] if response.labels else f"{each:.15g}" for each in present]
        self.own_names = tuple(f"{lower}|{upper}" for lower, upper in pairwise(labels))
        self.own_shift = (-1.0,) * len(self.own_names)
        cuts = np.arange(len(self.own_names))[:, None]
        # For each cut-point, the rows whose interval it ends and those whose interval it begins.
        self._ends, self._begins = (self.level == cuts) * 1.0, (self.level == cuts + 1) * 1.0

    def start(self) -> Floats:
        return logit(np.cumsum(self._ends @ self.weights) / self.n)

    def curvature_bound(self, own: Floats, own_steps: Floats, lowest: Any, highest: Any) -> Any:
        # A row's likelihood is two logistic terms, and one in the gap between its cut-points.
        logistic = np.maximum(highest - own_steps.min(axis=-1), own_steps.max(axis=-1) - lowest)
        gaps = np.abs(np.diff(own_steps)) / np.tanh(np.diff(own) / 2)
        return np.maximum(logistic, gaps.max(axis=-1, initial=0))

    def evaluate(self, own: Floats, eta: Floats) -> Evaluation:
        cuts = np.concatenate([[-np.inf], own, [np.inf]])
        high, low = cuts[self.level + 1] - eta, cuts[self.level] - eta
        under_high, over_high, under_low, over_low = expit(high), expit(-high), expit(low), expit(-low)
        # This product is expit(high) - expit(low), without its cancellation in the tails.
        gap = -np.expm1(low - high)
        loglik = self.weights @ np.log(under_high * over_low * gap)
        by_gap = self.weights * (1 - gap) / gap
        by_high, by_low = self.weights * over_high, -self.weights * under_low
        own_score = (by_high + by_gap) @ self._ends.T + (by_low - by_gap) @ self._begins.T
        at_high, at_low, at_gap = by_high * under_high, -by_low * over_low, by_gap / gap

        def information(X: Floats) -> Floats:
            cross = self._ends * at_high + self._begins * at_low
            width = self._ends - self._begins
            corner = np.diag(cross.sum(axis=1)) + (width * at_gap) @ width.T
            return bordered(X, at_high + at_low, -cross, corner)

        return Evaluation(loglik, own_score, -(by_high + by_low), information)
