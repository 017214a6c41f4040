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
from prespec.plan.schema.inference import Inference
from prespec.results.estimates import Coefficient, JointTest


class Reference(Protocol):
    """The distributions to which Wald statistics are referred, for combinations of some parameters."""

    def df(self, weights: Floats) -> Floats:
        """Of the t statistic of each combination along the last axis. NaN says that it has no valid error."""

    def test(self, weights: Floats, statistic: float) -> JointTest:
        """That the combinations in the rows of `weights` are all zero, from Wald's chi-squared statistic."""


@dataclass(frozen=True)
class FixedDf:
    """The same degrees of freedom for every combination."""

    value: float

    def df(self, weights: Floats) -> Floats:
        return np.full(weights.shape[:-1], self.value)

    def test(self, weights: Floats, statistic: float) -> JointTest:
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
    return upper_quantile(df, (1 - level) / 2)


def upper_quantile(df: float, tail: float) -> float:
    return -float(ndtri(tail) if math.isinf(df) else stdtrit(df, tail))


def wald(estimate: float, se: float, df: float, inference: Inference) -> Coefficient:
    """The interval at the plan's level, and the two-sided test of zero."""
    estimate, se = float(estimate), math.nan if math.isnan(df) else float(se)
    margin = critical_value(df, inference.level) * se
    statistic = estimate / se if se > 0 else math.nan
    tail = ndtr(-abs(statistic)) if math.isinf(df) else stdtr(df, -abs(statistic))
    low, high = estimate - margin, estimate + margin
    return Coefficient(estimate=estimate, se=se, ci_low=low, ci_high=high, statistic=statistic, p=2 * tail, df=df)


def wald_statistic(values: Floats, root: Floats) -> float:
    """From a square root of their covariance. NaN where that is singular, as with fewer clusters than values."""
    directions, spreads, _ = np.linalg.svd(root, full_matrices=False)
    if spreads[-1] <= 1e-9 * spreads[0]:
        return np.nan
    return float(np.sum((values @ directions / spreads) ** 2))


def chi_squared_test(statistic: float, df: int) -> JointTest:
    statistic = max(float(statistic), 0.0)
    return JointTest(statistic=statistic, df=df, p=chdtrc(df, statistic))


def joint_test(statistic: float, df: int, df_residual: float) -> JointTest:
    """A Wald statistic as chi-squared, or divided by its degrees of freedom as F."""
    if math.isinf(df_residual):
        return chi_squared_test(statistic, df)
    ratio = float(statistic) / df
    return JointTest(statistic=ratio, df=df, df_residual=df_residual, p=fdtrc(df, df_residual, ratio))
