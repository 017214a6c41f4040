"""Repeats a setting, and judges what it gave."""

import math
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from calibration.studies import LARGE
from prespec.errors import FitFailure, Refusal
from prespec.plan.schema.plan import Plan

COVERAGE = (0.93, 0.97)
EXCESS_SIZE = 1.4  # 7% for a test at 5%, as 93% is for an interval
MONTE_CARLO_Z = 3.0  # thousands of figures are judged


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float
    truth: float


@dataclass(frozen=True)
class Verdict:
    """Of a test whose null hypothesis is true."""

    rejected: bool
    alpha: float


Replicate = dict[str, Interval | Verdict]


class Setting(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def groups(self) -> tuple[str, ...]:
        """The rows of the manual's table that it counts towards."""

    @property
    def plan(self) -> Plan | None:
        """None if `check` refuses it."""

    @property
    def may_cover_more(self) -> bool:
        """Whether the information is so scant that a valid interval has to be conservative."""

    @property
    def bias_limit(self) -> float:
        """In standard deviations of the error."""

    def replicate(self, rng: np.random.Generator) -> Replicate:
        """One simulated study's intervals and tests, by name. Those that were not reported are left out."""


@dataclass(frozen=True)
class Figure:
    quantity: str
    replicates: int
    rate: float
    """Coverage, or a test's size."""
    limits: tuple[float, float]
    bias: float = 0.0
    bias_limit: float = math.inf
    alpha: float | None = None
    """Of a test."""

    def misses(self, z: float = MONTE_CARLO_Z) -> bool:
        low, high = self.limits
        nearest = min(max(self.rate, low), high)
        is_off = abs(self.rate - nearest) > z * math.sqrt(nearest * (1 - nearest) / self.replicates)
        return is_off or abs(self.bias) > self.bias_limit + z / math.sqrt(self.replicates)

    def __str__(self) -> str:
        if self.alpha:
            return f"{self.quantity}: rejects {self.rate:.1%} of {self.replicates}"
        return f"{self.quantity}: covers {self.rate:.1%} of {self.replicates}, bias {self.bias:+.2f} SD"


@dataclass(frozen=True)
class Result:
    name: str
    groups: tuple[str, ...]
    figures: list[Figure]
    refused: float
    """The share of studies that gave no result."""

    def __str__(self) -> str:
        lines = (f"  {'MISS' if figure.misses() else '    '} {figure}" for figure in self.figures)
        return "\n".join([f"{self.name} ({self.refused:.0%} refused)", *lines])


def measure(setting: Setting, count: int) -> Result:
    """A setting whose figures are in doubt gets more replicates. Large studies need few to show a bias."""
    if LARGE.keys() & set(setting.groups):
        count = max(count // 20, 10)
    found = replicates(setting, 0, count)
    if any(figure.misses(z=1) for figure in figures(setting, found)):
        found += replicates(setting, count, 4 * count)
    return Result(setting.name, setting.groups, list(figures(setting, found)), found.count({}) / len(found))


def replicates(setting: Setting, start: int, stop: int) -> list[Replicate]:
    """A study that is refused gives an empty replicate."""
    found = []
    for index in range(start, stop):
        try:
            found.append(setting.replicate(np.random.default_rng([zlib.crc32(setting.name.encode()), index])))
        except (FitFailure, Refusal):
            found.append({})
    return found


def figures(setting: Setting, found: list[Replicate]) -> Iterator[Figure]:
    intervals, verdicts = defaultdict(list), defaultdict(list)
    for replicate in found:
        for quantity, each in replicate.items():
            (intervals if isinstance(each, Interval) else verdicts)[quantity].append(each)
    limits = (COVERAGE[0], 1.0) if setting.may_cover_more else COVERAGE
    for quantity, seen in intervals.items():
        covered = np.mean([each.low <= each.truth <= each.high for each in seen])
        errors = np.array([each.estimate - each.truth for each in seen])
        errors = errors[np.isfinite(errors)]
        bias = errors.mean() / errors.std() if len(errors) > 1 and errors.std() else 0.0
        yield Figure(quantity, len(seen), float(covered), limits, float(bias), setting.bias_limit)
    for quantity, tests in verdicts.items():
        size = np.mean([each.rejected for each in tests])
        yield Figure(quantity, len(tests), float(size), (0.0, EXCESS_SIZE * tests[0].alpha), alpha=tests[0].alpha)
