"""Logarithms of p-values, which stay finite and ordered where the p-values themselves underflow."""

import numpy as np
from scipy.special import betaln, chdtrc, fdtrc, gammaln

from prespec.data.analysis_data import Floats

UNDERFLOW = 1e-250
SERIES_TERMS = 40  # so far into the tail, each term is a small fraction of the last


def log_p_chi_squared(statistic: Floats, df: Floats) -> Floats:
    p = chdtrc(df, statistic)
    log_p, far = np.log(np.maximum(p, UNDERFLOW)), (p < UNDERFLOW) & (statistic < np.inf)
    if far.any():
        half, shape = statistic[far] / 2, df[far] / 2
        series = _series((shape - 1 - np.arange(SERIES_TERMS)[:, None]) / half)
        log_p[far] = (shape - 1) * np.log(half) - half - gammaln(shape) + series
    return np.where(statistic < np.inf, log_p, -np.inf)


def log_p_f(statistic: Floats, df: Floats, df_residual: Floats) -> Floats:
    p = fdtrc(df, df_residual, statistic)
    log_p, far = np.log(np.maximum(p, UNDERFLOW)), p < UNDERFLOW
    if far.any():
        a, b, term = df_residual[far] / 2, df[far] / 2, np.arange(SERIES_TERMS)[:, None]
        odds = a / (b * statistic[far])
        series = _series((b - 1 - term) * odds / (a + 1 + term))
        log_p[far] = -a * np.log1p(1 / odds) - (b - 1) * np.log1p(odds) - np.log(a) - betaln(a, b) + series
    return log_p


def _series(ratios: Floats) -> Floats:
    """The log of 1 + r1 + r1 r2 + ..."""
    return np.log1p(np.cumprod(ratios, axis=0).sum(axis=0))
