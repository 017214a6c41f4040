"""Intervals and tests from estimates and their standard errors. Infinite degrees of freedom give z and chi-squared."""

import math

from scipy.special import chdtrc, fdtrc, ndtr, ndtri, stdtr, stdtrit

from prespec.files import Record
from prespec.plan.schema.inference import Inference


def critical_value(df: float, level: float) -> float:
    """The standard errors that a two-sided interval reaches on each side."""
    tail = (1 - level) / 2
    return -float(ndtri(tail) if math.isinf(df) else stdtrit(df, tail))


def wald(estimate: float, se: float, df: float, inference: Inference) -> Record:
    """The interval at the plan's level, and the two-sided test of zero."""
    estimate, se = float(estimate), float(se)
    reach = critical_value(df, inference.level) * se
    statistic = estimate / se if se > 0 else math.nan
    tail = ndtr(-abs(statistic)) if math.isinf(df) else stdtr(df, -abs(statistic))
    return {
        "estimate": estimate,
        "se": se,
        "ci_low": estimate - reach,
        "ci_high": estimate + reach,
        "statistic": statistic,
        "p": 2 * float(tail),
    }


def chi_squared_test(statistic: float, df: int) -> Record:
    statistic = max(float(statistic), 0.0)
    return {"statistic": statistic, "df": df, "p": float(chdtrc(df, statistic))}


def joint_test(statistic: float, df: int, df_residual: float) -> Record:
    """A Wald statistic as chi-squared, or divided by its degrees of freedom as F."""
    if math.isinf(df_residual):
        return chi_squared_test(statistic, df)
    ratio = float(statistic) / df
    return {"statistic": ratio, "df": df, "df_residual": df_residual, "p": float(fdtrc(df, df_residual, ratio))}
