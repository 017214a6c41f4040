"""Performance over replicates, with Monte Carlo errors (Morris, White and Crowther 2019)."""

import math

import numpy as np

from prespec.arrays import Floats, Mask
from prespec.resampling.blocks import MetricValues
from prespec.resampling.simulation.analysis import SimulatedFits
from prespec.results.base import ReplicateCounts
from prespec.results.simulation import Distribution, SimulatedAnalysis, SimulatedCoefficient

MOST_LISTED = 25  # coefficients that are described one by one
CENTILES = (5, 25, 50, 75, 95)

Measure = tuple[float, float]
"""A value and its Monte Carlo standard error."""


def distribution(scores: MetricValues) -> Distribution:
    values = scores.defined
    if not len(values):
        return Distribution(mean=None, used=0)
    mean, error = _mean(values)
    centiles = np.percentile(values, CENTILES, method="averaged_inverted_cdf")
    return Distribution(
        mean=mean,
        monte_carlo_se=error,
        sd=error * math.sqrt(len(values)),
        used=len(values),
        centiles=dict(zip(map(str, CENTILES), centiles.tolist(), strict=True)),
    )


def measures(fits: SimulatedFits, truth: Floats, counts: ReplicateCounts) -> SimulatedAnalysis:
    real, selected, slopes = truth != 0, fits.selected, fits.slopes
    noise = np.broadcast_to(~real, selected.shape)
    found = {
        "correct_model": _mean((selected == real).all(axis=1)),
        "true_selected": _mean(selected[:, real].sum(axis=1)),
        "noise_selected": _mean(selected[:, ~real].sum(axis=1)),
        "noise_inclusion": _ratio(selected & noise, noise),
    }
    if "rmse" in fits.test:
        found["test_rmse"] = _mean(fits.test["rmse"].defined)
    covered, coefficients = None, {}
    if len(fits.limits):
        low, high = fits.limits.swapaxes(0, 1)
        covered = (low <= truth) & (truth <= high)
        found["false_positive_rate"] = _ratio(((low > 0) | (high < 0)) & noise, noise)
        found["coverage"] = _ratio(covered, selected)
    if len(slopes):
        found["bias"] = _ratio(np.sign(truth) * (slopes - truth) * selected, selected & real)
        found["spread"] = _spread(slopes)
        coefficients = {
            f"x{at + 1}": _coefficient(
                truth[at], selected[:, at], slopes[:, at], None if covered is None else covered[:, at]
            )
            for at in sorted(np.argsort(~real, kind="stable")[:MOST_LISTED])
        }
    return SimulatedAnalysis.of_parts(
        replicates=counts,
        **_with_errors(found),
        **{name: distribution(scores) for name, scores in fits.apparent.items()},
        test={name: distribution(scores) for name, scores in fits.test.items()},
        coefficients=coefficients,
    )


def _coefficient(truth: float, selected: Mask, slopes: Floats, covered: Mask | None) -> SimulatedCoefficient:
    found = {"inclusion": _mean(selected), "bias": _mean(slopes[selected] - truth), "spread": _spread(slopes[:, None])}
    if covered is not None:
        found["coverage"] = _mean(covered[selected])
    return SimulatedCoefficient.of_parts(truth=truth, **_with_errors(found))


def _with_errors(found: dict[str, Measure]) -> dict[str, object]:
    errors = {name: error for name, (_, error) in found.items()}
    return {**{name: value for name, (value, _) in found.items()}, "monte_carlo_se": errors}


def _mean(values: Floats | Mask) -> Measure:
    if len(values) < 2:
        return float(values[0]) if len(values) else math.nan, math.nan
    return float(values.mean()), float(values.std(ddof=1)) / math.sqrt(len(values))


def _ratio(amounts: Floats | Mask, counts: Mask) -> Measure:
    """Pooled over predictors. Those of one replicate are dependent, so the error treats it as one unit."""
    amount, count = amounts.sum(axis=1), counts.sum(axis=1)
    if not count.any():
        return math.nan, math.nan
    ratio = float(amount.sum() / count.sum())
    return ratio, _mean((amount - ratio * count) / count.mean())[1]


def _spread(slopes: Floats) -> Measure:
    """The root of the coefficients' mean variance between replicates."""
    if len(slopes) < 2:
        return math.nan, math.nan
    variance, error = _mean(((slopes - slopes.mean(axis=0)) ** 2).mean(axis=1) * len(slopes) / (len(slopes) - 1))
    return math.sqrt(variance), error / (2 * math.sqrt(variance)) if variance else 0.0
