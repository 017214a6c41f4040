"""A fitted regression equation, and its predictions."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.errors import FitFailure
from prespec.estimation.baseline import Baseline, estimate_baselines, risk_by
from prespec.estimation.bind import offset_of
from prespec.estimation.design import Design
from prespec.families.cox.likelihood import Cox
from prespec.families.likelihood import Likelihood
from prespec.plan.schema.model import Model
from prespec.plan.terms import modelled_levels


class Prediction(NamedTuple):
    # With the intercept and offset. A Cox model's is centred on the development rows; an ordinal model's is X @ slopes.
    linear_predictor: Floats
    # A mean, probability or count; a Cox model's risk by the horizon (None without one); for an ordinal model,
    # each level's probability, rows by levels.
    expected: Floats | None


@dataclass(frozen=True)
class Regression:
    model: Model
    design: Design
    own: dict[str, float]  # the intercept, log_theta or cut-points
    slopes: Floats
    centre: float = 0.0  # subtracted from a Cox model's linear predictor
    baselines: tuple[Baseline, ...] = ()

    @classmethod
    def of(
        cls, model: Model, design: Design, rows: AnalysisData, family: Likelihood, own: Floats, slopes: Floats
    ) -> "Regression":
        """From parameters on the scale of the design's own columns, however they were estimated."""
        if not isinstance(family, Cox):
            return cls(model, design, dict(zip(family.own_names, own.tolist(), strict=True)), slopes)
        eta = design.matrix(rows) @ slopes
        centre = float(family.weights @ eta / family.n)
        return cls(model, design, {}, slopes, centre, estimate_baselines(model, family, eta - centre, rows))

    @property
    def coefficients(self) -> dict[str, float]:
        intercept = {"intercept": self.own["intercept"]} if "intercept" in self.own else {}
        return intercept | dict(zip(self.design.names, self.slopes.tolist(), strict=True))

    def predict(self, rows: AnalysisData, horizon: float | None = None) -> Prediction:
        eta = self.design.matrix(rows) @ self.slopes + (self.own.get("intercept", 0.0) - self.centre)
        if (offset := offset_of(self.model, rows)) is not None:
            eta += offset
        if self.model.family != "cox":
            return Prediction(eta, self.expected(eta))
        return Prediction(eta, None if horizon is None else risk_by(horizon, self.baselines, rows, eta))

    def expected(self, eta: Floats) -> Floats:
        """The inverse of the link."""
        match self.model.family:
            case "linear":
                return eta
            case "logistic":
                return expit(eta)
            case "ordinal":
                return self._chances(eta)
            case _:
                return np.exp(eta)

    def _chances(self, eta: Floats) -> Floats:
        """Rows by the declared levels of an ordinal outcome, among which one that nobody had has no chance."""
        chances = np.diff(expit(np.array(list(self.own.values())) - eta[:, None]), prepend=0, append=1)
        if not (outcome := self.design.variables.get(self.model.outcome or "")):
            return chances
        levels = modelled_levels(outcome)
        if len(levels) != chances.shape[1]:
            raise FitFailure("absent level", f"The model was fitted without some level of {self.model.outcome}.")
        declared = np.zeros((len(eta), len(outcome.levels)))
        declared[:, levels] = chances
        return declared
