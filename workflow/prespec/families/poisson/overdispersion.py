"""Whether counts vary more than a Poisson model says, so that its own standard errors would be too small."""

import numpy as np
from scipy.special import chdtrc, ndtr

from prespec.estimation.diagnostics.dispersion import MATERIAL
from prespec.estimation.diagnostics.score_test import ALPHA
from prespec.estimation.influence import Influence


def is_overdispersed(influence: Influence) -> bool:
    """By Pearson's statistic, or by Dean and Lawless's, which sees an excess that lies in the few largest counts."""
    fit, leverage = influence.fit, influence.leverage
    assert leverage is not None
    y, weights, mean = fit.likelihood.y, fit.likelihood.weights, np.maximum(fit.expected, 1e-300)
    df = float(fit.likelihood.n) - len(fit.parameters)
    if df < 1:
        return False
    squares = (y - mean) ** 2
    pearson = weights @ (squares / mean)
    if pearson > MATERIAL * df and chdtrc(df, pearson) < ALPHA:
        return True
    score = weights @ (squares - y + leverage * mean) / np.sqrt(2 * weights @ mean**2)
    return bool(weights @ squares > MATERIAL * weights @ (mean * (1 - leverage)) and ndtr(-score) < ALPHA)
