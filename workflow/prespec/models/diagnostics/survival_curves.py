"""Kaplan-Meier curves by exposure, with the numbers at risk."""

import numpy as np

from prespec.data.rows import Floats, Rows
from prespec.files import Record
from prespec.models.diagnostics.points import spaced
from prespec.models.kaplan_meier import kaplan_meier
from prespec.plan.schema.model import Model

MAX_CURVES = 6
MAX_STEPS = 200
MAX_TICKS = 7


def survival_curves(model: Model, rows: Rows, level: float) -> Record:
    """One curve for all rows, unless the exposure has a few levels."""
    time, event = rows[str(model.time)], rows[str(model.outcome)]
    by = model.exposure if 0 < len(rows.labels.get(str(model.exposure), ())) <= MAX_CURVES else None
    groups = (
        {label: rows[by] == code for code, label in enumerate(rows.labels[by])}
        if by
        else {"All": np.full(len(time), True)}
    )
    ticks = _ticks(float(time.max()))
    curves = {
        label: _curve(time[member], event[member], rows.weights[member], ticks, level)
        for label, member in groups.items()
        if member.any()
    }
    return {"by": by, "ticks": ticks, "curves": curves}


def _ticks(longest: float) -> Floats:
    steps = 10 ** np.floor(np.log10((longest or 1) / MAX_TICKS)) * np.array([1, 2, 5, 10])
    step = steps[np.argmax(longest / steps < MAX_TICKS)]
    return np.round(step * np.arange(int(longest / step) + 1), 12)


def _curve(time: Floats, event: Floats, weights: Floats, ticks: Floats, level: float) -> Record:
    curve = kaplan_meier(time, event, weights)
    times, survival, (low, high), end = curve.times, curve.survival, curve.limits(level), float(time.max())
    kept = spaced(len(times), MAX_STEPS)
    return {
        "n": round(weights.sum()),
        "events": round(float(weights @ event)),
        "at_risk": [round(weights @ (time >= tick)) for tick in ticks],
        "median": {
            key: _median(times, values, end)
            for key, values in (("estimate", survival), ("ci_low", low), ("ci_high", high))
        },
        "time": times[kept],
        "survival": survival[kept],
        "low": low[kept],
        "high": high[kept],
        "end": end,
    }


def _median(times: Floats, values: Floats, end: float) -> float | None:
    """When the steps first reach a half; where they rest exactly there, the middle of that stretch, as in R."""
    reached, passed = times[values <= 0.5 + 1e-9], times[values < 0.5 - 1e-9]
    return float(reached[0] + (passed[0] if len(passed) else end)) / 2 if len(reached) else None
