"""From estimated risks or rates and their covariance, of one data set or pooled, to what score methods take."""

import math

import numpy as np
from scipy.optimize import minimize_scalar

from prespec.data.analysis_data import Floats
from prespec.effects.quantities import Place, Quantities
from prespec.effects.score import TwoArms, unit_variance

AT_BOUND = 1e-12
PRIOR_EVENTS = 2  # what the weights' evidence of a variance is worth; chosen by simulation


def effective_size(quantities: Quantities, mean: Place, measure: str) -> float | None:
    """The rows or follow-up whose plain risk or rate would have this one's variance. None if it has no such size."""
    if mean not in quantities.sizes:
        return None
    at, kish = quantities.position[mean], quantities.sizes[mean]
    unit, variance = unit_variance(measure, float(quantities.values[at])), float(quantities.covariance[at, at])
    if kish and (abs(unit) < AT_BOUND or variance <= 0):
        # An arm with no events cannot show how alike the rows of a cluster are, so they count as one.
        return kish.clusters
    if not (unit > 0 and variance > 0):  # a Poisson model can put a risk above 1
        return None
    size = unit / variance
    if not kish or size <= kish.rows:
        return size
    # A few events may all have missed the heavy rows, which hides their variance; the weights themselves show it.
    events = unit * size
    return (events + PRIOR_EVENTS) / (events / size + PRIOR_EVENTS / kish.rows)


def two_arms(quantities: Quantities, contrast: Place) -> TwoArms | None:
    """None where the contrast has no score interval."""
    comparison = quantities.scored.get(contrast)
    if not comparison or math.isnan(quantities.df[quantities.position[contrast]]):
        return None
    first, second = (effective_size(quantities, mean, comparison.measure) for mean in comparison.means)
    if not first or not second:
        return None
    at = [quantities.position[mean] for mean in comparison.means]
    values = float(quantities.values[at[0]]), float(quantities.values[at[1]])
    return TwoArms(comparison.measure, values, (first, second), float(_correlations(quantities, at)[0, 1]))


def homogeneity_statistic(quantities: Quantities, at: list[int]) -> float | None:
    """Chi-squared if these contrasts are equal: their score statistics, at the common effect that suits them best."""
    each = [arms for one in at if (arms := two_arms(quantities, quantities.places[one]))]
    if len(each) < len(at):
        return None
    precision = np.linalg.pinv(_correlations(quantities, at), hermitian=True)

    def distance(effect: float) -> float:
        statistics = np.array([arms.statistic(effect) for arms in each])
        return float(statistics @ precision @ statistics)

    # Correlated contrasts can be best suited by an effect that lies outside all their estimates.
    limits = np.array([arms.limits(1.0) for arms in each])
    low, high = limits[np.isfinite(limits)].min(), limits[np.isfinite(limits)].max()
    return float(minimize_scalar(distance, bounds=(low, high), options={"xatol": 1e-8 * (high - low)}).fun)


def _correlations(quantities: Quantities, at: list[int]) -> Floats:
    """A quantity with no variance counts as independent of the others."""
    covariance = quantities.covariance[np.ix_(at, at)]
    spread = np.sqrt(covariance.diagonal())
    spread[spread < AT_BOUND] = np.inf
    correlations = covariance / np.outer(spread, spread)
    np.fill_diagonal(correlations, 1)
    return correlations
