"""The mean number of recurrent events by each time, for a participant who is followed throughout."""

import numpy as np

from prespec.arrays import Floats, Index
from prespec.estimation.kaplan_meier import kaplan_meier


def mean_count(times: Floats, entry: Floats, time: Floats, event: Floats, unit: Index) -> tuple[Floats, Floats]:
    """Nelson and Aalen's estimate at these times, with Lawless and Nadeau's error, robust to each unit's own rate."""
    curve = kaplan_meier(time, event, entry=entry)
    inverse, expected = np.append(0, 1 / curve.at_risk), np.append(0, np.cumsum(curve.events / curve.at_risk**2))
    first, last = (curve.times.searchsorted(each, side="right") for each in (entry, time))
    as_event, errors = event * inverse[last], []
    for steps in curve.times.searchsorted(times, side="right"):
        pulls = as_event * (last <= steps) - expected[np.minimum(last, steps)] + expected[np.minimum(first, steps)]
        errors.append(np.linalg.norm(np.bincount(unit, pulls)))
    return curve.cumulative_hazard(times), np.array(errors)
