"""Means and contrasts before they have intervals: the form in which those of several imputed data sets are pooled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.effects.arms import (
    MEASURES_WITHOUT_MEANS,
    Arms,
    Comparison,
    InvertedTest,
    KishSize,
    TailAreas,
    arms_of,
    differences_of,
    effects_of,
    has_score_intervals,
    measure_of,
    measures_of,
)
from prespec.families.responses import MATCHED, Measure
from prespec.imputation.rubin import Pooled
from prespec.plan.schema.effects import NamedTest
from prespec.plan.schema.plan import Analysis
from prespec.results.base import Failure
from prespec.results.decisions import Decision
from prespec.results.estimates import Coefficient

NO_SPREAD = 1e-12


class Key(NamedTuple):
    """Names the mean of one arm, or a contrast of two."""

    arms: tuple[str, ...]
    measure: Measure | None = None  # of a contrast
    level: str | None = None  # of a subgroup variable

    def means(self) -> list["Key"]:
        return [Key((arm,), None, self.level) for arm in self.arms]


class Contents(NamedTuple):
    """What is reported of one group of rows."""

    means: tuple[str, ...]
    measures: tuple[Measure, ...]

    @classmethod
    def full(cls, analysis: Analysis, rows: AnalysisData) -> "Contents":
        is_relative = effects_of(analysis).measure in MEASURES_WITHOUT_MEANS or analysis.model.response is MATCHED
        means = () if is_relative else tuple(arms_of(analysis, rows))
        return cls(means, measures_of(analysis, rows))

    @classmethod
    def of_subgroup(cls, analysis: Analysis, rows: AnalysisData) -> "Contents":
        """The declared measure, with only the means that score intervals need: another could be one row's outcome."""
        means = tuple(arms_of(analysis, rows)) if has_score_intervals(analysis, rows) else ()
        return cls(means, (measure_of(analysis),))


@dataclass(frozen=True)
class Estimates:
    """What these rows cannot estimate has no key, or is NaN."""

    contents: Contents
    keys: tuple[Key, ...] = ()
    values: Floats = field(default_factory=lambda: np.zeros(0))  # ratios as logarithms
    covariance: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    df: Floats = field(default_factory=lambda: np.zeros(0))  # infinite for z
    has_score_intervals: bool = False
    kish_sizes: Mapping[Key, KishSize] = field(default_factory=dict)  # of weighted risks or rates
    profiles: Mapping[Key, Coefficient] = field(default_factory=dict)  # Firth's intervals, in place of Wald's
    pooled: Mapping[Key, Pooled] = field(default_factory=dict)
    limits: Mapping[Key, tuple[float, float]] = field(default_factory=dict)  # of means that have their own
    inverted: Mapping[Key, InvertedTest] = field(default_factory=dict)  # of direct contrasts, in place of Wald's
    tests: Mapping[Key, tuple[NamedTest, TailAreas]] = field(default_factory=dict)
    excess: Floats | None = None  # of each value, as in `Arms`
    decisions: Sequence[Decision] = ()
    failure: Failure | None = None  # why there are none

    @cached_property
    def position(self) -> dict[Key, int]:
        return {key: at for at, key in enumerate(self.keys)}

    def is_finite(self, key: Key) -> bool:
        return key in self.position and bool(np.isfinite(self.values[self.position[key]]))

    def summary(self, key: Key) -> tuple[float, float, float]:
        """Its value, standard error and degrees of freedom."""
        at = self.position[key]
        return float(self.values[at]), float(np.sqrt(self.covariance[at, at])), float(self.df[at])

    def of(self, keys: Sequence[Key]) -> tuple[Floats, Floats]:
        """Their values and covariance."""
        at = np.array([self.position[key] for key in keys], dtype=int)
        return self.values[at], self.covariance[np.ix_(at, at)]

    def correlations(self, keys: Sequence[Key]) -> Floats:
        """A quantity with no variance counts as independent of the others."""
        covariance = np.nan_to_num(self.of(keys)[1], posinf=0)
        spread = np.sqrt(covariance.diagonal())
        spread[spread < NO_SPREAD] = np.inf
        correlations = covariance / np.outer(spread, spread)
        np.fill_diagonal(correlations, 1)
        return correlations


def means_and_contrasts(
    analysis: Analysis, rows: AnalysisData, arms: Arms, contents: Contents, levels: Sequence[str | None] = (None,)
) -> Estimates:
    """`levels` names each group of the arms."""
    keys: list[Key] = []
    for level in levels:
        keys += [Key((arm,), None, level) for arm in contents.means]
        keys += [Key(pair, measure, level) for measure in contents.measures for pair in effects_of(analysis).contrasts]
    if arms.comparisons:
        return _as_compared(arms, contents, keys, levels)
    means, differences = len(contents.means), differences_of(analysis, rows)
    values, root = _reported(arms, contents, differences)
    excess = None
    if arms.excess is not None:
        # A small change passes to the contrasts as a root does.
        excess = _reported(replace(arms, root=arms.excess[..., None]), contents, differences)[1][:, 0]
    weights = np.vstack([np.eye(differences.shape[1])[:means], *[differences] * len(contents.measures)])
    df = arms.reference.df(arms.within_groups(weights[: means + len(differences)]))
    df = np.concatenate([df[:, :means], *[df[:, means:]] * len(contents.measures)], axis=1).ravel()
    sizes = dict(zip((key for key in keys if not key.measure), arms.kish_sizes, strict=False))
    profiles = {}
    if arms.firth:
        combinations = np.concatenate(weights @ arms.firth.weights)
        profiles = dict(zip(keys, map(arms.firth.fitted.combination, combinations), strict=True))
    scores = has_score_intervals(analysis, rows)
    return Estimates(
        contents,
        tuple(keys),
        values,
        root @ root.T,
        df,
        scores,
        sizes,
        profiles,
        excess=excess,
        decisions=arms.decisions,
    )


def _reported(arms: Arms, contents: Contents, differences: Floats) -> tuple[Floats, Floats]:
    """Each group's means and then its contrasts, and their root."""
    means, compared = len(contents.means), [arms.contrasts(measure, differences) for measure in contents.measures]
    values = np.concatenate([arms.values[:, :means], *(values for values, _ in compared)], axis=1).ravel()
    root = np.concatenate([arms.root[:, :means], *(root for _, root in compared)], axis=1)
    return values, root.reshape(len(values), -1)


def _as_compared(arms: Arms, contents: Contents, keys: list[Key], levels: Sequence[str | None]) -> Estimates:
    """Only the variances are known. They suffice, since such contrasts are compared only between separate groups."""
    means = [key for key in keys if not key.measure]
    errors = np.linalg.norm(arms.root, axis=-1).ravel()
    found = dict(zip(means, map(Comparison, arms.values.ravel(), errors), strict=False))
    for level, comparisons in zip(levels, arms.comparisons, strict=True):
        found |= {Key(pair, measure, level): each for (pair, measure), each in comparisons.items()}
    return Estimates(
        contents,
        tuple(keys),
        values=np.array([found[key].estimate for key in keys]),
        covariance=np.diag([found[key].se ** 2 for key in keys]),
        df=np.array([found[key].df for key in keys]),
        limits=dict(zip(means, arms.limits, strict=False)),
        inverted={key: each.inverted for key, each in found.items() if each.inverted},
    )
