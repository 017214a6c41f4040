"""A binary outcome in two arms: a 2 by 2 table for each stratum."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy.special import betaincinv, gammaln, softmax

from prespec.data.analysis_data import Floats
from prespec.effects.arms import Comparison, TailAreas
from prespec.effects.direct.strata import Stratum
from prespec.effects.score import StratifiedScore, TwoArms

AS_LIKELY = 1 + 1e-7  # tables whose probabilities differ only by rounding count alike, as in R


@dataclass(frozen=True)
class TwoByTwoTables:
    """Each field has a value for each stratum."""

    x1: Floats  # the first arm's events
    n1: Floats
    x0: Floats
    n0: Floats

    @classmethod
    def of(cls, strata: Sequence[Stratum], outcome: str) -> "TwoByTwoTables":
        counts = [[count for arm in each for count in (arm[outcome].sum(), len(arm))] for each in strata]
        return cls(*np.array(counts).T)

    @property
    def n(self) -> Floats:
        return self.n1 + self.n0

    @property
    def events(self) -> Floats:
        return self.x1 + self.x0

    @property
    def weights(self) -> Floats:
        return self.n1 * self.n0 / self.n

    def score_test(self, measure: str) -> StratifiedScore:
        cells = np.array([self.x1 / self.n1, self.x0 / self.n0, self.n1, self.n0]).T.tolist()
        return StratifiedScore([TwoArms(measure, (p1, p0), (n1, n0)) for p1, p0, n1, n0 in cells], self.weights)

    def risk_difference(self) -> Comparison:
        """Mantel and Haenszel's estimate, with Sato's (1989) standard error."""
        x1, n1, x0, n0, n, total = self.x1, self.n1, self.x0, self.n0, self.n, self.weights.sum()
        estimate = self.weights @ (x1 / n1 - x0 / n0) / total
        p = np.sum((n1**2 * x0 - n0**2 * x1 + n1 * n0 * (n0 - n1) / 2) / n**2)
        q = np.sum((x1 * (n0 - x0) + x0 * (n1 - x1)) / (2 * n))
        return Comparison(estimate, math.sqrt(max(estimate * p + q, 0)) / total, self.score_test("risk_difference"))

    @np.errstate(divide="ignore", invalid="ignore")
    def risk_ratio(self) -> Comparison:
        """Mantel and Haenszel's estimate, with Greenland and Robins's (1985) standard error."""
        above, below = np.sum(self.x1 * self.n0 / self.n), np.sum(self.x0 * self.n1 / self.n)
        variance = np.sum((self.n1 * self.n0 * self.events - self.x1 * self.x0 * self.n) / self.n**2) / (above * below)
        return Comparison(np.log(above / below), np.sqrt(variance), self.score_test("risk_ratio"))

    @np.errstate(divide="ignore", invalid="ignore")
    def odds_ratio(self) -> Comparison:
        """Mantel and Haenszel's, with Robins, Breslow and Greenland's (1986) interval unless it is 0 or infinite."""
        a, b, c, d, n = self.x1, self.n1 - self.x1, self.x0, self.n0 - self.x0, self.n
        p, q, r, s = (a + d) / n, (b + c) / n, a * d / n, b * c / n
        above, below = r.sum(), s.sum()
        variance = (p @ r / above**2 + (p @ s + q @ r) / (above * below) + q @ s / below**2) / 2
        score = None if above and below else self.score_test("odds_ratio")
        return Comparison(np.log(above / below), np.sqrt(variance), score)

    @property
    def expected(self) -> float:
        """The first arm's events if the arms were alike."""
        return float(np.sum(self.n1 * self.events / self.n))

    @property
    def support(self) -> tuple[Floats, Floats]:
        """The fewest and the most events that the first arm could have, given the margins."""
        return np.maximum(self.events - self.n0, 0), np.minimum(self.events, self.n1)

    def mantel_fleiss(self) -> float:
        """Their (1980) criterion, which for one table is the least expected count."""
        fewest, most = self.support
        return float(min(self.expected - fewest.sum(), most.sum() - self.expected))

    def cmh(self) -> TailAreas:
        variance = self.weights @ (self.events * (self.n - self.events) / (self.n * (self.n - 1)))
        return TailAreas.normal(self.x1.sum() - self.expected, float(variance))

    def fisher(self) -> TailAreas:
        """In strata, the exact conditional test of the first arm's total events."""
        fewest, most = self.support
        chances = reduce(np.convolve, map(_hypergeometric, fewest, most, self.n1, self.n0, self.events))
        seen = round(self.x1.sum() - fewest.sum())
        tails = chances[: seen + 1], chances[seen:], chances[chances <= chances[seen] * AS_LIKELY]
        return TailAreas(None, *(min(float(tail.sum()), 1.0) for tail in tails))


def _hypergeometric(fewest: float, most: float, n1: float, n0: float, events: float) -> Floats:
    x = np.arange(fewest, most + 1)
    return softmax(-gammaln(np.array([x, n1 - x, events - x, n0 - events + x]) + 1).sum(axis=0))


def clopper_pearson(events: float, n: float, level: float) -> tuple[float, float]:
    tail = (1 - level) / 2
    low = betaincinv(events, n - events + 1, tail) if events else 0.0
    high = betaincinv(events + 1, n - events, 1 - tail) if events < n else 1.0
    return float(low), float(high)
