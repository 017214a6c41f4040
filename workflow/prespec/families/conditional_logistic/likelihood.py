"""The exact conditional likelihood of matched sets."""

from typing import Any

import numpy as np

from prespec.arrays import Floats, Index
from prespec.errors import FitFailure
from prespec.families.conditional_logistic.sets import Choices, MatchedSets
from prespec.families.likelihood import Evaluation, Likelihood, PathEnd, RowLoglik, WorkingModel
from prespec.families.second_fit import SecondLikelihood
from prespec.kernels.backend import NUMPY, Backend
from prespec.kernels.totals import cluster_totals
from prespec.response import Matched, Weights


class ConditionalLogistic(Likelihood):
    """The rows of a set share one weight, which counts copies of the whole set."""

    nuisance_names = ()
    nuisance_shift = ()
    path_end = PathEnd(1e-3, over_steps=4, relative=True, most_explained=0.99)

    def __init__(self, response: Matched, weights: Weights, backend: Backend = NUMPY) -> None:
        super().__init__(response, weights, backend)
        self.matched_set, self.bands = response.matched_set, list(MatchedSets.informative(self.y, response.matched_set))
        if not self.bands:
            raise FitFailure(
                "no informative set",
                "No matched set has both a case and a control. Check model.strata, which name them.",
            )
        self.informs = np.zeros(len(self.y), dtype=bool)
        for band in self.bands:
            self.informs[band.rows] = True
            assert (self.weights[..., band.rows] == self.weights[..., band.rows[:1]]).all(), "a set is drawn whole"

    @property
    def events(self) -> float:
        return float((self.weights * self.y).sum())

    @property
    def effective_size(self) -> float:
        return self.events

    def start(self) -> Floats:
        return np.empty((*self.weights.shape[:-1], 0))

    def curvature_bound(self, nuisance: Floats, nuisance_steps: Floats, lowest: Any, highest: Any) -> Any:
        return (highest - lowest) * max(band.cases.max() for band in self.bands)

    def evaluate(self, nuisance: Floats, eta: Floats) -> Evaluation:
        members, batch = ... if eta.ndim > 1 else 0, eta.reshape(-1, len(self.y))
        weights = np.broadcast_to(self.weights, batch.shape)
        choices = [[band.choices(each) for band in self.bands] for each in batch]
        loglik = np.vecdot(weights * batch, self.y * self.informs)
        for at, bands in enumerate(choices):
            loglik[at] -= sum(weights[at, each.sets.rows[0]] @ each.log_total for each in bands)
        scores = weights * (self.y - np.array([self._chances(bands) for bands in choices]))

        def information(X: Floats, member: int = 0) -> Floats:
            return np.sum([each.covariance(X, weights[member, each.sets.rows[0]]) for each in choices[member]], axis=0)

        return Evaluation(loglik[members], batch[members, :0], scores[members], information)

    def _chances(self, bands: list[Choices]) -> Floats:
        """That each row is a case, given its set's number of them."""
        chances = self.y.copy()
        for each in bands:
            chances[each.sets.rows[each.sets.is_member]] = each.chosen.sum(axis=-1)[each.sets.is_member]
        return chances

    @classmethod
    def expected(cls, nuisance: Floats, linear: Floats) -> Floats:
        return np.exp(linear)

    def row_scores(self, nuisance: Floats, eta: Floats, X: Floats) -> Floats:
        """Each row's residual, times its distance from the mean that its set's cases are expected to have."""
        chances = self._chances([band.choices(eta) for band in self.bands])
        cases = np.maximum(np.bincount(self.matched_set, self.y), 1)
        means = cluster_totals(X.T * chances, self.matched_set) / cases
        return self.weights * (self.y - chances) * (X.T - means[:, self.matched_set])

    def row_loglik(self, nuisance: Floats, eta: Floats) -> RowLoglik:
        raise TypeError("The rows of a matched set have no likelihoods of their own.")

    def probability_steps(self, nuisance: Floats, eta: Floats) -> tuple[Floats, Floats]:
        control = 1 - self._chances([band.choices(eta) for band in self.bands])
        return control * self.y, np.where(self.y == 1, 1, control)

    def working_model(self, nuisance: Floats, eta: Floats, X: Floats, cluster: Index) -> WorkingModel:
        raise TypeError("A conditional logistic model has no robust errors.")

    def second_fit(self, nuisance: Floats, slopes: Floats, X: Floats) -> SecondLikelihood:
        """By one case at a time, not one member, in sets that have the same size and number of cases."""
        sizes, cases = np.bincount(self.matched_set), np.bincount(self.matched_set, self.y).astype(np.intp)
        order = np.lexsort((self.matched_set, cases[self.matched_set], sizes[self.matched_set]))
        kinds, counts = np.unique(np.column_stack([sizes, cases]), axis=0, return_counts=True)
        groups = np.split(order, np.cumsum(kinds[:, 0] * counts)[:-1])

        def loglik(slopes: Floats) -> float:
            eta = X @ slopes
            total = float(self.y @ eta)
            for (size, count), rows in zip(kinds, groups, strict=True):
                linear = eta[rows].reshape(-1, size)
                ways = np.zeros((len(linear), size - count + 1))
                for case in range(count):
                    ways = np.logaddexp.accumulate(ways + linear[:, case : case + ways.shape[1]], axis=1)
                total -= ways[:, -1].sum()
            return total

        return SecondLikelihood(loglik, program="a second coding of the conditional likelihood")
