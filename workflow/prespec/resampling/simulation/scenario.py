"""The replicates of one scenario: each draws data once, and gives them to every analysis."""

from prespec.files import Record
from prespec.plan.schema.plan import Plan
from prespec.plan.schema.simulation import Scenario
from prespec.resampling.engine import attempt
from prespec.resampling.simulation.measures import measures
from prespec.resampling.simulation.trial import Trial
from prespec.resampling.simulation.world import World
from prespec.sampling.failures import count_failures
from prespec.sampling.seeds import generator


class ScenarioRun:
    def __init__(self, plan: Plan, scenario: Scenario) -> None:
        assert plan.simulation
        self.seed, self.scenario, self.count = plan.seed, scenario, plan.simulation.replicates
        self.world = World(scenario)
        simulated = (each for each in plan.analyses if each.model.type.simulation)
        self.trials = {analysis.id: Trial(analysis, self.world) for analysis in simulated}

    def replicate(self, index: int) -> Record:
        purpose = f"simulation {self.scenario.id}"
        rng = generator(self.seed, "", purpose, index)
        rows, new_rows = self.world.draw(self.scenario.n, rng), self.world.draw(self.scenario.test_n, rng)

        def outcome(id: str) -> Record:
            return attempt(lambda at: self.trials[id].run(rows, new_rows, generator(self.seed, id, purpose, at)), index)

        return {"analyses": {id: outcome(id) for id in self.trials}}

    def summarise(self, replicates: list[Record]) -> Record:
        summary = {}
        for id in self.trials:
            outcomes = [each["analyses"][id] for each in replicates]
            counts = count_failures([each["failed"] for each in outcomes if "failed" in each], self.count)
            finished = [each for each in outcomes if "failed" not in each]
            summary[id] = {"replicates": counts} | (measures(finished, self.world.slopes) if finished else {})
        return summary
