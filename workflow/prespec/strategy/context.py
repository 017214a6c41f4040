"""One analysis of a plan, with its rows."""

from dataclasses import dataclass, field
from functools import cached_property

from numpy.random import Generator

from prespec.data.analysis_data import AnalysisData
from prespec.estimation.levels import EmptyLevels, find_empty_levels, without_constant_terms
from prespec.plan.schema.plan import Analysis, Plan
from prespec.plan.schema.variables import Variable
from prespec.plan.terms import with_empty_levels
from prespec.results.decisions import Log
from prespec.sampling.seeds import generator
from prespec.strategy.build import build_strategy
from prespec.strategy.fitted import FittedStrategy, Strategy


@dataclass(frozen=True)
class Context:
    plan: Plan
    analysis: Analysis
    rows: AnalysisData
    empty_levels: EmptyLevels = field(default_factory=dict)

    @classmethod
    def of(cls, plan: Plan, analysis: Analysis, rows: AnalysisData) -> "Context":
        """Without the levels that these rows lack, as in R and SAS. Every resample then has the same model."""
        empty = find_empty_levels(analysis, rows)
        return cls(plan, without_constant_terms(analysis, rows, empty), rows, empty)

    @cached_property
    def variables(self) -> dict[str, Variable]:
        declared = self.plan.variables_of(str(self.plan.development))
        return declared | {name: with_empty_levels(declared[name], at) for name, at in self.empty_levels.items()}

    @cached_property
    def strategy(self) -> Strategy:
        return build_strategy(self.analysis, self.variables)

    @cached_property
    def final_strategy(self) -> Strategy:
        return build_strategy(self.analysis, self.variables, final=True)

    def generator(self, purpose: str, index: int = 0) -> Generator:
        return generator(self.plan.seed, self.analysis.id, purpose, index)

    def fit(self, log: Log = None) -> FittedStrategy:
        """The analysis's own model. Its seed is keyed, so every stage that asks gets the same one."""
        return self.final_strategy(self.rows, self.generator("fit"), log)
