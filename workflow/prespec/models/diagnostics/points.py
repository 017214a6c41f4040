"""Plot data that stay small, and that keep no trace of the rows' order."""

import numpy as np

from prespec.data.rows import Floats, Index
from prespec.files import Record
from prespec.models.splines import spline_basis

MAX_POINTS = 300
EXTREMES = 15  # kept at each end of each axis
SMOOTH_POINTS = 40


def spaced(count: int, most: int = MAX_POINTS) -> Index:
    """Evenly spaced positions, with both ends."""
    return np.unique(np.linspace(0, count - 1, min(count, most)).round().astype(np.intp))


def thinned(x: Floats, y: Floats) -> Record:
    """Evenly spaced in the order of x, with the extremes of both axes. `of` counts the points before thinning."""
    order = np.lexsort((y, x))
    x, y = x[order], y[order]
    if len(x) <= MAX_POINTS:
        return {"x": x, "y": y, "of": len(x)}
    ends = np.r_[:EXTREMES, len(x) - EXTREMES : len(x)]
    kept = np.unique([*spaced(len(x), MAX_POINTS - 4 * EXTREMES), *ends, *np.argsort(y, kind="stable")[ends]])
    return {"x": x[kept], "y": y[kept], "of": len(x)}


def smoothed(x: Floats, y: Floats, variance: float | None = None) -> Record | None:
    """A natural spline with 4 degrees of freedom through all the points, as R's plot of cox.zph draws.

    Given each point's variance, it has a band of two standard errors.
    """
    if len(np.unique(x)) < 8:
        return None
    grid = np.linspace(x.min(), x.max(), SMOOTH_POINTS)
    both = (np.append(grid, x) - grid[0]) / np.ptp(grid)
    knots = np.unique(np.quantile(both, [0, 1 / 3, 2 / 3, 1]))
    columns = np.vstack([np.ones(len(both)), spline_basis(both, tuple(knots))])
    at_grid, at_points = columns[:, :SMOOTH_POINTS], columns[:, SMOOTH_POINTS:]
    hat = np.linalg.pinv(at_points @ at_points.T, hermitian=True) @ at_grid
    curve = (at_points @ y) @ hat
    if variance is None:
        return {"x": grid, "y": curve}
    reach = 2 * np.sqrt(variance * np.sum(hat * at_grid, axis=0))
    return {"x": grid, "y": curve, "low": curve - reach, "high": curve + reach}
