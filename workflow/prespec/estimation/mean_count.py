"""The mean number of recurrent events by each time, for a participant who is followed throughout."""

from typing import NamedTuple

import numpy as np

from prespec.arrays import Floats, Index
from prespec.estimation.kaplan_meier import kaplan_meier
from prespec.estimation.wald import critical_value


class MeanCount(NamedTuple):
    value: Floats
    se: Floats
    df: Floats  # Satterthwaite's, which are few where a few participants have most of the events

    def limits(self, level: float) -> tuple[Floats, Floats]:
        """On the log scale."""
        critical = np.array([critical_value(df, level) for df in self.df])
        factor = np.exp(critical * self.se / np.where(self.value > 0, self.value, 1))
        return self.value / factor, self.value * factor


def mean_count(times: Floats, entry: Floats, time: Floats, event: Floats, unit: Index) -> MeanCount:
    """Nelson and Aalen's estimate at these times, with Lawless and Nadeau's error, robust to each unit's own rate."""
    curve, (_, unit) = kaplan_meier(time, event, entry=entry), np.unique(unit, return_inverse=True)
    inverse, expected = np.append(0, 1 / curve.at_risk), np.append(0, np.cumsum(curve.events / curve.at_risk**2))
    first, last = (curve.times.searchsorted(each, side="right") for each in (entry, time))
    as_event, variance, fourth = event * inverse[last], np.empty(len(times)), np.empty(len(times))
    for at, steps in enumerate(curve.times.searchsorted(times, side="right")):
        pulls = as_event * (last <= steps) - expected[np.minimum(last, steps)] + expected[np.minimum(first, steps)]
        squares = np.bincount(unit, pulls) ** 2
        variance[at], fourth[at] = squares.sum(), squares @ squares
    df = np.maximum(variance**2 / np.where(fourth > 0, fourth, 1), 1)
    return MeanCount(curve.cumulative_hazard(times), np.sqrt(variance), df)
