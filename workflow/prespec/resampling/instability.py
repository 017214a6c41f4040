"""How far each person's prediction would move had the model been developed on other rows (Riley and Collins 2023)."""

import numpy as np

from prespec.disclosure.groups import grouped, means
from prespec.disclosure.private import OWN
from prespec.files import Record
from prespec.resampling.metrics.assessment import Assessment

INDIVIDUALS = 200
GROUPS = 25


class Instability:
    def __init__(self, apparent: Assessment) -> None:
        self.original, self.thresholds = apparent.plotted.expected, apparent.sample.validation.thresholds
        # A sample, evenly spaced among the sorted predictions, keeps each replicate's record small.
        order, count = self.original.argsort(kind="stable"), min(INDIVIDUALS, len(self.original))
        self.shown = order[(2 * np.arange(count) + 1) * len(order) // (2 * count)]

    def replicate(self, test: Assessment) -> Record:
        """From a resample's model, applied to the original rows."""
        predicted, original = test.plotted.expected, self.original
        return {
            "predicted": predicted[self.shown].tolist(),
            "difference": test.sample.mean(np.abs(predicted - original)),
            "reclassified": [test.sample.mean((predicted >= each) != (original >= each)) for each in self.thresholds],
        }

    def summarise(self, replicates: list[Record], level: float) -> Record:
        predicted, difference, reclassified = (
            np.array([each[key] for each in replicates], dtype=float)
            for key in ("predicted", "difference", "reclassified")
        )
        original = self.original[self.shown]
        low, high = np.quantile(predicted, [(1 - level) / 2, (1 + level) / 2], axis=0)
        individuals = {"original": original, "low": low, "high": high}
        groups = grouped(original, np.arange(1, GROUPS) / GROUPS)
        return {
            "resamples": len(replicates),
            "mean_absolute_difference": float(difference.mean()),
            "reclassified": [
                {"threshold": threshold, "share": share}
                for threshold, share in zip(self.thresholds, reclassified.mean(axis=0).tolist(), strict=True)
            ],
            "groups": {key: means(values, groups).tolist() for key, values in individuals.items()},
            OWN: {key: values.tolist() for key, values in individuals.items()},
        }
