"""Degrees of freedom and F tests that allow for a covariance having been estimated, in any linear mixed model."""

import math
from dataclasses import dataclass

import numpy as np

from prespec.arrays import Floats
from prespec.estimation.wald import joint_test
from prespec.results.estimates import JointTest


@dataclass(frozen=True)
class Satterthwaite:
    """The coefficients' covariance is root @ root.T, and its derivative by a parameter is root @ slope @ root.T."""

    root: Floats
    slopes: Floats  # for uncorrelated parameters whose standard errors are 1

    @classmethod
    def of(cls, root: Floats, slopes: Floats, parameter_root: Floats) -> "Satterthwaite":
        """From the slopes by any parameters, and a root of their covariance."""
        return cls(root, np.tensordot(parameter_root.T, slopes, 1))

    def df(self, weights: Floats) -> Floats:
        whitened = weights.reshape(-1, len(self.root)) @ self.root
        gradient = np.sum(whitened @ self.slopes * whitened, axis=-1)
        with np.errstate(invalid="ignore"):
            df = 2 * np.sum(whitened**2, axis=-1) ** 2 / np.sum(gradient**2, axis=0)
        return df.reshape(weights.shape[:-1])

    def test(self, weights: Floats, statistic: float) -> JointTest:
        """Fai and Cornelius's (1996) combination of the degrees of freedom of independent contrasts."""
        each = self.df(np.linalg.svd(weights @ self.root, full_matrices=False).U.T @ weights)
        if each.min() <= 2:
            return joint_test(statistic, len(weights), float(each.min()))
        mean = float(np.sum(each / (each - 2)))
        return joint_test(statistic, len(weights), 2 * mean / (mean - len(weights)))


class KenwardRoger(Satterthwaite):
    """For statistics made with the adjusted covariance. One contrast has Satterthwaite's degrees of freedom."""

    def test(self, weights: Floats, statistic: float) -> JointTest:
        """Kenward and Roger (1997), section 4, whose symbols these are."""
        count = len(weights)
        if count == 1:
            return super().test(weights, statistic)
        span = np.linalg.qr((weights @ self.root).T).Q
        within = span.T @ self.slopes @ span
        a1, a2 = np.sum(np.trace(within, axis1=1, axis2=2) ** 2), np.sum(within**2)
        b, g = (a1 + 6 * a2) / (2 * count), ((count + 1) * a1 - (count + 4) * a2) / ((count + 2) * a2)
        c1, c2, c3 = np.array([g, count - g, count + 2 - g]) / (3 * count + 2 * (1 - g))
        with np.errstate(divide="ignore", invalid="ignore"):
            mean = 1 / (1 - a2 / count)
            variance = 2 / count * (1 + c1 * b) / ((1 - c2 * b) ** 2 * (1 - c3 * b))
            df = 4 + (count + 2) / (count * variance / (2 * mean**2) - 1)
            scale = df / (mean * (df - 2))
        if not (df > 0 and 0 < scale < math.inf):  # no F distribution has these moments
            return joint_test(math.nan, count, math.nan)
        return joint_test(scale * statistic, count, float(df))
