"""Counts with more zeros than a negative binomial gives, as where some people are never at risk.

Without them in the model, each zero would be blamed on the row's missing predictors, which biases their slopes.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from prespec.data.analysis_data import Floats
from prespec.families.likelihood import Likelihood

EM_STEPS = 8
POISSON_THETA = 20  # beyond this, counts are too little dispersed to hold extra zeros
LEAST_GAIN = 1.0  # in log likelihood, as AIC asks of one parameter


@dataclass
class ExtraZeros:
    """Which zeros are extra is drawn along with the parameters. A share of 0 stays so."""

    share: float = 0.0
    log_chance: Floats | float = 0.0  # of a zero from the negative binomial, by row

    def follow(self, likelihood: Likelihood, nuisance: Floats, eta: Floats) -> None:
        if self.share:
            self.log_chance = log_inflated(np.zeros(1), likelihood.predictor(nuisance, eta), nuisance[1], 0)

    def chances(self, y: Floats) -> Floats:
        """That each row is an extra zero."""
        return (y == 0) * self.share / (self.share + (1 - self.share) * np.exp(self.log_chance))

    def draw_weights(self, likelihood: Likelihood, rng: Generator) -> Floats:
        """The rows' weights without the extra zeros, whose share is drawn too."""
        extra = likelihood.weights * (rng.random(len(likelihood.y)) < self.chances(likelihood.y))
        self.share = rng.beta(1 + extra.sum(), 1 + (likelihood.weights - extra).sum())
        return likelihood.weights - extra


def find_extra_zeros(likelihood: Likelihood, X: Floats, fit: Callable[[Floats], Floats]) -> ExtraZeros:
    """By EM, where they fit better. `fit` gives a negative binomial's parameters for some weights."""
    y, weights = likelihood.y, likelihood.weights
    nuisance, slopes = np.split(fit(weights), [2])
    zeros, plain = ExtraZeros(weights @ (y == 0) / weights.sum()), likelihood.evaluate(nuisance, X @ slopes).loglik
    if not 0 < zeros.share < 1 or nuisance[1] > np.log(POISSON_THETA):
        return ExtraZeros()
    for _ in range(EM_STEPS):
        zeros.follow(likelihood, nuisance, X @ slopes)
        extra = weights * zeros.chances(y)
        zeros.share = extra.sum() / weights.sum()
        nuisance, slopes = np.split(fit(weights - extra), [2])
    log_means = likelihood.predictor(nuisance, X @ slopes)
    inflation = weights @ (
        log_inflated(y, log_means, nuisance[1], zeros.share) - log_inflated(y, log_means, nuisance[1], 0)
    )
    return zeros if likelihood.evaluate(nuisance, X @ slopes).loglik + inflation > plain + LEAST_GAIN else ExtraZeros()


def log_inflated(y: Floats, log_means: Floats, log_theta: float, share: float) -> Floats:
    """The log likelihood, less what a positive count has whatever its mean."""
    plain = y * log_means - (y + np.exp(log_theta)) * np.logaddexp(0, log_means - log_theta)
    if not share:
        return plain
    plain = plain + np.log1p(-share)
    return np.where(y == 0, np.logaddexp(np.log(share), plain), plain)
