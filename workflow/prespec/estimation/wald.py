"""Intervals and tests from estimates and their standard errors. Infinite degrees of freedom give z and chi-squared."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpotrf
from scipy.special import chdtrc, fdtrc, ndtr, ndtri, stdtr, stdtrit

from prespec.data.analysis_data import Floats
from prespec.errors import FitFailure
from prespec.files import Record
from prespec.plan.schema.inference import Inference


class Reference(Protocol):
    """The distributions to which Wald statistics are referred, for combinations of some parameters."""

    def df(self, weights: Floats) -> Floats:
        """Of the t statistic of each combination along the last axis. NaN says that it has no valid error."""

    def test(self, weights: Floats, statistic: float) -> Record:
        """That the combinations in the rows of `weights` are all zero, from Wald's chi-squared statistic."""


@dataclass(frozen=True)
class FixedDf:
    """The same degrees of freedom for every combination."""

    value: float

    def df(self, weights: Floats) -> Floats:
        return np.full(weights.shape[:-1], self.value)

    def test(self, weights: Floats, statistic: float) -> Record:
        return joint_test(statistic, len(weights), self.value)


def inverse_root(information: Floats) -> Floats:
    """The upper triangle R for which R @ R.T inverts the information."""
    if not information.size:
        return information
    factor, failed = dpotrf(information)
    if failed:
        raise FitFailure("singular design", "The information matrix is singular at the estimates.")
    return solve_triangular(factor, np.eye(len(factor)))


def critical_value(df: float, level: float) -> float:
    """The standard errors that a two-sided interval reaches on each side."""
    tail = (1 - level) / 2
    return -float(ndtri(tail) if math.isinf(df) else stdtrit(df, tail))


def wald(estimate: float, se: float, df: float, inference: Inference) -> Record:
    """The interval at the plan's level, and the two-sided test of zero."""
    estimate, se = float(estimate), math.nan if math.isnan(df) else float(se)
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
