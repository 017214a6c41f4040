"""How far the metrics of fixed predictions would vary in other samples of the rows scored."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.random import Generator

from prespec.data.analysis_data import Index
from prespec.resampling.metrics.assessment import UNKNOWN, Assessment, Error
from prespec.resampling.metrics.intervals import CONCORDANCES
from prespec.sampling.draws import bootstrap_counts, folds

ERROR_RESAMPLES = 200
ROUNDING = 1e-12
SKEWED = ("observed_expected", "rmse", "net_benefit")
LARGE_SAMPLE, LARGE_SAMPLE_RESAMPLES = 50_000, 50


def standard_errors(assessment: Assessment, names: list[str], cluster: str | None, rng: Generator) -> dict[str, Error]:
    """Where no formula serves, the jackknife's, or for Wald's intervals the bootstrap's."""
    rows = assessment.sample.rows
    errors = {} if cluster else {name: error for name in names if (error := assessment.usual_error(name))}
    if assessment.sample.validation.is_wald:
        errors |= {name: Error(errors[name].se) for name in CONCORDANCES if name in errors}  # with z, as in R
    if not (others := [name for name in names if name not in errors]):
        return errors
    if not assessment.sample.validation.is_wald:
        return errors | jackknife(assessment, folds(rows, cluster, _count(assessment), rng), others, not cluster)
    scores = [resample.scores(others) for resample in resamples(assessment, cluster, rng)]
    return errors | {name: Error(spread(each[name] for each in scores)) for name in others}


def jackknife(assessment: Assessment, group: Index, names: list[str], skew: bool = False) -> dict[str, Error]:
    """From leaving out each group in turn. A metric that owes its value to one group has no error.

    The `skew` is worth estimating from rows. That of clusters or centres is mostly noise, and lowers the coverage.
    """
    count, weights = int(group.max()) + 1, assessment.sample.weights
    scores = [assessment.drawn((group != each) * weights).scores(names) for each in range(count)]
    errors = dict.fromkeys(names, UNKNOWN)
    for name in names:
        values = np.array([math.nan if isinstance(each[name], str) else each[name] for each in scores])
        if np.ptp(values) > ROUNDING * np.abs(values).max():
            influence = (values.mean() - values) * math.sqrt(1 - 1 / count)
            if name.startswith("net_benefit"):
                # One more true positive, or a sample that has none would seem to rule them out.
                influence = np.append(influence, 1 / assessment.sample.n)
            errors[name] = Error.of(influence, skew and name.startswith(SKEWED))
    return errors


def resamples(assessment: Assessment, cluster: str | None, rng: Generator) -> Iterator[Assessment]:
    for _ in range(_count(assessment)):
        yield assessment.drawn(bootstrap_counts(assessment.sample.rows, cluster, rng))


def spread(values: Iterable[float | str]) -> float:
    """The standard deviation of those that exist."""
    numbers = [value for value in values if not isinstance(value, str)]
    with np.errstate(over="ignore"):
        return float(np.std(numbers, ddof=1)) if len(numbers) > 1 else math.nan


def _count(assessment: Assessment) -> int:
    return ERROR_RESAMPLES if len(assessment.sample.rows) <= LARGE_SAMPLE else LARGE_SAMPLE_RESAMPLES
