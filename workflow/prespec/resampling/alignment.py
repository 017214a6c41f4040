"""Puts the predictions of the folds' models on one scale, so that rows of different folds can be compared.

A model is pulled away from the outcomes that it left out, so as they stand its predictions would rank them too low:
with no predictors, leaving out each row in turn gives a C of 0.
"""

import numpy as np

from prespec.arrays import Floats, Index
from prespec.estimation.regression import Prediction
from prespec.resampling.metrics.concordance import Ranking


class QuantileScale:
    """A row keeps its rank among all that its own model predicts, and takes the models' mean value at that rank."""

    def __init__(self) -> None:
        self.total: Floats | float = 0.0
        self.ranks: list[Floats] = []

    def add(self, predicted: Floats, held_out: Index) -> None:
        """One model's predictions for every row."""
        ranking = Ranking(predicted)
        tied = np.bincount(ranking.rank)
        self.ranks.append((tied.cumsum() - (tied + 1) / 2)[ranking.rank[held_out]])
        self.total = self.total + predicted[ranking.order]

    def values(self) -> Floats:
        """Of the rows held out, in the order that they were added."""
        mean = np.asarray(self.total) / len(self.ranks)
        return np.interp(np.concatenate(self.ranks), np.arange(len(mean)), mean)


class Alignment:
    def __init__(self) -> None:
        self.linear, self.expected = QuantileScale(), QuantileScale()

    def add(self, prediction: Prediction, held_out: Index) -> None:
        linear, expected = prediction
        self.linear.add(linear, held_out)
        if expected is not None and expected.ndim == 1:
            self.expected.add(expected, held_out)

    def prediction(self) -> Prediction:
        """An ordinal model's probabilities are left out, since its rows are compared by the linear predictor."""
        has_expected = len(self.expected.ranks) == len(self.linear.ranks)
        return Prediction(self.linear.values(), self.expected.values() if has_expected else None)
