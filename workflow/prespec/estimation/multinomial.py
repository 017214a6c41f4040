"""Multinomial logistic regression, of which the binary is a case. Coefficients are for the levels after the first."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from prespec.data.analysis_data import Floats

MAX_STEPS = 200


class MultinomialFit(NamedTuple):
    coefficients: Floats  # levels by columns
    last_step: Floats
    factor: Floats  # its upper triangle is the Cholesky factor of the information, from before the last step
    converged: bool


def fit_multinomial(
    X: Floats,
    indicators: Floats,
    weights: Floats,
    tolerance: float,
    precision: Floats | None = None,
    start: Floats | None = None,
) -> MultinomialFit:
    """By Newton's method, until the score statistic is under `tolerance`.

    `indicators` are of the levels after the first, by rows. `precision` is that of a normal prior on each coefficient.
    """
    shape = (len(indicators), X.shape[1])
    coefficients = np.zeros(shape) if start is None else start
    prior = np.zeros(coefficients.size) if precision is None else precision
    observed, step, factor, floor = (indicators * weights) @ X, np.zeros(shape), np.zeros((0, 0)), -np.inf
    for _ in range(MAX_STEPS):
        # Scaled, not capped: under a cap, a wild step would seem to raise the posterior.
        linear = coefficients @ X.T
        greatest = linear.max(axis=0, initial=0)
        odds = np.exp(linear - greatest)
        total, shrinkage = np.exp(-greatest) + odds.sum(axis=0), prior * coefficients.ravel()
        loglik = np.vdot(observed, coefficients) - weights @ (greatest + np.log(total))
        posterior = loglik - shrinkage @ coefficients.ravel() / 2
        if posterior < floor:
            step = step / 2
            coefficients = coefficients - step
            continue
        shares = odds / total
        score = (observed - (shares * weights) @ X).ravel() - shrinkage
        factor, solved, singular = dposv(multinomial_information(X, shares, weights) + np.diag(prior), score)
        if singular:
            break
        floor, step = posterior - 1e-9 * abs(posterior), solved.reshape(shape)
        coefficients = coefficients + step
        if score @ solved < tolerance:
            return MultinomialFit(coefficients, step, factor, converged=True)
    return MultinomialFit(coefficients, step, factor, converged=False)


def log_odds(coefficients: Floats, X: Floats) -> Floats:
    """Of every level against the first, by rows."""
    return np.concatenate([np.zeros((1, len(X))), coefficients @ X.T])


def multinomial_information(X: Floats, shares: Floats, weights: Floats) -> Floats:
    """`shares` are the probabilities of the levels after the first, by rows."""
    if len(shares) == 1:
        return (X.T * (weights * shares[0] * (1 - shares[0]))) @ X
    count, width = len(shares), X.shape[1]
    blocks = np.empty((count, width, count, width))
    for one in range(count):
        for other in range(one + 1):
            curvature = weights * shares[one] * ((one == other) - shares[other])
            blocks[one, :, other] = blocks[other, :, one] = (X.T * curvature) @ X
    return blocks.reshape(count * width, -1)
