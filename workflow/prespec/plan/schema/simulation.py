"""Simulation of a plan's strategy."""

from prespec.plan.schema.base import Identifier, Resamples, Section


class Scenario(Section):
    id: Identifier
    n: int
    predictors: int
    correlation: float = 0
    coefficients: tuple[float, ...] = ()
    noise_sd: float | None = None


class Simulation(Section):
    replicates: Resamples = 200
    scenarios: tuple[Scenario, ...]


class NullBenchmark(Section):
    permutations: Resamples = 200
