"""Imputations that keep the analysis's shape: its curves and products, or the logarithmic link of counts.

A regression of a predictor on the outcome would flatten it. Instead, candidates come from the predictor's model given
the other predictors, and are weighted by the likelihood of the row's outcome (Bartlett and others 2015), and of
its auxiliary variables.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from prespec.data.analysis_data import Floats, Index
from prespec.imputation.conditional import NEIGHBOURS, Conditional, Drawn
from prespec.imputation.layout import Completion
from prespec.imputation.linear import draw_linear
from prespec.imputation.matching import Donors
from prespec.imputation.multinomial import log_odds
from prespec.imputation.outcome import DrawnResponse
from prespec.imputation.scale import better_scale

CANDIDATES = 15
STRETCH = 0.1  # a standard deviation, on the log scale


def draw_compatible(
    prior: Conditional, likelihoods: Sequence[DrawnResponse], completion: Completion, at: Index, rng: Generator
) -> Drawn:
    """`prior` is fitted to every row, without the responses whose likelihoods these are."""
    matrix, values, present = completion.matrix, completion.rows[prior.name], completion.matrix.take(at, axis=0)
    if prior.has_levels:
        candidates = np.repeat(prior.seen[:, None], len(at), axis=1)
        log_weights = log_odds(prior.level_coefficients(matrix, values, rng), present.take(prior.used, axis=1))
    else:
        # With the present value among the candidates, a few are enough: the chain's limit is the exact distribution.
        if any(prior.name == each.person_time for each in likelihoods):
            # The longest times weigh the most, and have too few neighbours or observed values to keep to.
            proposed = np.exp(_propose(prior, matrix, np.log(values), at, len(values), rng))
        else:
            prior.scale = scale = prior.scale or better_scale(matrix.take(prior.used, axis=1), values)
            proposed = prior.plausible(scale.invert(_propose(prior, matrix, scale.apply(values), at, NEIGHBOURS, rng)))
        candidates = np.vstack([values[at], proposed])
        log_weights = np.zeros(candidates.shape)
    reach = completion.coding.layout.reach(prior.name)
    trial = completion.trial(prior.name, np.tile(at, len(candidates)), candidates.ravel())
    change = completion.coding.moved(reach, trial).reshape(*candidates.shape, -1) - present.take(reach.columns, axis=1)
    for each in likelihoods:
        eta = present @ each.slopes.T + change @ each.slopes.T[reach.columns]
        if each.person_time:
            eta += np.log(trial[each.person_time]).reshape(eta.shape)
        with np.errstate(over="ignore", divide="ignore"):
            log_weights += np.maximum(each.log(completion.rows, at, eta), -1e300)
    if prior.has_levels:
        return prior.choose(log_weights, rng)
    chosen = (log_weights + rng.gumbel(size=log_weights.shape)).argmax(axis=0)
    return Drawn(candidates[chosen, np.arange(len(at))])


def _propose(prior: Conditional, matrix: Floats, values: Floats, at: Index, neighbours: int, rng: Generator) -> Floats:
    """A row's predicted mean plus its neighbours' residuals."""
    line = draw_linear(matrix, prior.used, values, prior.counts, rng)
    fitted, means, prior.safeguard = matrix @ line.estimate, matrix[at] @ line.drawn, line.safeguard
    donors = Donors(fitted, prior.counts, neighbours, rng).draw(means, rng, CANDIDATES)
    # Stretched at random, with their variance kept, residuals can reach a tail whose rows all lack the variable.
    stretch = np.exp(STRETCH * rng.standard_normal(donors.shape) - STRETCH**2)
    return means + (values - fitted)[donors] * stretch
