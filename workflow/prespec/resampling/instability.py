"""How far each person's prediction would move had the model been developed on other rows (Riley and Collins 2023)."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from prespec.arrays import Floats
from prespec.disclosure.groups import grouped, means
from prespec.resampling.blocks import Array, Columns
from prespec.resampling.metrics.scorer import Scorer
from prespec.results.validation import InstabilityResult, PredictionRanges, Reclassified

INDIVIDUALS = 200
GROUPS = 25


class PredictionChange(NamedTuple):
    """From the final model to a resample's, in the original rows."""

    predicted: Floats
    difference: float
    reclassified: list[float]


class PredictionChanges(Columns):
    predicted: Array
    difference: Array
    reclassified: Array

    @classmethod
    def of(cls, changes: Sequence[PredictionChange]) -> Self:
        return cls(
            predicted=np.array([each.predicted for each in changes]),
            difference=np.array([each.difference for each in changes]),
            reclassified=np.array([each.reclassified for each in changes]),
        )


class Instability:
    def __init__(self, apparent: Scorer) -> None:
        self.original, self.thresholds = apparent.plotted.expected, apparent.sample.validation.thresholds
        # A sample, evenly spaced among the sorted predictions, keeps a block small.
        order, count = self.original.argsort(kind="stable"), min(INDIVIDUALS, len(self.original))
        self.shown = order[(2 * np.arange(count) + 1) * len(order) // (2 * count)]

    def change(self, test: Scorer) -> PredictionChange:
        predicted, original, mean = test.plotted.expected, self.original, test.sample.mean
        reclassified = [mean((predicted >= each) != (original >= each)) for each in self.thresholds]
        return PredictionChange(predicted[self.shown], mean(np.abs(predicted - original)), reclassified)

    def summarise(self, changes: PredictionChanges, level: float) -> InstabilityResult:
        original = self.original[self.shown]
        predicted = np.where(np.isinf(changes.predicted), np.nan, changes.predicted)
        low, high = np.quantile(predicted, [(1 - level) / 2, (1 + level) / 2], axis=0)
        individuals = {"original": original, "low": low, "high": high}
        groups = grouped(original, np.arange(1, GROUPS) / GROUPS)
        shares = zip(self.thresholds, changes.reclassified.mean(axis=0), strict=True)
        return InstabilityResult(
            resamples=len(predicted),
            mean_absolute_difference=changes.difference.mean(),
            reclassified=tuple(Reclassified(threshold=threshold, share=share) for threshold, share in shares),
            groups=PredictionRanges.of_parts(**{key: means(values, groups) for key, values in individuals.items()}),
            private=PredictionRanges.of_parts(**individuals),
        )
