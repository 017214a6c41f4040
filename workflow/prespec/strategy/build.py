"""The strategy that an analysis declares."""

from collections.abc import Mapping

from prespec.plan.schema.plan import Analysis
from prespec.plan.schema.variables import Variable
from prespec.strategy.averaged import Averaged
from prespec.strategy.learnt import Strategy
from prespec.strategy.scored import WithComponents
from prespec.strategy.shrunk import Shrunk
from prespec.strategy.single import SingleModel


def build_strategy(analysis: Analysis, variables: Mapping[str, Variable], final: bool = False) -> Strategy:
    """The `final` strategy makes the analysis's own model; the other, with fewer imputations, is for resamples."""
    if count := analysis.missing.imputations if final else analysis.missing.resample_imputations:
        from prespec.strategy.imputed import Imputed

        return Imputed(analysis, variables, complete_data_strategy, count)
    return complete_data_strategy(analysis, variables)


def complete_data_strategy(analysis: Analysis, variables: Mapping[str, Variable]) -> Strategy:
    strategy: Strategy = Averaged(analysis, variables) if analysis.averaging else SingleModel(analysis, variables)
    if analysis.components:
        strategy = WithComponents(analysis.components, strategy)
    return Shrunk(analysis, strategy) if analysis.shrinkage else strategy
