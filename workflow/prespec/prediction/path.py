"""Estimates along glmnet's sequence of lambdas."""

from dataclasses import dataclass

import numpy as np

from prespec.data.rows import Floats, Index, Mask
from prespec.errors import FitFailure
from prespec.prediction.net import PATH, Net, Problem

LAMBDAS = 100
FEWEST_LAMBDAS = 5
BATCH_CELLS = 10_000_000  # bounds the memory of a batch, whatever the number of folds


@dataclass(frozen=True)
class Path:
    lambdas: Floats  # falling
    parameters: Floats  # by lambda: any intercept, then the slopes of the problem's columns
    explained: Floats  # the share of the null deviance

    def at(self, lambdas: Floats) -> Floats:
        """Parameters between those of the neighbouring lambdas, and beyond the path those of its end."""
        place = np.interp(-lambdas, -self.lambdas, np.arange(len(self.lambdas)))
        below = np.minimum(place.astype(np.intp), len(self.lambdas) - 2)
        share = (place - below)[:, None]
        return (1 - share) * self.parameters[below] + share * self.parameters[below + 1]


def trace_paths(problem: Problem, weights: Floats, mix: float) -> list[Path]:
    """One for each row of weights. As in cv.glmnet, each has its own lambdas and its own end."""
    size = max(1, BATCH_CELLS // (len(problem.columns) ** 2 + 10 * len(problem.rows)))
    batches = (weights[start : start + size] for start in range(0, len(weights), size))
    return [path for batch in batches for path in _trace(problem, batch, mix)]


def _trace(problem: Problem, weights: Floats, mix: float) -> list[Path]:
    net = Net(problem, weights)
    largest = net.largest_lambda(mix)
    if not (largest > 0).all():
        raise FitFailure("constant column", "No penalised column varies with the outcome, so no lambda can be chosen.")
    span = np.where(net.n < len(problem.columns), 1e-2, 1e-4)
    lambdas = largest * span ** np.linspace(0, 1, LAMBDAS)[:, None]
    parameters, explained = np.empty((LAMBDAS, *net.at.shape)), np.empty_like(lambdas)
    lengths: Index = np.full(len(weights), LAMBDAS)
    for step in range(LAMBDAS):
        if step:
            # A member whose path has ended waits at its last lambda, which costs nothing.
            net.solve(lambdas[np.minimum(step, lengths - 1), np.arange(len(weights))], mix, PATH)
        parameters[step], explained[step] = net.parameters, 1 - net.deviance / net.null_deviance
        if step + 1 >= FEWEST_LAMBDAS:
            lengths[_has_levelled(problem.model.family, explained[: step + 1]) & (lengths == LAMBDAS)] = step + 1
            if lengths.max() <= step + 1:
                break
    return [Path(lambdas[:end, at], parameters[:end, at], explained[:end, at]) for at, end in enumerate(lengths)]


def _has_levelled(family: str, explained: Floats) -> Mask:
    """glmnet's rules for ending a path, which differ by family."""
    now = explained[-1]
    match family:
        case "linear":
            return (now - explained[-2] < 1e-5 * now) | (now > 0.999)
        case "logistic":
            return (now - explained[-2] < 1e-5) | (now > 0.999)
        case "poisson":
            return (now - explained[-FEWEST_LAMBDAS] < 1e-4 * now) | (now > 0.999)
        case _:
            return (now - explained[-FEWEST_LAMBDAS] < 1e-3 * now) | (now > 0.99)
