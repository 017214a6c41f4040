"""The replicates of one scenario: each draws data once, and gives them to every analysis."""

from functools import partial

from prespec.data.analysis_data import AnalysisData
from prespec.plan.schema.plan import Plan
from prespec.resampling.blocks import Block
from prespec.resampling.engine import Scheme, attempt_each
from prespec.resampling.simulation.analysis import ScenarioAnalysis, SimulatedFit, SimulatedFits
from prespec.resampling.simulation.generate import DataGenerator
from prespec.resampling.simulation.measures import measures
from prespec.results.base import AllFailed, ReplicateCounts
from prespec.results.simulation import ScenarioResult, SimulatedAnalysis
from prespec.sampling.failures import count_failures
from prespec.sampling.seeds import generator

_Replicate = tuple[int, AnalysisData, AnalysisData]
"""Its index, the rows that the analyses are given, and the new rows that test them."""


class SimulationBlock(Block):
    analyses: dict[str, SimulatedFits]
    """Each fails without costing the others."""


class SimulationScheme(Scheme[SimulationBlock]):
    block_type = SimulationBlock

    def __init__(self, plan: Plan) -> None:
        """`plan` is a job's excerpt, which has one scenario."""
        assert plan.simulation
        (scenario,) = plan.simulation.scenarios
        self.seed, self.scenario, self.count = plan.seed, scenario, plan.simulation.replicates
        self.purpose = f"simulation {scenario.id}"
        simulated = [each for each in plan.analyses if each.model.type.simulation]
        self.data = DataGenerator(scenario, (each.model for each in simulated))
        self.analyses = {analysis.id: ScenarioAnalysis(analysis, scenario) for analysis in simulated}

    def run(self, indices: range) -> SimulationBlock:
        fits: dict[str, list[SimulatedFit]] = {id: [] for id in self.analyses}
        failures: dict[str, list[str]] = {id: [] for id in self.analyses}
        for replicate in map(self._draw, indices):
            for id in self.analyses:
                found, causes = attempt_each(partial(self._fit, id), [replicate])
                fits[id] += found
                failures[id] += causes
        return SimulationBlock(failures=(), analyses={id: SimulatedFits.of(fits[id], failures[id]) for id in fits})

    def _draw(self, index: int) -> _Replicate:
        rng = generator(self.seed, "", self.purpose, index)
        return index, self.data.draw(self.scenario.n, rng), self.data.draw(self.scenario.test_n, rng)

    def _fit(self, id: str, replicate: _Replicate) -> SimulatedFit:
        index, rows, new_rows = replicate
        return self.analyses[id].fit(rows, new_rows, generator(self.seed, id, self.purpose, index))

    def summarise(self, block: SimulationBlock, counts: ReplicateCounts) -> ScenarioResult:
        analyses = {id: self._summarise_analysis(fits) for id, fits in block.analyses.items()}
        return ScenarioResult.of_parts(replicates=counts, **analyses)

    def _summarise_analysis(self, fits: SimulatedFits) -> SimulatedAnalysis | AllFailed:
        counts = count_failures(fits.failures, self.count)
        return measures(fits, self.data.slopes, counts) if counts.used else AllFailed(replicates=counts)
