"""The performance of fixed predictions, with intervals that allow for the sampling of the rows scored."""

from numpy.random import Generator

from prespec.resampling.metrics.accuracy import accuracy
from prespec.resampling.metrics.curves import describe_curves, grid_for, smoothed
from prespec.resampling.metrics.intervals import with_interval
from prespec.resampling.metrics.scorer import UNKNOWN, Scorer, Scores
from prespec.resampling.metrics.standard_errors import resamples, standard_errors
from prespec.results.validation import Metric, Performance


def with_intervals(scorer: Scorer, scores: Scores) -> list[str]:
    """The metrics that have a value, and may have an interval."""
    validation, likelihood = scorer.sample.validation, scorer.sample.model.family
    return [name for name in scores if not isinstance(scores[name], str) and validation.has_interval(name, likelihood)]


def performance(
    scorer: Scorer, level: float, rng: Generator, curves: bool = False, only: list[str] | None = None
) -> Performance:
    """Each metric with its interval, or with the reason that it has no value."""
    sample, scores = scorer.sample, scorer.scores(only)
    names = with_intervals(scorer, scores)
    errors = standard_errors(scorer, names, sample.cluster, rng)
    metrics = {}
    for name, estimate in scores.items():
        if isinstance(estimate, str):
            metrics[name] = Metric(estimate=None, undefined=estimate)
        else:
            interval = with_interval(name, estimate, errors.get(name, UNKNOWN), level, sample.validation.is_wald)
            metrics[name] = Metric.of_parts(interval, estimate=estimate)
    plots = None
    if curves and names and (grid := grid_for(scorer)) is not None:
        smooths = [smoothed(resample, grid) for resample in resamples(scorer, sample.cluster, rng)]
        plots = describe_curves(scorer, grid, [each for each in smooths if each is not None], level)
        if (decision := plots.decision) and not sample.rows.survey:
            planned = [each.replace(accuracy=accuracy(scorer, each.threshold, level, rng)) for each in decision.planned]
            plots = plots.replace(decision=decision.replace(planned=planned))
    return Performance.of_parts(
        n=len(sample.rows.without_later_visits()), events=sample.events, curves=plots, **metrics
    )
