"""The fitted shape of each spline and polynomial."""

import numpy as np

from prespec.disclosure.groups import span
from prespec.estimation.exposure import modifiers_of, shown, slope_differences, terms_with, typical
from prespec.estimation.fitted import FittedModel
from prespec.estimation.wald import critical_value
from prespec.results.diagnostics import FittedCurve

POINTS = 60
TAIL = 0.01  # left off each end, where a curve rests on a few rows


def fitted_curves(estimate: FittedModel) -> dict[str, FittedCurve]:
    design = estimate.design
    return {name: _curve(estimate, name) for name in design.shape if terms_with(name, design)}


def _curve(estimate: FittedModel, name: str) -> FittedCurve:
    """The effect against the median, with a pointwise Wald band, and the test that it is a straight line."""
    design, rows = estimate.design, estimate.rows
    held, median = {other: typical(other, rows) for other in modifiers_of(name, design)}, typical(name, rows)
    low, high = span(rows[name], TAIL)
    grid = np.union1d(np.linspace(low, high, POINTS), [median])
    weights = estimate.on_slopes(slope_differences(design, name, grid, median, held))
    effect = weights @ estimate.coefficients
    critical = np.array([critical_value(df, estimate.inference.level) for df in estimate.df(weights)])
    margin = critical * estimate.se(weights)
    margin[~weights.any(axis=1)] = 0  # the median against itself
    bends = design.columns[name][1:] if name in design.columns and not held else ()
    return FittedCurve(
        x=grid,
        y=effect,
        low=effect - margin,
        high=effect + margin,
        versus=median,
        at={other: shown(other, value, rows) for other, value in held.items()},
        non_linear=estimate.test_columns(np.array(bends)) if bends else None,
    )
