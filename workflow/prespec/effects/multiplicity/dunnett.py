"""Dunnett's single-step test, for contrasts with any correlations.

A multivariate t vector is a radius times a direction. Along each direction the chance that the greatest statistic
exceeds a value is an F probability, so only the directions need numerical integration, which uses fixed Sobol points.
"""

import math
from functools import cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtrc, fdtrc, ndtri, stdtr

from prespec.arrays import Floats
from prespec.effects.multiplicity.family import Adjustment, FamilyOfTests
from prespec.estimation.wald import upper_quantile

DIRECTIONS = 2**17
BINS = 4096


def dunnett(family: FamilyOfTests) -> Adjustment:
    """A contrast with no statistic can never be rejected, so it costs the others nothing."""
    joint, adjusted, levels = family.statistics, np.ones(len(family.p)), np.full(len(family.p), family.alpha)
    if joint is None or not (known := np.flatnonzero(np.isfinite(joint.values))).size:
        return Adjustment(adjusted.tolist())
    greatest = GreatestStatistic(joint.correlations[np.ix_(known, known)], two_sided=joint.sides == "two")
    values = {"two": abs(joint.values), "greater": joint.values, "less": -joint.values}[joint.sides]
    for at in known:
        adjusted[at] = greatest.exceeds(values[at], joint.df[at])
        levels[at] = greatest.single_level(family.alpha, joint.df[at])
    return Adjustment(adjusted.tolist(), levels=levels.tolist())


class GreatestStatistic:
    """The null distribution of the greatest of several t statistics, or of their absolute values."""

    def __init__(self, correlations: Floats, two_sided: bool) -> None:
        spreads, axes = np.linalg.eigh(correlations)
        kept = spreads > 1e-10
        self.count, self.rank, self.tails = len(correlations), int(kept.sum()), 2 if two_sided else 1
        # Projecting the points makes the result the same whatever signs the eigenvectors have.
        normal = _normal_points(self.count) @ axes[:, kept]
        radii = np.maximum(np.linalg.norm(normal, axis=1), 1e-12)
        slopes = (normal / radii[:, None]) @ (axes[:, kept] * np.sqrt(spreads[kept])).T
        slopes = abs(slopes) if two_sided else np.vstack([slopes, -slopes])
        self._greatest, self._single = _binned(slopes.max(axis=1)), _binned(slopes.ravel())

    def exceeds(self, value: float, df: float) -> float:
        """As a multiple of one statistic's exact chance, which cancels most of the error in the far tail."""
        single = self.tails * float(stdtr(df, -value))
        integrated = self._integral(self._single, value, df)
        multiple = self._integral(self._greatest, value, df) / integrated if integrated else self.count
        return min(single * min(max(multiple, 1), self.count), 1.0)

    def single_level(self, alpha: float, df: float) -> float:
        """The level of each test at which the chance that any rejects is alpha."""

        def excess(level: float) -> float:
            return self.exceeds(upper_quantile(df, level / self.tails), df) - alpha

        return float(brentq(excess, 0.99 * alpha / self.count, 1.01 * alpha, xtol=1e-10 * alpha))

    def _integral(self, binned: tuple[Floats, Floats], value: float, df: float) -> float:
        slopes, shares = binned
        squares = (value / slopes) ** 2
        beyond = chdtrc(self.rank, squares) if math.isinf(df) else fdtrc(self.rank, df, squares / self.rank)
        return float(shares @ (beyond * (slopes > 0) if value >= 0 else np.where(slopes > 0, 1, 1 - beyond)))


@cache
def _normal_points(dimensions: int) -> Floats:
    """Unscrambled, so that no seed enters; each is moved to the middle of its cell."""
    from scipy.stats.qmc import Sobol

    return ndtri(Sobol(dimensions, scramble=False).random(DIRECTIONS) + 0.5 / DIRECTIONS)


def _binned(slopes: Floats) -> tuple[Floats, Floats]:
    """The mean and the share of the slopes in each narrow bin from -1 to 1."""
    bins = ((slopes + 1) * (BINS / 2)).astype(int)
    counts = np.bincount(bins)
    means = np.bincount(bins, slopes)[counts > 0] / counts[counts > 0]
    return np.where(abs(means) < 1e-12, 1e-12, means), counts[counts > 0] / len(slopes)
