"""Draws a scenario's data."""

from collections.abc import Iterable

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri

from prespec.data.analysis_data import AnalysisData
from prespec.estimation.likelihoods import likelihood_class
from prespec.plan.schema.model import Model
from prespec.plan.schema.simulation import Scenario
from prespec.response import Noise, TimeToEvent

GRID = 20_000  # quantiles of the linear predictor, over which the share of events is averaged


def outcome_name(model: Model) -> str:
    return f"y_{model.family}"


def time_name(model: Model) -> str:
    return f"time_{model.family}"


class DataGenerator:
    """An outcome for each family, all from one linear predictor and one noise, so that analyses share replicates."""

    def __init__(self, scenario: Scenario, models: Iterable[Model]) -> None:
        self.scenario, self.names = scenario, scenario.names
        self.slopes = np.zeros(scenario.predictors)
        self.slopes[: len(scenario.coefficients)] = scenario.coefficients
        self.outcomes = [(model, self._intercept(model)) for model in {each.family: each for each in models}.values()]

    def draw(self, n: int, rng: Generator) -> AnalysisData:
        scenario = self.scenario
        separate, shared = rng.standard_normal((scenario.predictors, n)), rng.standard_normal(n)
        X = np.sqrt(1 - scenario.correlation) * separate + np.sqrt(scenario.correlation) * shared
        eta, normal = self.slopes @ X, (scenario.noise_sd or 0) * rng.standard_normal(n)
        noise = Noise(normal, *rng.standard_exponential((2, n if scenario.event_share else 0)))
        columns = dict(zip(self.names, X, strict=True))
        for model, intercept in self.outcomes:
            response = likelihood_class(model).simulate(intercept + eta, noise)
            columns[outcome_name(model)] = response.y
            if isinstance(response, TimeToEvent):
                columns[time_name(model)] = response.time
        return AnalysisData.of(columns)

    def _intercept(self, model: Model) -> float:
        """That which gives the expected share of events."""
        if not model.response.event_share:
            return 0.0
        from scipy.optimize import brentq

        correlation, probability = self.scenario.correlation, likelihood_class(model).event_probability
        spread = np.sqrt((1 - correlation) * self.slopes @ self.slopes + correlation * self.slopes.sum() ** 2)
        etas, limit = spread * ndtri((np.arange(GRID) + 0.5) / GRID), 10 + 5 * spread
        return float(brentq(lambda at: probability(at + etas).mean() - self.scenario.event_share, -limit, limit))
