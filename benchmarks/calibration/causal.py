"""Target populations, truncated weights, loss to follow-up, and double robustness, where the effect varies."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy.special import expit

from calibration.measure import Interval, Replicate
from calibration.pipeline import checked_plan, context_of
from prespec.data.analysis_data import Floats
from prespec.effects.analyse import estimate_main
from prespec.effects.intervals import with_intervals
from prespec.files import Record
from prespec.plan.schema.plan import Plan

SIZE, POPULATION = 500, 400_000

ESTIMATORS: dict[str, Record] = {
    "weighted, in the treated": {"method": "weighted", "target": "treated"},
    "weighted, in the overlap": {"method": "weighted", "target": "overlap"},
    "weighted, truncated": {"method": "weighted", "truncate": 0.005},
    "weighted, with loss": {"method": "weighted", "loss_weights": True},
    "standardised, in the treated": {"method": "standardised", "target": "treated"},
    "doubly robust, in the treated": {"method": "doubly_robust", "target": "treated"},
    "doubly robust, with loss": {"method": "doubly_robust", "loss_weights": True},
    "doubly robust, outcome model wrong": {"method": "doubly_robust"},
    "doubly robust, propensity model wrong": {"method": "doubly_robust"},
}


@dataclass(frozen=True)
class CausalSetting:
    family: str
    estimator: str

    bias_limit, may_cover_more = 0.3, False

    @property
    def name(self) -> str:
        return f"{self.family}; {self.estimator}"

    @property
    def groups(self) -> tuple[str, ...]:
        return ("targets, loss and double robustness",)

    @cached_property
    def plan(self) -> Plan | None:
        number, binary = {"type": "continuous"}, {"type": "binary"}
        variables = {"y": number if self.family == "linear" else binary, "arm": binary, "x": number, "z": number}
        terms = ["x", "z"] if self.estimator.endswith("outcome model wrong") else ["x", "z", "arm:x"]
        model = {"family": self.family, "outcome": "y", "exposure": "arm", "terms": terms}
        return checked_plan({"variables": variables, "model": model, "effects": ESTIMATORS[self.estimator]})

    def _propensity(self, x: Floats, z: Floats) -> Floats:
        product = 0.6 * x * z if self.estimator.endswith("propensity model wrong") else 0
        return expit(-0.5 + 0.6 * x - 0.4 * z + product)

    def _mean(self, x: Floats, z: Floats, arm: Floats | float) -> Floats:
        product = 0.6 * x * z if self.estimator.endswith("outcome model wrong") else 0
        linear = -0.5 + 0.5 * x + 0.4 * z + arm * (0.5 + 0.6 * x) + product
        return linear if self.family == "linear" else expit(linear)

    @cached_property
    def truth(self) -> float:
        x, z = np.random.default_rng(0).normal(size=(2, POPULATION))
        chance = self._propensity(x, z)
        tilts = {"all": None, "treated": chance, "overlap": chance * (1 - chance)}
        tilt = tilts[ESTIMATORS[self.estimator].get("target", "all")]
        return float(np.average(self._mean(x, z, 1) - self._mean(x, z, 0), weights=tilt))

    def replicate(self, rng: np.random.Generator) -> Replicate:
        x, z = rng.normal(size=(2, SIZE))
        arm = rng.random(SIZE) < self._propensity(x, z)
        mean = self._mean(x, z, arm)
        y = rng.normal(mean) if self.family == "linear" else 1.0 * (rng.random(SIZE) < mean)
        if self.estimator.endswith("with loss"):
            y[rng.random(SIZE) < expit(-1.8 + 0.6 * x + 0.6 * arm)] = np.nan
        context = context_of(self.plan, {"y": y, "arm": arm, "x": x, "z": z}, 0)
        estimates = estimate_main(context.analysis, context.planned_design(), context.rows)
        found = with_intervals(context.analysis, estimates).contrasts["1 - 0"]
        return {"difference": Interval(found.estimate, found.ci_low, found.ci_high, self.truth)}


def causal_settings() -> list[CausalSetting]:
    return [CausalSetting(*each) for each in product(("linear", "logistic"), ESTIMATORS)]
