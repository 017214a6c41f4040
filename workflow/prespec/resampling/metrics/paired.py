"""The differences between two models' metrics in the same rows."""

import math
from collections.abc import Iterable
from typing import Self

from numpy.random import Generator

from prespec.arrays import Floats, Index
from prespec.estimation.wald import critical_value
from prespec.resampling.metrics.performance import with_intervals
from prespec.resampling.metrics.scorer import UNKNOWN, Scorer, Scores, StandardError
from prespec.resampling.metrics.standard_errors import jackknife, jackknife_groups
from prespec.results.validation import Metric, MetricInterval
from prespec.sampling.draws import rows_are_units


class PairedScorer(Scorer):
    """Each score is the first model's less the second's, so a resample keeps the pairing."""

    def __init__(self, first: Scorer, second: Scorer) -> None:
        super().__init__(first.sample, first.prediction)
        self.first, self.second = first, second

    def take(self, index: Index, counts: Floats | None = None) -> Self:
        return type(self)(self.first.take(index, counts), self.second.take(index, counts))

    def scores(self, names: Iterable[str] | None = None) -> Scores:
        own = self.first.scores(names)
        return subtracted(own, self.second.scores(own))


def subtracted(first: Scores, second: Scores) -> Scores:
    def difference(own: float | str, other: float | str) -> float | str:
        return own if isinstance(own, str) else other if isinstance(other, str) else own - other

    return {name: difference(first[name], second[name]) for name in first}


def symmetric_interval(estimate: float, error: StandardError, level: float) -> MetricInterval:
    if not 0 < error.se < math.inf:
        return MetricInterval(se=None, ci_low=None, ci_high=None)
    margin = critical_value(error.df, level) * error.se
    return MetricInterval(se=error.se, ci_low=estimate - margin, ci_high=estimate + margin, df=error.df)


def paired_differences(first: Scorer, second: Scorer, level: float, rng: Generator) -> dict[str, Metric]:
    """Concordance has DeLong's paired error, or its like for a time to an event; the rest have the jackknife's."""
    paired, sample = PairedScorer(first, second), first.sample
    scores, errors = paired.scores(), {}
    names = with_intervals(paired, scores)
    for name in names if rows_are_units(sample.rows, sample.cluster) else ():
        if (own := first.influence(name)) is not None and (other := second.influence(name)) is not None:
            error = StandardError.of(own - other)
            errors[name] = StandardError(error.se) if sample.validation.is_wald else error
    others = [name for name in names if name not in errors]
    errors |= jackknife(paired, jackknife_groups(first, rng), others)
    return {
        name: Metric(estimate=None, undefined=score)
        if isinstance(score, str)
        else Metric.of_parts(symmetric_interval(score, errors.get(name, UNKNOWN), level), estimate=score)
        for name, score in scores.items()
    }
