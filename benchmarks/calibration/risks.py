"""The interval that an exported model gives each risk, beside the true risks of a low, a middling and a high row."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from unittest.mock import patch

import numpy as np
from scipy.special import expit

from calibration.measure import Interval, Replicate
from calibration.outcomes import HORIZON, OUTCOMES, draw_outcome
from calibration.pipeline import checked_plan, context_of
from prespec.data.analysis_data import AnalysisData
from prespec.plan.schema.plan import Plan
from prespec.prediction.intervals import risk_limits
from prespec.prediction.restore import restore
from prespec.results.new_rows import CoefficientCovariance
from prespec.results.prediction import ExportedModel
from prespec.strategy.export import export_model

SLOPES = {"x0": 0.7, "x1": -0.4, "x2": 0.0}
ROWS = {"low": (-1.5, 1, 0), "middling": (0, 0, 0), "high": (1.5, -1, 1)}
SAMPLES = {"ample": (400, False), "small": (100, False), "rare outcome": (700, True)}


@dataclass(frozen=True)
class RiskSetting:
    kind: str
    sample: str = "ample"
    imputed: bool = False

    groups = ("intervals of predicted risks",)
    may_cover_more = False
    bias_limit = 0.3

    @property
    def name(self) -> str:
        return "; ".join(["predicted risks", self.kind, self.sample, *(["imputed"] if self.imputed else [])])

    @cached_property
    def plan(self) -> Plan | None:
        outcome, number = OUTCOMES[self.kind], {"type": "continuous"}
        model = {"family": outcome.family, "outcome": "y", "terms": list(SLOPES)}
        sections = {"intent": "prediction", "variables": {"y": outcome.variable} | dict.fromkeys(SLOPES, number)}
        if outcome.has_time:
            sections |= {"variables": {"y": outcome.variable} | dict.fromkeys([*SLOPES, "time"], number)}
            model, sections = model | {"time": "time"}, sections | {"validation": {"horizon": HORIZON}}
        missing = {"missing": {"method": "impute", "imputations": 10, "iterations": 3}} if self.imputed else {}
        return checked_plan(sections | {"model": model} | missing)

    def replicate(self, rng: np.random.Generator) -> Replicate:
        outcome, (size, is_rare), slopes = OUTCOMES[self.kind], SAMPLES[self.sample], np.array([*SLOPES.values()])
        intercept, X = outcome.rare_intercept if is_rare else outcome.intercept, rng.normal(size=(len(SLOPES), size))
        people = dict(zip(SLOPES, X, strict=True)) | draw_outcome(
            outcome, intercept + slopes @ X, rng.random(size), rng
        )
        if self.imputed:
            people["x0"] = np.where(rng.random(size) < expit(-1.5 + 0.7 * X[1] + people["y"]), np.nan, X[0])
        context = context_of(self.plan, people, int(rng.integers(2**31)))
        with patch("prespec.strategy.export.use_by_hand", return_value=None):  # the chart would take half the time
            model = export_model(context.plan, context.analysis, context.fit())
        if not (isinstance(model, ExportedModel) and isinstance(model.covariance, CoefficientCovariance)):
            return {}
        values = np.array([*ROWS.values()]).T
        rows = AnalysisData.of(dict(zip(SLOPES, values, strict=True)))
        predicted = restore(model)(rows, model.horizon)
        limits, truth = risk_limits(model, rows, predicted, model.horizon), outcome.mean(intercept + slopes @ values)
        found = zip(ROWS, predicted.expected, *limits, truth, strict=True)
        return {f"{name} risk": Interval(*numbers) for name, *numbers in found if np.isfinite(numbers).all()}


def risk_settings() -> list[RiskSetting]:
    return [RiskSetting(*each) for each in product(("logistic", "cox"), SAMPLES, (False, True))]
