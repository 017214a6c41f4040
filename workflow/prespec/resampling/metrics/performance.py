"""The performance of fixed predictions, with intervals that allow for the sampling of the rows scored."""

from collections import Counter
from collections.abc import Iterable

from numpy.random import Generator

from prespec.files import Record
from prespec.resampling.metrics.assessment import UNKNOWN, Assessment, Scores
from prespec.resampling.metrics.curves import describe_curves, grid_for, smoothed
from prespec.resampling.metrics.intervals import with_interval
from prespec.resampling.metrics.standard_errors import resamples, standard_errors


def defined(values: Iterable[float | str]) -> tuple[list[float], Record]:
    """The values that exist, and a record that counts the others by cause."""
    values = list(values)
    causes = Counter(sorted(value for value in values if isinstance(value, str)))
    numbers = [value for value in values if not isinstance(value, str)]
    return numbers, {"undefined_in": dict(causes.most_common())} if causes else {}


def with_intervals(assessment: Assessment, scores: Scores) -> list[str]:
    """The metrics that have a value, and may have an interval."""
    validation, family = assessment.sample.validation, assessment.sample.model.family
    return [name for name in scores if not isinstance(scores[name], str) and validation.has_interval(name, family)]


def performance(assessment: Assessment, level: float, rng: Generator, curves: bool = False) -> Record:
    """Each metric with its interval, or with the reason that it has no value."""
    sample, scores = assessment.sample, assessment.scores()
    names = with_intervals(assessment, scores)
    errors = standard_errors(assessment, names, sample.cluster, rng)
    record: Record = {"n": len(sample.rows), "events": sample.events}
    for name, estimate in scores.items():
        if isinstance(estimate, str):
            record[name] = {"estimate": None, "undefined": estimate}
        else:
            interval = with_interval(name, estimate, errors.get(name, UNKNOWN), level, sample.validation.is_wald)
            record[name] = {"estimate": estimate} | interval
    if curves and names and (grid := grid_for(assessment)) is not None:
        smooths = [smoothed(resample, grid) for resample in resamples(assessment, sample.cluster, rng)]
        record["curves"] = describe_curves(assessment, grid, smooths, level)
    return record
