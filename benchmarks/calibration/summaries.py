"""The intervals of the rates in a table of events. Its risk differences are the unadjusted ones of `effects`."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from calibration.measure import Interval, Replicate
from calibration.pipeline import checked_plan
from prespec.effects.rates import rate_limits
from prespec.plan.schema.plan import Plan


@dataclass(frozen=True)
class RateSetting:
    size: int
    rate: float
    dispersion: float  # of negative binomial counts

    groups = ("rates of events",)
    may_cover_more = True  # exact limits are conservative
    bias_limit = 0.3

    @property
    def name(self) -> str:
        return f"rates of events; {self.size} participants; rate {self.rate}; dispersion {self.dispersion}"

    @cached_property
    def plan(self) -> Plan | None:
        return checked_plan({"variables": {"y": {"type": "count"}}, "model": {"family": "poisson", "outcome": "y"}})

    def replicate(self, rng: np.random.Generator) -> Replicate:
        times = rng.uniform(0.2, 1.8, self.size)
        frailty = rng.gamma(1 / self.dispersion, self.dispersion, self.size) if self.dispersion else 1
        events = rng.poisson(self.rate * times * frailty)
        return {"rate": Interval(events.sum() / times.sum(), *rate_limits(events, times, 0.95), self.rate)}


def rate_settings() -> list[RateSetting]:
    return [RateSetting(*each) for each in product((40, 300), (0.05, 0.5, 3), (0, 1, 3))]
