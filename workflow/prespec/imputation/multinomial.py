"""A multinomial logistic regression, of which the binary is a case, with a draw from its posterior."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.linalg.lapack import dposv, dtrtrs

from prespec.data.analysis_data import Floats
from prespec.errors import FitFailure
from prespec.imputation.linear import CROWDED, is_crowded

PRIOR_SD = 2.5  # of a log odds ratio: for an indicator, or for one standard deviation
LEAST_OWN_SHARE = 0.01
SETTLED = 0.05  # a score statistic; the step that follows leaves an error far below the spread of the draw
MAX_STEPS = 200
HELD = 0.5  # how far one step without the prior would move a log odds ratio
SEPARATED = "The observed values are separated or sparse, so the weak prior kept the estimates finite"


class LevelsDraw(NamedTuple):
    """Coefficients are for the levels after the first, by columns."""

    mode: Floats
    drawn: Floats
    safeguard: str | None


def prior_precision(X: Floats) -> Floats:
    """The prior is on what each column adds to the others, so that it does not flatten a product or a curve."""
    gram = X.T @ X
    length = np.sqrt(np.maximum(gram.diagonal(), 1e-300))
    inflation = np.linalg.inv(gram / np.outer(length, length) + 1e-6 * np.eye(len(gram))).diagonal()
    precision = np.maximum(1 / inflation, LEAST_OWN_SHARE) / PRIOR_SD**2
    precision[0] = 1e-4
    return precision


def held_tighter(precision: Floats, rows: int) -> Floats:
    """With too few rows for the columns, a prior under which the linear predictor's spread is about 2."""
    return (
        np.append(precision[0], [len(precision) / 4] * (len(precision) - 1))
        if is_crowded(rows, len(precision))
        else precision
    )


def draw_levels(
    X: Floats, indicators: Floats, weights: Floats, precision: Floats, start: Floats | None, rng: Generator
) -> LevelsDraw:
    """From the normal approximation at the mode. `indicators` are of the levels after the first, by rows."""
    shape = (len(indicators), X.shape[1])
    mode, prior = np.zeros(shape) if start is None else start, np.tile(held_tighter(precision, len(X)), shape[0])
    observed, step, best = (indicators * weights) @ X, np.zeros(shape), -np.inf
    for _ in range(MAX_STEPS):
        odds = np.exp(np.minimum(mode @ X.T, 300))
        total, pull = 1 + odds.sum(axis=0), prior * mode.ravel()
        posterior = np.vdot(observed, mode) - weights @ np.log(total) - pull @ mode.ravel() / 2
        if posterior < best:
            step = step / 2
            mode = mode - step
            continue
        shares = odds / total
        score = (observed - (shares * weights) @ X).ravel() - pull
        root, solved, _ = dposv(_information(X, shares, weights) + np.diag(prior), np.array([score, pull]).T)
        best, step = posterior, solved[:, 0].reshape(shape)
        mode = mode + step
        if score @ solved[:, 0] < SETTLED:
            noise = dtrtrs(root, rng.standard_normal(mode.size))[0].reshape(shape)
            held = np.abs(solved[:, 1] * np.sqrt(prior) * PRIOR_SD).max() > HELD
            return LevelsDraw(mode, mode + noise, CROWDED if is_crowded(*X.shape) else SEPARATED if held else None)
    raise FitFailure("no convergence", "A logistic imputation model did not converge.")


def log_odds(coefficients: Floats, X: Floats) -> Floats:
    """Of every level against the first, by rows."""
    return np.concatenate([np.zeros((1, len(X))), coefficients @ X.T])


def _information(X: Floats, shares: Floats, weights: Floats) -> Floats:
    if len(shares) == 1:
        return (X.T * (weights * shares[0] * (1 - shares[0]))) @ X
    count, width = len(shares), X.shape[1]
    blocks = np.empty((count, width, count, width))
    for one in range(count):
        for other in range(one + 1):
            curvature = weights * shares[one] * ((one == other) - shares[other])
            blocks[one, :, other] = blocks[other, :, one] = (X.T * curvature) @ X
    return blocks.reshape(count * width, -1)
