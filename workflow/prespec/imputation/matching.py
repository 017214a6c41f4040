"""Donors whose predicted means are near a row's own, found by sorting."""

import numpy as np
from numpy.random import Generator

from prespec.data.analysis_data import Floats, Index

TIED = 1e-10  # of the range of the predicted means


class Donors:
    def __init__(self, predicted: Floats, weights: Floats | None, nearest: int, rng: Generator) -> None:
        order = predicted.argsort()
        self.order = order if weights is None else order.repeat(weights.take(order).astype(np.intp))
        ranked = predicted.take(self.order)
        self.nearest = nearest = min(nearest, len(ranked))
        # A window of donors gives way to the next when the target passes the midpoint of the two ends that differ.
        self.handovers = (ranked[:-nearest] + ranked[nearest:]) / 2
        rises = ranked[1:] - ranked[:-1] > TIED * (ranked[-1] - ranked[0])
        self.ties = None if rises.all() else _Ties(rises)
        if self.ties:
            # Rounding must not decide the order of equals, or results would differ between machines.
            self.order = np.sort(self.ties.first * len(predicted) + self.order) % len(predicted)
            # Drawing the model's parameters does nothing among equals, so they are resampled (Rubin and Schenker 1986).
            self.order = self.order.take(self.ties.any_equal(np.arange(len(ranked)), rng))

    def draw(self, targets: Floats, rng: Generator, each: int = 1) -> Index:
        """For each target, `each` of its nearest donors at random: `each` by targets."""
        ranks = self.handovers.searchsorted(targets) + (rng.random((each, len(targets))) * self.nearest).astype(np.intp)
        return self.order.take(self.ties.any_equal(ranks, rng) if self.ties else ranks)


class _Ties:
    """Runs of donors with one predicted mean, as where every predictor is categorical."""

    def __init__(self, rises: Index) -> None:
        bounds = np.flatnonzero(np.concatenate([[True], rises, [True]]))
        sizes = bounds[1:] - bounds[:-1]
        self.first, self.size = bounds[:-1].repeat(sizes), sizes.repeat(sizes)

    def any_equal(self, ranks: Index, rng: Generator) -> Index:
        return self.first.take(ranks) + (rng.random(ranks.shape) * self.size.take(ranks)).astype(np.intp)
