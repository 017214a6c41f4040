"""The strategy that an analysis declares."""

from collections.abc import Mapping

from prespec.plan.schema.plan import Analysis
from prespec.plan.schema.variables import Variable
from prespec.strategy.learnt import Strategy
from prespec.strategy.single import SingleModel


def build_strategy(analysis: Analysis, variables: Mapping[str, Variable]) -> Strategy:
    if analysis.missing.method == "impute":
        from prespec.strategy.imputed import Imputed

        return Imputed(analysis, variables, complete_data_strategy(analysis, variables))
    return complete_data_strategy(analysis, variables)


def complete_data_strategy(analysis: Analysis, variables: Mapping[str, Variable]) -> Strategy:
    return SingleModel(analysis, variables)
