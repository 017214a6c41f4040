"""A fitted regression equation, and its predictions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.errors import FitFailure
from prespec.estimation.baseline import Baseline, estimate_baselines, risk_by
from prespec.estimation.design import Design
from prespec.estimation.likelihoods import likelihood_class, offset_of
from prespec.families.likelihood import Likelihood
from prespec.plan.schema.model import Model
from prespec.plan.terms import modelled_levels
from prespec.results.estimates import PointEstimate


class Prediction(NamedTuple):
    # With any intercept and offset. That of a censored response is centred on the development rows.
    linear_predictor: Floats
    # A mean; the risk by the horizon (None without one); or each level's probability, rows by levels.
    expected: Floats | None


@dataclass(frozen=True)
class Regression:
    model: Model
    design: Design
    nuisance: dict[str, float]  # the intercept, log_theta or cut-points
    slopes: Floats
    centre: float = 0.0  # subtracted from the linear predictor, where there are baselines
    find_baselines: Callable[[], tuple[Baseline, ...]] = tuple

    @classmethod
    def of(
        cls,
        model: Model,
        design: Design,
        rows: AnalysisData,
        likelihood: Likelihood,
        nuisance: Floats,
        slopes: Floats,
        eta: Floats | None = None,
    ) -> "Regression":
        """From parameters on the scale of the design's own columns, however they were estimated.

        `eta` is X @ slopes in these rows, which saves building X again.
        """
        if not model.response.is_censored:
            return cls(model, design, dict(zip(likelihood.nuisance_names, nuisance.tolist(), strict=True)), slopes)
        if eta is None:
            eta = design.matrix(rows) @ slopes
        centre = float(likelihood.weights @ eta / likelihood.n)
        return cls(
            model, design, {}, slopes, centre, partial(estimate_baselines, model, likelihood, eta - centre, rows)
        )

    @cached_property
    def baselines(self) -> tuple[Baseline, ...]:
        """Found when first asked for, since most resamples need none."""
        return self.find_baselines()

    @property
    def coefficients(self) -> dict[str, float]:
        intercept = {"intercept": self.nuisance["intercept"]} if "intercept" in self.nuisance else {}
        return intercept | dict(zip(self.design.names, self.slopes.tolist(), strict=True))

    @property
    def nonzero_terms(self) -> tuple[str, ...]:
        nonzero = (self.slopes != 0).tolist()
        return tuple(term for term, at in self.design.columns.items() if any(nonzero[at.start : at.stop]))

    def point_estimates(self) -> dict[str, PointEstimate]:
        return {name: PointEstimate(estimate=value) for name, value in self.coefficients.items()}

    def predict(self, rows: AnalysisData, horizon: float | None = None) -> Prediction:
        eta = self.design.matrix(rows) @ self.slopes + (self.nuisance.get("intercept", 0.0) - self.centre)
        if (offset := offset_of(self.model, rows)) is not None:
            eta += offset
        if not self.model.response.is_censored:
            return Prediction(eta, self.expected(eta))
        return Prediction(eta, None if horizon is None else risk_by(horizon, self.baselines, rows, eta))

    def expected(self, eta: Floats) -> Floats:
        """The inverse of the link."""
        expected = likelihood_class(self.model).expected(np.array(list(self.nuisance.values())), eta)
        return self._by_declared_level(expected) if self.model.response.predicts == "distribution" else expected

    def _by_declared_level(self, chances: Floats) -> Floats:
        """A level of the outcome that nobody had has no chance."""
        if not (outcome := self.design.variables.get(self.model.outcome or "")):
            return chances
        levels = modelled_levels(outcome)
        if len(levels) != chances.shape[1]:
            raise FitFailure("absent level", f"The model was fitted without some level of {self.model.outcome}.")
        declared = np.zeros((len(chances), len(outcome.levels)))
        declared[:, levels] = chances
        return declared
