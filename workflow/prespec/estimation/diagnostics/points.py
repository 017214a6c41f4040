"""Plot data: groups and smooths to publish, and the rows' own points for the analyst."""

import numpy as np

from prespec.data.analysis_data import Floats, Index
from prespec.disclosure import SMALLEST_GROUP
from prespec.disclosure.groups import grouped, means, rounded, span
from prespec.estimation.splines import spline_basis
from prespec.results.diagnostics import IndividualPoints, PointGroups, Scatter, Smooth, SmoothedScatter

MAX_POINTS = 1000
EXTREMES = 50  # kept at each end of each axis
MAX_GROUPS = 20
SMOOTH_POINTS = 40
SMOOTH_COLUMNS = 4


def spaced(count: int, most: int = MAX_POINTS) -> Index:
    """Evenly spaced positions, with both ends."""
    return np.unique(np.linspace(0, count - 1, min(count, most)).round().astype(np.intp))


def scatter(x: Floats, y: Floats, shares: Floats | None = None) -> Scatter:
    """The mean and spread of y in groups of x, which are of equal size unless `shares` says where to cut."""
    if shares is None:
        count = min(max(len(x) // (2 * SMALLEST_GROUP), 2), MAX_GROUPS)
        shares = np.arange(1, count) / count
    groups = grouped(x, shares)
    summary = PointGroups(
        n=[len(group) for group in groups],
        x=means(x, groups),
        y=means(y, groups),
        sd=rounded(np.array([0, *(y[group].std(ddof=1) for group in groups)]))[1:],
    )
    return Scatter(groups=summary, private=_thinned(x, y))


def smoothed_scatter(x: Floats, y: Floats, variance: float | None = None) -> SmoothedScatter:
    return SmoothedScatter.of_parts(scatter(x, y), smooth=_smoothed(x, y, variance))


def _thinned(x: Floats, y: Floats) -> IndividualPoints:
    """Evenly spaced in the order of x, with the extremes of both axes. `of` counts the points before thinning."""
    order = np.lexsort((y, x))
    x, y = x[order], y[order]
    if len(x) <= MAX_POINTS:
        return IndividualPoints(x=x, y=y, of=len(x))
    ends = np.r_[:EXTREMES, len(x) - EXTREMES : len(x)]
    kept = np.unique([*spaced(len(x), MAX_POINTS - 4 * EXTREMES), *ends, *np.argsort(y, kind="stable")[ends]])
    return IndividualPoints(x=x[kept], y=y[kept], of=len(x))


def _smoothed(x: Floats, y: Floats, variance: float | None = None) -> Smooth | None:
    """A natural spline with 4 degrees of freedom through all the points, as R's plot of cox.zph draws.

    Given each point's variance, it has a band of two standard errors.
    """
    low, high = span(x)
    if len(x) < SMOOTH_COLUMNS * SMALLEST_GROUP or len(np.unique(x)) < 2 * SMOOTH_COLUMNS or low == high:
        return None
    grid = np.linspace(low, high, SMOOTH_POINTS)
    both = (np.append(grid, x) - x.min()) / np.ptp(x)
    knots = np.unique(np.quantile(both, np.linspace(0, 1, SMOOTH_COLUMNS)))
    columns = np.vstack([np.ones(len(both)), spline_basis(both, tuple(knots))])
    at_grid, at_points = columns[:, :SMOOTH_POINTS], columns[:, SMOOTH_POINTS:]
    hat = np.linalg.pinv(at_points @ at_points.T, hermitian=True) @ at_grid
    curve = (at_points @ y) @ hat
    if variance is None:
        return Smooth(x=grid, y=curve)
    margin = 2 * np.sqrt(variance * np.sum(hat * at_grid, axis=0))
    return Smooth(x=grid, y=curve, low=curve - margin, high=curve + margin)
