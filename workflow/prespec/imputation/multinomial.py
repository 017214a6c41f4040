"""A weak prior for a multinomial logistic regression, and a draw from its posterior."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.linalg.lapack import dpotrs, dtrtrs
from scipy.special import softmax

from prespec.data.analysis_data import Floats
from prespec.errors import FitFailure
from prespec.estimation.multinomial import fit_multinomial, log_odds
from prespec.imputation.linear import CROWDED, is_crowded

PRIOR_SD = 2.5  # of a log odds ratio: for an indicator, or for one standard deviation
LEAST_OWN_SHARE = 0.01
SETTLED = 0.05  # a score statistic; the step that follows leaves an error far below the spread of the draw
HELD = 0.5  # how far one step without the prior would move a log odds ratio
SPARSE = 10  # rows of the rarest level, for each column
RESCALINGS = 10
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
    prior = np.tile(held_tighter(precision, len(X)), len(indicators))
    fit = fit_multinomial(X, indicators, weights, SETTLED, prior, start)
    if not fit.converged:
        raise FitFailure("no convergence", "A logistic imputation model did not converge.")
    mode = fit.coefficients
    noise = dtrtrs(fit.factor, rng.standard_normal(mode.size))[0].reshape(mode.shape)
    without_prior = dpotrs(fit.factor, prior * (mode - fit.last_step).ravel())[0]
    held = np.abs(without_prior * np.sqrt(prior) * PRIOR_SD).max() > HELD
    return LevelsDraw(mode, mode + noise, CROWDED if is_crowded(*X.shape) else SEPARATED if held else None)


def keeping_totals(found: LevelsDraw, X: Floats, weights: Floats) -> Floats:
    """The draw, with intercepts that take back what the link's curvature adds to a rare level.

    Normal draws of twenty slopes from twenty events would raise the risk by half, as the exact posterior does not.
    """
    at_mode = log_odds(found.mode, X)
    chances, change = softmax(at_mode, axis=0), log_odds(found.drawn, X) - at_mode
    totals, drawn = chances @ weights, found.drawn.copy()
    if totals.min() >= SPARSE * X.shape[1]:
        return drawn
    target = np.log(totals) + (chances * (change - np.sum(chances * change, axis=0))) @ weights / totals
    for _ in range(RESCALINGS):
        lacking = target - np.log(softmax(log_odds(drawn, X), axis=0) @ weights)
        drawn[:, 0] += lacking[1:] - lacking[0]
    return drawn
