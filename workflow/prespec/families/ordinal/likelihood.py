"""The proportional-odds likelihood: P(Y <= j) = expit(cut_j - eta), as in R's polr."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import expit, logit

from prespec.arrays import Floats, Index
from prespec.families.likelihood import Evaluation, Likelihood, RowLoglik, WorkingModel, bordered
from prespec.families.second_fit import SecondLikelihood
from prespec.kernels.backend import NUMPY, Backend
from prespec.response import Response, Weights


class Ordinal(Likelihood):
    """Its `y` numbers the levels that some row has."""

    def __init__(self, response: Response, weights: Weights, backend: Backend = NUMPY) -> None:
        super().__init__(response, weights, backend)
        self.present, self.level = np.unique(response.y, return_inverse=True)
        self.y = self.level.astype(float)
        labels = [response.labels[int(each)] if response.labels else f"{each:.15g}" for each in self.present]
        self.nuisance_names = tuple(f"{lower}|{upper}" for lower, upper in pairwise(labels))
        self.nuisance_shift = (-1.0,) * len(self.nuisance_names)
        cuts = np.arange(len(self.nuisance_names))[:, None]
        # For each cut-point, the rows whose interval it ends and those whose interval it begins.
        self._ends, self._begins = (self.level == cuts) * 1.0, (self.level == cuts + 1) * 1.0

    def start(self) -> Floats:
        return logit(np.cumsum(self._ends @ self.weights) / self.n)

    def curvature_bound(self, nuisance: Floats, nuisance_steps: Floats, lowest: Any, highest: Any) -> Any:
        # A row's likelihood is two logistic terms, and one in the gap between its cut-points.
        logistic = np.maximum(highest - nuisance_steps.min(axis=-1), nuisance_steps.max(axis=-1) - lowest)
        gaps = np.abs(np.diff(nuisance_steps)) / np.tanh(np.diff(nuisance) / 2)
        return np.maximum(logistic, gaps.max(axis=-1, initial=0))

    def evaluate(self, nuisance: Floats, eta: Floats) -> Evaluation:
        low, high = _interval(nuisance, self.level, eta)
        under_high, over_high, under_low, over_low = expit(high), expit(-high), expit(low), expit(-low)
        # This product is expit(high) - expit(low), without its cancellation in the tails.
        gap = -np.expm1(low - high)
        loglik = self.weights @ np.log(under_high * over_low * gap)
        by_gap = self.weights * (1 - gap) / gap
        by_high, by_low = self.weights * over_high, -self.weights * under_low
        nuisance_score = (by_high + by_gap) @ self._ends.T + (by_low - by_gap) @ self._begins.T
        at_high, at_low, at_gap = by_high * under_high, -by_low * over_low, by_gap / gap

        def information(X: Floats) -> Floats:
            cross = self._ends * at_high + self._begins * at_low
            width = self._ends - self._begins
            corner = np.diag(cross.sum(axis=1)) + (width * at_gap) @ width.T
            return bordered(X, at_high + at_low, -cross, corner)

        return Evaluation(loglik, nuisance_score, -(by_high + by_low), information)

    @classmethod
    def expected(cls, nuisance: Floats, linear: Floats) -> Floats:
        return np.diff(expit(nuisance - linear[:, None]), prepend=0, append=1)

    def row_scores(self, nuisance: Floats, eta: Floats, X: Floats) -> Floats:
        low, high = _interval(nuisance, self.level, eta)
        by_gap = np.exp(low - high) / -np.expm1(low - high)
        by_cut = self.weights * (self._ends * (expit(-high) + by_gap) - self._begins * (expit(low) + by_gap))
        return np.vstack([by_cut, X.T * self.evaluate(nuisance, eta).eta_score])

    def row_loglik(self, nuisance: Floats, eta: Floats) -> RowLoglik:
        cuts = np.sort(nuisance)  # drawn ones may cross

        def loglik(y: Floats, at: Index, eta: Floats) -> Floats:
            low, high = _interval(cuts, self.present.searchsorted(y), eta)
            return np.log(expit(high) * expit(-low))

        return loglik

    def probability_steps(self, nuisance: Floats, eta: Floats) -> tuple[Floats, Floats]:
        low, high = _interval(nuisance, self.level, eta)
        return expit(low), expit(high)

    def working_model(self, nuisance: Floats, eta: Floats, X: Floats, cluster: Index) -> WorkingModel:
        """The expected information: the score that a row would have at each level, weighted by that level's chance."""
        cuts, parameters = len(nuisance), len(nuisance) + X.shape[1]
        below = expit(np.concatenate([[-np.inf], nuisance, [np.inf]])[:, None] - eta)
        density = below * (1 - below)
        design = np.zeros((cuts + 1, len(eta), parameters))
        for cut in range(cuts):
            design[cut, :, cut], design[cut + 1, :, cut] = density[cut + 1], -density[cut + 1]
        design[..., cuts:] = -np.diff(density, axis=0)[..., None] * X
        design *= np.sqrt(self.weights / np.maximum(np.diff(below, axis=0), 1e-300))[..., None]
        return WorkingModel(design.reshape(-1, parameters), np.tile(cluster, cuts + 1), np.empty((0, len(eta))))

    def second_fit(self, nuisance: Floats, slopes: Floats, X: Floats) -> SecondLikelihood:
        """statsmodels' optimiser stops short, but its likelihood is sound."""
        from statsmodels.miscmodels.ordinal_model import OrderedModel

        model, cuts = OrderedModel(self.y, X if len(slopes) else None, distr="logit", hasconst=False), len(nuisance)
        return SecondLikelihood(
            lambda at: self.weights @ model.loglikeobs(np.concatenate([at[cuts:], at[:1], np.log(np.diff(at[:cuts]))]))
        )


def _interval(cuts: Floats, level: Index, eta: Floats) -> tuple[Floats, Floats]:
    """The cut-points below and above each row's level, less its eta."""
    edges = np.concatenate([[-np.inf], cuts, [np.inf]])
    return edges[level] - eta, edges[level + 1] - eta
