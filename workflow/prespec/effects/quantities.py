"""Estimates before they have intervals: the form in which those of several imputed data sets are pooled."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag

from prespec.data.analysis_data import Floats
from prespec.results.estimates import Coefficient, JointTest

Place = tuple[str, ...]
"""The keys that lead to a quantity in the record of effects, such as ("contrasts", "High - Low")."""


class KishSize(NamedTuple):
    """The effective rows, or follow-up, of a weighted risk or rate, judged by its weights alone."""

    rows: float
    clusters: float  # with each cluster as one row


@dataclass(frozen=True)
class Equality:
    """The hypothesis that some quantities are equal."""

    places: tuple[Place, ...]
    test: Callable[[float], JointTest]  # from a chi-squared statistic, with any allowance for a small sample

    @property
    def df(self) -> float:
        test = self.test(1.0)
        return (test.df_residual or math.nan) if "df_residual" in test.model_fields_set else math.inf


@dataclass(frozen=True)
class Comparison:
    """A contrast that has a score interval, with the places of the two risks or rates that it compares."""

    measure: str
    means: tuple[Place, ...]


@dataclass(frozen=True)
class Quantities:
    """The places depend on the plan alone. What these rows cannot estimate is NaN, with the cause in `facts`."""

    places: tuple[Place, ...]
    values: Floats  # ratios as logarithms
    covariance: Floats  # zero between separate fits: the main one, the crude one and each subgroup variable's
    df: Floats  # of each quantity; infinite for z
    joint: Mapping[Place, Equality] = field(default_factory=dict)
    facts: Mapping[Place, Any] = field(default_factory=dict)  # counts, diagnostics and failures; not pooled
    # Intervals and tests, by place, that replace Wald's: those of Firth's profile, or of a pooled joint test.
    exact: Mapping[Place, Coefficient | JointTest] = field(default_factory=dict)
    scored: Mapping[Place, Comparison] = field(default_factory=dict)
    sizes: Mapping[Place, KishSize | None] = field(default_factory=dict)  # of each mean that has a score interval

    @classmethod
    def of(cls, places: Sequence[Place], values: Floats, root: Floats, df: Floats) -> "Quantities":
        return cls(tuple(places), values, root @ root.T, df)

    @classmethod
    def unknown(cls, places: Sequence[Place]) -> "Quantities":
        count = len(places)
        return cls(tuple(places), np.full(count, np.nan), np.zeros((count, count)), np.full(count, np.inf))

    @classmethod
    def together(cls, parts: Sequence["Quantities"]) -> "Quantities":
        return cls(
            tuple(place for part in parts for place in part.places),
            np.concatenate([part.values for part in parts]),
            block_diag(*(part.covariance for part in parts)),
            np.concatenate([part.df for part in parts]),
            {place: tested for part in parts for place, tested in part.joint.items()},
            {place: fact for part in parts for place, fact in part.facts.items()},
            {place: record for part in parts for place, record in part.exact.items()},
            {place: comparison for part in parts for place, comparison in part.scored.items()},
            {place: size for part in parts for place, size in part.sizes.items()},
        )

    @cached_property
    def position(self) -> dict[Place, int]:
        return {place: at for at, place in enumerate(self.places)}

    def filled(self, some: "Quantities") -> "Quantities":
        """These places, in this order, with the estimates that `some` has for some of them."""
        at = [self.position[place] for place in some.places]
        values, covariance, df = self.values.copy(), self.covariance.copy(), self.df.copy()
        values[at], covariance[np.ix_(at, at)], df[at] = some.values, some.covariance, some.df
        return replace(some, places=self.places, values=values, covariance=covariance, df=df)

    def compared(self, test: Place) -> tuple[list[int], Floats]:
        """The positions of those of a joint test's quantities that have an estimate, and their differences' weights."""
        at = [self.position[place] for place in self.joint[test].places]
        at = [each for each in at if np.isfinite(self.values[each])]
        return at, np.diff(np.eye(len(at)), axis=0)
