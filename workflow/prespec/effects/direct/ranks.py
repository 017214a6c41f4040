"""Wilcoxon's rank-sum test, van Elteren's in strata, and the shift of Hodges and Lehmann that inverts it."""

import math
from collections.abc import Sequence

import numpy as np

from prespec.data.analysis_data import Floats
from prespec.effects.arms import Comparison, TailAreas
from prespec.effects.direct.strata import Stratum

HALVINGS = 64


class RankSum:
    """A stratum of N has the weight 1 / (N + 1). The differences between the arms' values are never all listed."""

    def __init__(self, samples: Sequence[tuple[Floats, Floats]]) -> None:
        self.samples = samples  # the two arms' values in each stratum, sorted

    @classmethod
    def of(cls, strata: Sequence[Stratum], outcome: str) -> "RankSum":
        return cls([(np.sort(first[outcome]), np.sort(second[outcome])) for first, second in strata])

    def test(self, shift: float = 0.0) -> TailAreas:
        """That the first arm is the second plus this shift."""
        return TailAreas.normal(*self.score(shift))

    def score(self, shift: float) -> tuple[float, float]:
        """The excess of the first arm's ranks, and its variance. Ties have mid-ranks."""
        excess, variance = 0.0, 0.0
        for first, second in self.samples:
            shifted = first - shift
            wins = (np.searchsorted(second, shifted, "left") + np.searchsorted(second, shifted, "right")).sum() / 2
            excess += _excess(wins, first, second)
            variance += _variance(first, second, _ties(np.append(shifted, second)))
        return excess, variance

    def statistic(self, effect: float) -> float:
        return self.test(effect).z or 0.0

    def limits(self, critical: float) -> tuple[float, float]:
        # At a shift between two differences, the only ties are within an arm.
        variance = sum(_variance(first, second, _ties(first) + _ties(second)) for first, second in self.samples)
        return self._crossing(critical * math.sqrt(variance)), self._crossing(-critical * math.sqrt(variance))

    def hodges_lehmann(self) -> Comparison:
        """The median of the differences within strata. It has no standard error."""
        return Comparison((self._crossing(1e-9) + self._crossing(-1e-9)) / 2, math.nan, self)

    def _excess_above(self, shift: float) -> float:
        return sum(_excess(np.searchsorted(y0, y1 - shift).sum(), y1, y0) for y1, y0 in self.samples)

    def _crossing(self, target: float) -> float:
        """The difference at which the weighted count of greater ones falls past the target; infinite if none."""
        if abs(target) >= sum(_excess(len(y1) * len(y0), y1, y0) for y1, y0 in self.samples):
            return -math.copysign(math.inf, target)
        low = min(first[0] - second[-1] for first, second in self.samples)
        high = max(first[-1] - second[0] for first, second in self.samples)
        low, high = low - 1 - abs(low), high + 1 + abs(high)
        for _ in range(HALVINGS):
            middle = (low + high) / 2
            low, high = (middle, high) if self._excess_above(middle) > target else (low, middle)
        return max(
            float(np.max(first - np.append(second, np.inf)[np.searchsorted(second, first - high)]))
            for first, second in self.samples
        )


def aligned_rank_statistic(groups: Sequence[RankSum]) -> float:
    """Chi-squared if separate groups have one shift: how far their scores differ at its estimate."""
    common = RankSum([sample for each in groups for sample in each.samples]).hodges_lehmann().estimate
    scores = [(excess, variance) for excess, variance in (each.score(common) for each in groups) if variance > 1e-12]
    if not scores:
        return 0.0
    excess, variance = np.array(scores).T
    return max(float(np.sum(excess**2 / variance) - excess.sum() ** 2 / variance.sum()), 0.0)


def _excess(wins: float, first: Floats, second: Floats) -> float:
    """Of the pairs in which the first arm's value is the greater, over half of all pairs; weighted."""
    return float(wins - len(first) * len(second) / 2) / (len(first) + len(second) + 1)


def _variance(first: Floats, second: Floats, ties: float) -> float:
    n = len(first) + len(second)
    return len(first) * len(second) * (n + 1 - ties / (n * (n - 1))) / (12 * (n + 1) ** 2)


def _ties(values: Floats) -> float:
    counts = np.unique(values, return_counts=True)[1].astype(float)
    return float(np.sum(counts**3 - counts))
