"""Kaplan-Meier curves by exposure, with the numbers at risk."""

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.disclosure import SMALLEST_GROUP
from prespec.disclosure.groups import round_times, time_grid
from prespec.estimation.diagnostics.points import spaced
from prespec.estimation.kaplan_meier import kaplan_meier
from prespec.plan.schema.model import Model
from prespec.results.diagnostics import SurvivalCurve, SurvivalCurves, SurvivalSteps
from prespec.results.estimates import IntervalEstimate

MAX_CURVES = 6


def survival_curves(model: Model, rows: AnalysisData, level: float) -> SurvivalCurves:
    """One curve for all rows, unless the exposure has a few levels."""
    time, event = rows[str(model.time)], rows[str(model.outcome)]
    by = model.exposure if 0 < len(rows.labels.get(str(model.exposure), ())) <= MAX_CURVES else None
    groups = (
        {label: rows[by] == code for code, label in enumerate(rows.labels[by])}
        if by
        else {"All": np.full(len(time), True)}
    )
    longest = float(time.max())
    curves = {
        label: _curve(time[member], event[member], rows.weights[member], longest, level)
        for label, member in groups.items()
        if member.any()
    }
    return SurvivalCurves(by=by, ticks=round_times(longest), curves=curves)


def _curve(time: Floats, event: Floats, weights: Floats, longest: float, level: float) -> SurvivalCurve:
    """The estimate at round times, since each of its own steps is at a participant's time."""
    curve = kaplan_meier(time, event, weights)
    times, survival, (low, high), end = curve.times, curve.survival, curve.limits(level), float(time.max())
    grid, kept = time_grid(time, event, longest), spaced(len(times))
    steps = np.searchsorted(times, grid, side="right")
    censoring, is_group = kaplan_meier(time, 1 - event, weights), len(time) >= SMALLEST_GROUP
    censored = np.append(0, np.cumsum(censoring.events))[np.searchsorted(censoring.times, grid, side="right")]
    medians = curve.quantile(0.5, level, end) if is_group else [None] * 3
    return SurvivalCurve(
        n=round(weights.sum()),
        events=round(float(weights @ event)),
        at_risk=[round(weights @ (time >= tick)) for tick in round_times(longest)],
        median=IntervalEstimate(estimate=medians[0], ci_low=medians[1], ci_high=medians[2]),
        person_time=float(weights @ time) if is_group else None,
        follow_up=censoring.quantile(0.5, level, end)[0] if is_group else None,
        censored=np.diff(censored).round().astype(int).tolist(),
        time=grid,
        survival=np.append(1.0, survival)[steps],
        low=np.append(1.0, low)[steps],
        high=np.append(1.0, high)[steps],
        private=SurvivalSteps(time=times[kept], survival=survival[kept], low=low[kept], high=high[kept], end=end),
    )
