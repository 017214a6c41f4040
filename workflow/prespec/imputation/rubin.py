"""Rubin's rules: estimates from several completed data sets, combined."""

import math
from dataclasses import dataclass, replace

import numpy as np

from prespec.data.analysis_data import Floats
from prespec.estimation.wald import joint_test
from prespec.results.estimates import JointTest

MOST_AVERAGED = 0.5  # of the complete-data variance; one imputed row with a vast weight could suggest more


@dataclass(frozen=True)
class Pooled:
    estimate: float
    within: float
    between: float
    count: int
    df_complete: float
    averaged: float = 0.0  # further variance between the imputations, which adds only Monte Carlo error

    @property
    def variance(self) -> float:
        return self.within + (1 + 1 / self.count) * self.between

    @property
    def share_missing(self) -> float:
        """The share of the variance that is due to the missing values."""
        return 1 - self.within / self.variance if self.variance > 0 else 0.0

    @property
    def df(self) -> float:
        """Barnard and Rubin's (1999). Where nothing was imputed, those of the complete data."""
        if self.count == 1 or math.isnan(self.df_complete):
            return self.df_complete
        uncertain = math.hypot(self.share_missing, self.averaged / self.variance if self.averaged else 0.0)
        return _barnard_rubin(uncertain**2 / (self.count - 1), self.share_missing, self.df_complete)

    def allowing_for(self, estimates: Floats) -> "Pooled":
        """`estimates` are as they were before `averaging_excess`."""
        further = float(np.var(estimates, ddof=1)) - self.between
        return replace(self, averaged=further) if further > 0 else self

    def record(self) -> dict[str, float]:
        """The degrees of freedom, the fraction of missing information, and the estimate's Monte Carlo error."""
        share, df = self.share_missing, self.df
        fmi = share + 2 * (1 - share) / (df + 3) if self.count > 1 else 0.0
        return {"df": df, "fmi": fmi, "monte_carlo_se": math.sqrt((self.between + self.averaged) / self.count)}


def pool(estimates: Floats, variances: Floats | float, df_complete: float) -> Pooled:
    between = float(np.var(estimates, ddof=1)) if len(estimates) > 1 else 0.0
    return Pooled(float(np.mean(estimates)), float(np.mean(variances)), between, len(estimates), df_complete)


def averaging_excess(estimates: Floats, excess: Floats, within: Floats) -> tuple[Floats, Floats]:
    """The estimates and complete-data covariance for which Rubin's rules hold, though the analysis is not efficient.

    Each estimate is that of an efficient regression plus an excess; both are imputations by quantities. The mean over
    the imputations averages away what was imputed of the excess, so its variance between them is to be subtracted.
    Rubin's rules would add it (Meng 1994; Xie and Meng 2017).
    """
    at = np.flatnonzero(np.isfinite(estimates + excess).all(axis=0) & (within.diagonal() > 0))
    if not len(at):
        return estimates, within
    count, block, scale = len(estimates), np.ix_(at, at), np.sqrt(within.diagonal()[at])
    imputed, steady, left = excess[:, at] - excess[:, at].mean(axis=0), estimates.copy(), within.copy()
    steady[:, at] -= imputed
    # The limit holds in every direction, so that what is left is still a covariance.
    root = covariance_root(within[block] / np.outer(scale, scale))
    whitened = imputed / scale @ np.linalg.pinv(root).T / math.sqrt(count - 1)
    _, spreads, directions = np.linalg.svd(whitened, full_matrices=False)
    averaged = scale[:, None] * root @ directions.T * np.minimum(spreads, math.sqrt(MOST_AVERAGED))
    # Finitely many imputations leave some of it.
    left[block] += imputed.T @ imputed / (count - 1) / count - averaged @ averaged.T
    return steady, left


def covariance_root(covariance: Floats) -> Floats:
    spreads, directions = np.linalg.eigh(covariance)
    return directions * np.sqrt(np.where(spreads > 1e-12 * spreads[-1], spreads, 0))


def pooled_test(estimates: Floats, root: Floats, df_complete: float) -> JointTest:
    """That several quantities are all zero: the D1 statistic of Li, Raghunathan and Rubin (1991).

    `estimates` are imputations by quantities, and `root` is a square root of their mean covariance.
    """
    count, size = estimates.shape
    directions, spreads, _ = np.linalg.svd(root / np.linalg.norm(root, axis=1, keepdims=True), full_matrices=False)
    if len(spreads) < size or spreads[-1] <= 1e-12 * spreads[0]:
        return JointTest(statistic=None, df=size, p=None, test="pooled_wald")
    whitened = estimates / np.linalg.norm(root, axis=1) @ directions / spreads
    increase = (1 + 1 / count) * float(whitened.var(axis=0, ddof=1).mean()) if count > 1 else 0.0
    statistic = float(np.sum(whitened.mean(axis=0) ** 2)) / (1 + increase)
    # For one quantity, the test is that of its interval.
    single = size == 1 or count == 1
    df = pool(whitened[:, 0], 1.0, df_complete).df if single else _test_df(increase, size, count, df_complete)
    return joint_test(statistic, size, df).replace(test="pooled_wald")


def _barnard_rubin(inverse: float, share: float, df_complete: float) -> float:
    """`inverse` is that of the large-sample degrees of freedom."""
    if math.isfinite(df_complete):
        inverse += (df_complete + 3) / ((df_complete + 1) * df_complete * max(1 - share, 1e-12))
    return 1 / inverse if inverse > 1e-12 else math.inf


def _test_df(increase: float, size: int, count: int, df_complete: float) -> float:
    """Reiter's (2007) for a finite sample. Where those are undefined, Li's, bounded as Barnard and Rubin's are."""
    t, share = size * (count - 1), increase / (1 + increase)
    if t <= 4:
        return _barnard_rubin(2 * share**2 / (t * (1 + 1 / size)), share, df_complete)
    a = increase * t / (t - 2)
    adjusted = df_complete * (1 - 2 / (df_complete + 3))
    c1, c2 = adjusted - 2 * (1 + a), adjusted - 4 * (1 + a)
    if math.isinf(df_complete) or c2 <= 0:
        return _barnard_rubin(a**2 / (4 * a**2 + (t - 4) * (1 + a) ** 2), share, df_complete)
    terms = (
        c1 / ((1 + a) ** 2 * c2)
        + 8 * c1 / ((1 + a) * c2**2)
        + 4 / ((1 + a) * c2)
        + 4 / (c2 * c1)
        + 16 * c1 / c2**3
        + 8 / c2**2
    )
    return 4 + 1 / (1 / c2 + a**2 * terms / (t - 4))
