"""Draws a scenario's data."""

from functools import cached_property

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.plan.schema.simulation import Scenario

OUTCOMES = {"linear": "y", "logistic": "case", "cox": "event"}
TIME = "time"


class World:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.names = scenario, scenario.names
        self.slopes = np.zeros(scenario.predictors)
        self.slopes[: len(scenario.coefficients)] = scenario.coefficients

    def draw(self, n: int, rng: Generator) -> AnalysisData:
        """With an outcome for each family, all from one linear predictor, so that analyses share their replicates."""
        scenario = self.scenario
        own, shared = rng.standard_normal((scenario.predictors, n)), rng.standard_normal(n)
        X = np.sqrt(1 - scenario.correlation) * own + np.sqrt(scenario.correlation) * shared
        eta, noise = self.slopes @ X, rng.standard_normal(n)
        columns = dict(zip(self.names, X, strict=True))
        if scenario.noise_sd:
            columns[OUTCOMES["linear"]] = eta + scenario.noise_sd * noise
        if scenario.event_share:
            # Of two exponential times, the event's comes first with probability expit(intercept + eta).
            event, censoring = rng.exponential(np.exp(-self.intercept - eta)), rng.exponential(size=n)
            columns[OUTCOMES["logistic"]] = columns[OUTCOMES["cox"]] = event < censoring
            columns[TIME] = np.minimum(event, censoring)
        return AnalysisData.of(columns)

    @cached_property
    def intercept(self) -> float:
        """That which gives the expected share of events."""
        from scipy.optimize import brentq
        from scipy.special import ndtri

        correlation = self.scenario.correlation
        spread = np.sqrt((1 - correlation) * self.slopes @ self.slopes + correlation * self.slopes.sum() ** 2)
        etas: Floats = spread * ndtri((np.arange(20_000) + 0.5) / 20_000)
        reach = 10 + 5 * spread
        return float(brentq(lambda at: expit(at + etas).mean() - self.scenario.event_share, -reach, reach))
