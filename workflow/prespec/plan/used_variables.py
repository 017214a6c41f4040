"""What an analysis needs of a data set. A file need not hold the variables that nothing needs."""

from collections.abc import Iterable, Mapping
from graphlib import TopologicalSorter

from prespec.plan.expressions import names
from prespec.plan.imputation import imputation_variables
from prespec.plan.schema.plan import Analysis, Plan
from prespec.plan.schema.variables import Filter, Variable


def filters(plan: Plan, analysis: Analysis, data_set: str) -> tuple[Filter, ...]:
    own = plan.data[data_set].population
    return analysis.population if own is None else own


def imputes(plan: Plan, analysis: Analysis, data_set: str) -> bool:
    return analysis.missing.method == "impute" and data_set == plan.development


def row_variables(plan: Plan, analysis: Analysis, data_set: str) -> tuple[str, ...]:
    """The variables that the analysis rows hold. An external data set is only scored, so it needs no folds."""
    if data_set == plan.development:
        imputed = (
            imputation_variables(analysis, plan.variables_of(data_set)) if imputes(plan, analysis, data_set) else ()
        )
        return tuple(dict.fromkeys((*analysis.variables_used(), *imputed)))
    scoring = (analysis.model, *analysis.components.values())
    used = {name for section in scoring for name in section.variables_used()}
    used.update(analysis.validation.subgroups if analysis.validation else ())
    return tuple(name for name in analysis.variables_used() if name in used)


def needed_variables(plan: Plan, analysis: Analysis, data_set: str) -> dict[str, Variable]:
    """With those that filter and derive, each after the variables that it is derived from."""
    filtering = (name for rule in filters(plan, analysis, data_set) for name in names(rule.keep))
    return with_sources((*filtering, *row_variables(plan, analysis, data_set)), plan.variables_of(data_set))


def with_sources(wanted: Iterable[str], variables: Mapping[str, Variable]) -> dict[str, Variable]:
    """These variables and all that they are derived from, sources first. Raises graphlib.CycleError."""
    sources: dict[str, tuple[str, ...]] = {}
    waiting = list(wanted)
    for name in waiting:
        if name not in sources:
            expression = variables[name].expression
            sources[name] = names(expression) if expression else ()
            waiting.extend(sources[name])
    return {name: variables[name] for name in TopologicalSorter(sources).static_order()}
