"""A fitted regression equation, and its predictions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats, Index, Mask
from prespec.errors import FitFailure
from prespec.estimation.baseline import Baseline, baseline_of, estimate_baselines, risk_by, with_grids
from prespec.estimation.basis import find_basis
from prespec.estimation.design import Design
from prespec.estimation.incidence import CompetingHazards, grouped_steps
from prespec.estimation.likelihoods import likelihood_class, likelihood_of, offset_of
from prespec.estimation.newton import maximise
from prespec.families.likelihood import Likelihood
from prespec.plan.schema.model import Model
from prespec.plan.terms import modelled_levels
from prespec.results.estimates import PointEstimate


class Prediction(NamedTuple):
    # With any intercept and offset. That of a censored response is centred on the development rows.
    linear_predictor: Floats
    # A mean; the risk by the horizon (None without one); or each level's probability, rows by levels.
    expected: Floats | None

    def take(self, index: Index) -> "Prediction":
        return Prediction(self.linear_predictor[index], None if self.expected is None else self.expected[index])


@dataclass(frozen=True)
class Regression:
    model: Model
    design: Design
    nuisance: dict[str, float]  # the intercept, log_theta or cut-points
    slopes: Floats
    centre: float = 0.0  # subtracted from the linear predictor, where there are baselines
    find_baselines: Callable[[], tuple[Baseline, ...]] = tuple
    find_competing: Callable[[], "Regression"] | None = None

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
        baselines = partial(estimate_baselines, model, likelihood, eta - centre, rows)
        if not (model.is_cause_specific and rows[str(model.competing)].any()):
            return cls(model, design, {}, slopes, centre, baselines)
        competing = partial(_of_competing_event, model, design, rows)
        return cls(model, design, {}, slopes, centre, lambda: with_grids(baselines(), model, rows), competing)

    @cached_property
    def baselines(self) -> tuple[Baseline, ...]:
        """Found when first asked for, since most resamples need none."""
        return self.find_baselines()

    @cached_property
    def competing(self) -> "Regression | None":
        """Of a cause-specific model, that of the competing event on the same terms. Only risks need it."""
        return self.find_competing() if self.find_competing else None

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
        if horizon is None or not self.competing:
            return Prediction(eta, None if horizon is None else risk_by(horizon, self.baselines, rows, eta))
        risks = np.empty(len(rows))
        for members, own, other, both in self._by_stratum(self.competing, rows):
            if own.grid is not None:
                # As in the exported model, which must be the one that is validated.
                own, other = grouped_steps(own, other, np.union1d(own.grid, [0, horizon]))
            risks[members] = CompetingHazards.of(own, other, both, np.array([horizon])).incidence()
        return Prediction(eta, risks)

    def mean_risks(self, rows: AnalysisData, times: Floats) -> Floats:
        """Of these rows, by each of these rising times."""
        if not (self.competing and len(times)):
            eta = self.predict(rows).linear_predictor
            return np.array(
                [np.average(risk_by(each, self.baselines, rows, eta), weights=rows.weights) for each in times]
            )
        totals = [
            CompetingHazards.of(own, other, both, times).totals(times, rows.weights[members])
            for members, own, other, both in self._by_stratum(self.competing, rows)
        ]
        return np.sum(totals, axis=0) / rows.weights.sum()

    def _by_stratum(self, other: "Regression", rows: AnalysisData) -> Iterator[tuple[Mask, Baseline, Baseline, Floats]]:
        """Of each stratum that has any of these rows: its members, both events' baselines, and both predictors."""
        eta = np.array([each.predict(rows).linear_predictor for each in (self, other)])
        own, competing = baseline_of(self.baselines, rows), baseline_of(other.baselines, rows)
        for first in np.unique(own, return_index=True)[1]:
            members = own == own[first]
            yield members, self.baselines[own[first]], other.baselines[competing[first]], eta[:, members]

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


def _of_competing_event(model: Model, design: Design, rows: AnalysisData) -> Regression:
    other = model.of_competing_event()
    likelihood, basis = likelihood_of(other, rows), find_basis(design, rows)
    maximum = maximise(likelihood, basis.columns)
    if maximum.separated:
        raise FitFailure(
            "separation in the competing event",
            f"Cause-specific risks need a model of {model.competing} too, on the same terms, and there are too few "
            "such events for finite estimates. Merge sparse levels, remove terms, or use a Fine–Gray model.",
        )
    return Regression.of(other, design, rows, likelihood, maximum.nuisance, basis.to_slopes(maximum.slopes))
