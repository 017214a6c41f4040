"""Whether counts vary as much as their family says."""

import numpy as np
from scipy.special import chdtrc, ndtr

from prespec.arrays import Floats
from prespec.estimation.diagnostics.score_test import ALPHA
from prespec.estimation.fitting import Fit
from prespec.estimation.wald import chi_squared_test
from prespec.results.base import Check
from prespec.results.diagnostics import DispersionTest

MATERIAL = 1.15  # the ratio of variances at which a 95% interval covers 93%
TITLE = "Overdispersion"
SATURATED = Check.of(TITLE, True, "The model has a parameter for every observation, so dispersion cannot be judged.")


def pearson_test(fit: Fit, variance: Floats) -> DispersionTest:
    df = round(fit.likelihood.n) - len(fit.coordinates) - 1
    pearson = float(fit.likelihood.weights @ ((fit.likelihood.y - fit.expected) ** 2 / variance.clip(min=1e-300)))
    return DispersionTest.of_parts(chi_squared_test(pearson, df), ratio=pearson / df if df > 0 else None)


def describe_ratio(ratio: float) -> str:
    return f"Pearson’s statistic is {ratio:.2f} times its degrees of freedom."


def exceeds_poisson(y: Floats, weights: Floats, mean: Floats, leverage: Floats) -> bool:
    """By Pearson's statistic, or by Dean and Lawless's, which sees an excess that lies in the few largest counts."""
    df = round(float(weights @ (1 - leverage)), 6)
    if df < 1:
        return False
    squares = (y - mean) ** 2
    pearson = weights @ (squares / mean)
    if pearson > MATERIAL * df and chdtrc(df, pearson) < ALPHA:
        return True
    score = weights @ (squares - y + leverage * mean) / np.sqrt(2 * weights @ mean**2)
    return bool(weights @ squares > MATERIAL * weights @ (mean * (1 - leverage)) and ndtr(-score) < ALPHA)
