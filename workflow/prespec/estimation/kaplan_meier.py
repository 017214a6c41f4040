"""The Kaplan-Meier and Nelson-Aalen estimators."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from prespec.data.analysis_data import Floats
from prespec.estimation.wald import critical_value


@dataclass(frozen=True)
class KaplanMeier:
    """A step at each time with an event."""

    times: Floats
    at_risk: Floats
    events: Floats

    @property
    def survival(self) -> Floats:
        return np.cumprod(1 - self.events / self.at_risk, dtype=np.float64)

    @property
    def greenwood(self) -> Floats:
        """The variance of the log of `survival`; infinite once no one is left."""
        with np.errstate(divide="ignore"):
            return np.cumsum(self.events / (self.at_risk * (self.at_risk - self.events)))

    def at(self, time: Any) -> Any:
        """The chance of surviving beyond these times."""
        return np.append(1.0, self.survival)[np.searchsorted(self.times, time, side="right")]

    def before(self, time: Any) -> Any:
        """The chance of surviving up to these times."""
        return np.append(1.0, self.survival)[np.searchsorted(self.times, time, side="left")]

    def cumulative_hazard(self, time: Any) -> Any:
        """Nelson and Aalen's estimate at these times."""
        return np.append(0.0, np.cumsum(self.events / self.at_risk))[np.searchsorted(self.times, time, side="right")]

    def limits(self, level: float) -> tuple[Floats, Floats]:
        """The log-log interval at each step; NaN where survival is 0."""
        survival = self.survival
        with np.errstate(divide="ignore", invalid="ignore"):
            power = np.exp(critical_value(np.inf, level) * np.sqrt(self.greenwood) / -np.log(survival))
        return survival**power, survival ** (1 / power)

    def quantile(self, share: float, level: float, end: float) -> list[float | None]:
        """The time by which this share have the event, and Brookmeyer and Crowley's limits; None if never reached.

        Where a curve rests exactly there, it is the middle of that stretch, as in R. `end` is the longest follow-up.
        """
        found: list[float | None] = []
        for curve in (self.survival, *self.limits(level)):
            reached, passed = self.times[curve <= 1 - share + 1e-9], self.times[curve < 1 - share - 1e-9]
            found.append(float(reached[0] + (passed[0] if len(passed) else end)) / 2 if len(reached) else None)
        return found


def kaplan_meier(time: Floats, event: Floats, weights: Floats | None = None) -> KaplanMeier:
    """Rows censored at the time of an event are at risk of it."""
    weights = np.ones(len(time)) if weights is None else weights
    times, step = np.unique(time, return_inverse=True)
    at_risk = np.cumsum(np.bincount(step, weights)[::-1], dtype=np.float64)[::-1]
    events = np.bincount(step, weights * event).astype(np.float64)
    return KaplanMeier(times[events > 0], at_risk[events > 0], events[events > 0])
