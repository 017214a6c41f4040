"""Estimates along glmnet's sequence of lambdas."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from prespec.data.analysis_data import Floats, Mask
from prespec.errors import FitFailure
from prespec.families.likelihood import PathEnd
from prespec.prediction.net import ElasticNet
from prespec.prediction.problem import PenalisedProblem

LAMBDAS = 100
FEWEST_LAMBDAS = 5
NOTHING_LEFT = 1e-9  # a path that starts at so small a lambda would follow rounding error
BATCH_CELLS = 10_000_000  # bounds the memory of a batch, whatever the number of folds


@dataclass(frozen=True)
class CoefficientPath:
    lambdas: Floats  # falling
    parameters: Floats  # by lambda: any intercept, then the slopes of the problem's columns

    def at(self, lambdas: Floats) -> Floats:
        """Parameters between those of the neighbouring lambdas, and beyond the path those of its end."""
        place = np.interp(-lambdas, -self.lambdas, np.arange(len(self.lambdas)))
        below = np.minimum(place.astype(np.intp), len(self.lambdas) - 2)
        share = (place - below)[:, None]
        larger = self.parameters.take(below, axis=0)
        return larger + share * (self.parameters.take(below + 1, axis=0) - larger)


def trace_paths(problem: PenalisedProblem, weights: Floats, mix: float) -> list[CoefficientPath]:
    """One for each row of weights. As in cv.glmnet, each has its own lambdas and its own end.

    The others are read at the lambdas of the first, so they may stop once they have passed its last.
    """
    size = max(1, BATCH_CELLS // (len(problem.columns) * (len(problem.columns) + 3 * LAMBDAS) + 10 * len(problem.rows)))
    paths: list[CoefficientPath] = []
    for start in range(0, len(weights), size):
        paths += _trace(problem, weights[start : start + size], mix, paths[0].lambdas[-1] if paths else 0.0)
    return paths


def _trace(problem: PenalisedProblem, weights: Floats, mix: float, least: float) -> list[CoefficientPath]:
    """`least` is the first path's last lambda, or 0 if that path is the first of these."""
    net = ElasticNet(problem, weights)
    largest = net.largest_lambda(mix)
    if not (largest > NOTHING_LEFT * net.unit).all():
        raise FitFailure(
            "nothing to penalise",
            "In the rows, or in those that a fold leaves, no penalised column has anything to explain: all are "
            "constant, or the unpenalised terms predict the outcome perfectly. Force fewer terms, or use more folds.",
        )
    span = np.where(net.n < len(problem.columns), 1e-2, 1e-4)
    lambdas = largest * span ** np.linspace(0, 1, LAMBDAS)[:, None]
    # The first solution is there twice, as the two steps from which the second is extrapolated.
    padded, deviances = np.empty((1 + LAMBDAS, *net.at.shape)), np.empty_like(lambdas)
    padded[:2], deviances[0], parameters = net.at, net.deviance, padded[1:]
    # Looking for the end costs more than a few steps too many.
    stride = 2 * FEWEST_LAMBDAS if net.least_squares else FEWEST_LAMBDAS
    for start, stop in pairwise((1, *range(stride, LAMBDAS + 1, stride))):
        net.follow(lambdas[start:stop], mix, padded[start - 1 : stop + 1], deviances[start:stop])
        levelled = _has_levelled(net.likelihood.path_end, 1 - deviances[:stop] / net.null_deviance)
        ended = np.logical_or.reduce(levelled)
        if ended[0] and not least:
            least = lambdas[levelled[:, 0].argmax() + FEWEST_LAMBDAS - 1, 0]
        if (ended | (lambdas[stop - 1] <= least)).all():
            break
    lengths = np.where(ended, levelled.argmax(axis=0) + FEWEST_LAMBDAS, stop)
    return [
        CoefficientPath(lambdas[:end, member], parameters[:end, member] * net.unit)
        for member, end in enumerate(lengths)
    ]


def _has_levelled(rule: PathEnd, explained: Floats) -> Mask:
    """At each step from the fewest allowed."""
    now, earlier = explained[FEWEST_LAMBDAS - 1 :], explained[FEWEST_LAMBDAS - 1 - rule.over_steps : -rule.over_steps]
    return (now - earlier < rule.least_gain * (now if rule.relative else 1)) | (now > rule.most_explained)
