"""What a strategy finds where the truth is known: in simulated data, and with the outcome shuffled."""

from pydantic import ConfigDict

from prespec.results.base import AllFailed, Histogram, Number, ReplicateCounts, Result


class Distribution(Result):
    """Of a metric, over the replicates in which it has a value."""

    mean: Number
    monte_carlo_se: Number = None
    sd: Number = None
    used: int
    centiles: dict[str, Number] = {}
    """By "5", "25", "50", "75" and "95"."""


class NullDistribution(Distribution):
    observed: Number
    p: Number
    histogram: Histogram | None = None


class NullBenchmarkResult(Result):
    replicates: ReplicateCounts
    terms: NullDistribution
    """The number selected."""
    r2: NullDistribution
    c_index: NullDistribution | None = None


class SimulatedCoefficient(Result):
    truth: float
    inclusion: Number
    bias: Number
    """Where it was selected."""
    spread: Number
    coverage: Number = None
    monte_carlo_se: dict[str, Number]


class SimulatedAnalysis(Result):
    """Means over the replicates. Those that need coefficients, or intervals, are absent where there are none."""

    replicates: ReplicateCounts
    correct_model: Number
    true_selected: Number
    noise_selected: Number
    noise_inclusion: Number
    test_rmse: Number = None
    false_positive_rate: Number = None
    coverage: Number = None
    bias: Number = None
    """Away from zero, of the real predictors that were selected."""
    spread: Number = None
    """The root of the coefficients' mean variance between replicates."""
    monte_carlo_se: dict[str, Number]
    """Of each measure above."""
    r2: Distribution
    """Apparent, as is `c_index`."""
    c_index: Distribution | None = None
    test: dict[str, Distribution]
    """Each metric in new rows."""
    coefficients: dict[str, SimulatedCoefficient] = {}


class ScenarioResult(Result):
    """Each analysis stands under its id; give them as keyword arguments."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, SimulatedAnalysis | AllFailed]

    replicates: ReplicateCounts

    @property
    def analyses(self) -> dict[str, SimulatedAnalysis | AllFailed]:
        return self.__pydantic_extra__
