"""The cross-validated deviance along a path, as cv.glmnet measures it."""

from dataclasses import dataclass

import numpy as np

from prespec.data.analysis_data import Floats, Index
from prespec.estimation.likelihoods import likelihood_of
from prespec.families.glm import GLM
from prespec.kernels.compiled import LOOPS
from prespec.prediction.deviance import NO_PARAMETERS, row_deviance
from prespec.prediction.missing_information import CompletedSets
from prespec.prediction.path import CoefficientPath, trace_paths
from prespec.prediction.problem import PenalisedProblem

FEWEST_IN_A_FOLD = 3  # with fewer rows than this to a fold, the standard error comes from the rows themselves


@dataclass(frozen=True)
class TuningCurve:
    mix: float
    path: CoefficientPath  # on all the rows
    deviance: Floats
    se: Floats

    @property
    def least(self) -> int:
        return int(np.argmin(self.deviance))

    @property
    def within_one_se(self) -> int:
        return int(np.argmax(self.deviance <= (self.deviance + self.se)[self.least]))


def cross_validate(
    problem: PenalisedProblem, fold: Index, mix: float, sets: CompletedSets | None = None
) -> TuningCurve:
    """With the `sets` of a stack of imputations, the deviance is charged for the missing information."""
    # Fold -1 holds out no row, and gives the path whose lambdas the others are read at.
    weights = problem.rows.weights * (fold != np.arange(-1, fold.max() + 1)[:, None])
    completed = [problem.rows.weights * sets.multipliers] if sets else []
    whole, *others = trace_paths(problem, np.vstack([weights, *completed]), mix)
    found = [path.at(whole.lambdas) for path in others]
    parameters, refits = found[: len(weights) - 1], found[len(weights) - 1 :]
    large_folds = len(problem.rows) > (len(problem.columns) + 2) * len(parameters)
    if not isinstance(likelihood := problem.likelihood, GLM):
        losses, sizes, count = _partial_deviance(problem, fold, parameters)
    elif problem.model.type.least_squares and large_folds:
        losses, sizes, count = _squared_error(problem, fold, parameters)
    else:
        losses, sizes, count = _deviance(problem, likelihood, fold, parameters)
    mean = sizes @ losses / sizes.sum()
    se = np.sqrt(sizes @ (losses - mean) ** 2 / sizes.sum() / (count - 1))
    if sets:
        refitted = (_linear(problem, each) for each in refits)
        mean += sets.optimism(problem.model, problem.rows, _linear(problem, whole.parameters), refitted)
    # A fold's model can be so wild that its deviance overflows. Such a lambda is never the best.
    mean[~np.isfinite(mean)] = np.inf
    return TuningCurve(mix, whole, mean, se)


def _linear(problem: PenalisedProblem, parameters: Floats) -> Floats:
    """Lambdas by rows."""
    intercept, slopes = np.hsplit(parameters, [-len(problem.columns)])
    linear, offset = slopes @ problem.columns + intercept.sum(axis=1, keepdims=True), problem.likelihood.offset
    return linear if offset is None else linear + offset


def _deviance(
    problem: PenalisedProblem, likelihood: GLM, fold: Index, parameters: list[Floats]
) -> tuple[Floats, Floats, float]:
    """The mean deviance of each fold at each lambda, the folds' sizes, and how many they are."""
    rows, y, offset = problem.rows, likelihood.y, likelihood.offset
    losses, weights = [], []
    for held_out, fitted in enumerate(parameters):
        at = np.flatnonzero(fold == held_out)
        eta = problem.columns.take(at, axis=1).T @ fitted[:, 1:].T
        eta += fitted[:, 0] if offset is None else fitted[:, 0] + offset[at, None]
        losses.append(row_deviance(likelihood, y[at, None], likelihood.link.inverse(eta)))
        weights.append(rows.weights[at])
    if rows.weights.sum() < FEWEST_IN_A_FOLD * len(parameters):
        return np.vstack(losses), np.hstack(weights), rows.weights.sum()
    sizes = np.bincount(fold, rows.weights).astype(float)
    return np.array(list(map(np.dot, weights, losses))) / sizes[:, None], sizes, len(parameters)


def _squared_error(problem: PenalisedProblem, fold: Index, parameters: list[Floats]) -> tuple[Floats, Floats, float]:
    """The same for least squares, from the cross-products that the fits needed, which are fewer than the rows."""
    residuals = np.full((len(parameters), len(parameters[0]), len(problem.products)), -1.0)
    residuals[..., :-1] = parameters
    residuals[..., 0] -= problem.mean_outcome
    products = np.array([problem.products_in(fold == held_out) for held_out in range(len(parameters))])
    sizes = products[:, 0, 0]
    return np.vecdot(residuals @ products, residuals) / sizes[:, None], sizes, len(parameters)


def _partial_deviance(problem: PenalisedProblem, fold: Index, parameters: list[Floats]) -> tuple[Floats, Floats, float]:
    """A fold has too few rows for risk sets of its own, so its deviance is what it adds to that of the rest."""
    rows, whole = problem.rows, problem.likelihood
    rest = rows.weights * (fold != np.arange(len(parameters))[:, None])
    saturated, added = whole.saturated_loglik(), np.empty((len(parameters), len(parameters[0])))
    for held_out, slopes in enumerate(parameters):
        eta, others = slopes @ problem.columns, likelihood_of(problem.model, rows, rest[held_out], backend=LOOPS)
        loglik = whole.loglik(NO_PARAMETERS, eta) - others.loglik(NO_PARAMETERS, eta)
        added[held_out] = 2 * (saturated - others.saturated_loglik() - loglik)
    events = (rows.weights - rest) @ whole.y
    return added / np.maximum(events, 1)[:, None], events, len(parameters)
