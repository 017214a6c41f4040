"""A random-effects summary of one metric across centres."""

import math
from collections.abc import Sequence

import numpy as np

from prespec.data.analysis_data import Floats
from prespec.estimation.wald import critical_value
from prespec.resampling.metrics.intervals import scale_of
from prespec.results.validation import Metric, PooledMetric

_GRID = np.append(0, np.geomspace(1e-10, 10, 111))  # between-centre variances, as multiples of the estimates' range²


def pool_centres(name: str, centres: Sequence[Metric], level: float) -> PooledMetric:
    """REML with Hartung and Knapp's interval, on a scale on which the metric is near normal (Snell and others 2018)."""
    estimate, se = np.array([(centre.estimate, centre.se) for centre in centres if centre.se]).reshape(-1, 2).T
    scale = scale_of(name)
    with np.errstate(all="ignore"):
        estimate, se = scale.to(estimate), se / scale.derivative(estimate)
    finite = np.isfinite(estimate + se)
    estimate, variance, count = estimate[finite], se[finite] ** 2, int(finite.sum())
    if count < 2:
        return PooledMetric(estimate=None, undefined="fewer than two centres with a standard error", centres=count)

    between = _between_variance(estimate, variance)
    weight = 1 / (variance + between)
    mean = weight @ estimate / weight.sum()
    # Never narrower than the interval that takes the weights as known, which few centres can make it by chance.
    error = math.sqrt(max(weight @ (estimate - mean) ** 2 / (count - 1), 1) / weight.sum())
    margin = critical_value(count - 1, level) * error
    new_centre = critical_value(count - 2, level) * math.sqrt(between + error**2) if count > 2 else math.nan
    shown = mean + np.array([0, -margin, margin, -new_centre, new_centre])
    with np.errstate(over="ignore"):
        pooled, low, high, lowest, highest = scale.back(shown).clip(scale.least, scale.most)
    return PooledMetric(
        estimate=pooled,
        ci_low=low,
        ci_high=high,
        prediction_low=lowest,
        prediction_high=highest,
        tau=math.sqrt(between),
        scale=scale.name,
        centres=count,
    )


def _between_variance(estimate: Floats, variance: Floats) -> float:
    """The restricted likelihood can have several maxima, so it is searched on ever finer grids."""
    grid = _GRID * np.ptp(estimate) ** 2
    for _ in range(5):
        weight = 1 / (variance + grid[:, None])
        total = weight.sum(axis=1)
        residual = estimate - (weight @ estimate / total)[:, None]
        best = int(np.argmax(np.log(weight).sum(axis=1) - np.log(total) - (weight * residual**2).sum(axis=1)))
        found = float(grid[best])
        grid = np.linspace(grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)], 101)
    return found
