"""Dummy data, made from the plan alone, on which the whole plan can be rehearsed.

Each variable gets the distribution that best meets the plan's aims. Rows are then drawn in plenty, and those that
would fail the plan's checks are discarded. The variables are mildly correlated, so that models have something to find.
"""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr

from prespec.data.analysis_data import Floats, Index
from prespec.data.checks import FileColumns, analyses_of, checked_table, checked_variables, unchecked_table
from prespec.data.column import DataColumn
from prespec.data.derive import derive
from prespec.data.dummy_aims import Aim, aims
from prespec.data.dummy_marginals import Marginal, ValuePool
from prespec.data.findings import Findings, RowLocations
from prespec.data.population import population, required_variables, resampling_groups
from prespec.data.table import DataTable
from prespec.errors import Refusal
from prespec.plan.expressions import names
from prespec.plan.schema.plan import Analysis, Plan
from prespec.plan.schema.variables import Variable
from prespec.plan.terms import coefficient_count
from prespec.plan.used_variables import filters, row_variables, with_sources

_MIN_ROWS, _MAX_ROWS, _ROWS_A_PARAMETER = 300, 10_000, 30
_CLUSTERS_A_HUNDRED_ROWS = 20  # a multiple of the numbers of folds and of centres
_TRIAL_ROWS = 500
_MAX_CELLS = 8_000_000
_SWEEPS = 3
_LOADING = 0.4  # on a factor that all variables share, and on one that every third shares
_MISSING_SHARE, _MAX_INCOMPLETE = 0.08, 4

Uniforms = Mapping[str, tuple[Floats, Floats]]


def dummy_table(plan: Plan, name: str) -> DataTable:
    rng = np.random.default_rng([plan.seed, zlib.crc32(name.encode())])
    variables = checked_variables(plan, name)
    wanted = max(_rows_wanted(plan, analysis) for analysis in plan.analyses)
    goals = list(aims(plan, name, variables))
    marginals = _search(variables, ValuePool(plan, name, _CLUSTERS_A_HUNDRED_ROWS * (wanted // 100)), goals, rng)
    for gappy in _incomplete(plan, name):
        marginals[gappy] = replace(marginals[gappy], missing_share=max(marginals[gappy].missing_share, _MISSING_SHARE))

    size, most = 4 * wanted, max(4 * wanted, _MAX_CELLS // len(variables))
    while True:
        drawn = _draw(marginals, _nested(plan, _uniforms(list(marginals), size, rng)))
        chosen, enough = _choose(plan, name, variables, drawn, goals, size, wanted)
        if enough or size == most:
            return _table(plan, name, drawn, chosen)
        size = min(10 * size, most)


def _rows_wanted(plan: Plan, analysis: Analysis) -> int:
    model = analysis.model
    parameters = coefficient_count(model, plan.variables)
    parameters += sum(len(part.variables) for part in analysis.components.values())
    parameters += sum(len(plan.variables[n].levels) for n in (*model.strata, model.outcome) if n in plan.variables)
    return int(np.clip(_ROWS_A_PARAMETER * parameters, _MIN_ROWS, _MAX_ROWS))


def _uniforms(names: Sequence[str], size: int, rng: Generator) -> Uniforms:
    common, *shared = rng.standard_normal((4, size))
    own = np.sqrt(1 - 2 * _LOADING**2)
    return {
        name: (ndtr(_LOADING * (common + shared[at % 3]) + own * rng.standard_normal(size)), rng.random(size))
        for at, name in enumerate(names)
    }


def _nested(plan: Plan, uniforms: Uniforms) -> Uniforms:
    """Folds and centres take their cluster's ranks, so that no cluster is split between them."""
    nested = dict(uniforms)
    for analysis in plan.analyses:
        if analysis.model.cluster and analysis.model.cluster in uniforms:
            nested |= {
                name: uniforms[analysis.model.cluster] for name in resampling_groups(analysis) if name in uniforms
            }
    return nested


def _draw(marginals: Mapping[str, Marginal], uniforms: Uniforms) -> dict[str, DataColumn]:
    return {name: marginal.column(*uniforms[name]) for name, marginal in marginals.items()}


def _search(
    variables: Mapping[str, Variable], candidates: ValuePool, goals: Sequence[Aim], rng: Generator
) -> dict[str, Marginal]:
    """One variable at a time, against the aims that depend on it."""
    options = {name: candidates.of(name, variable) for name, variable in variables.items() if not variable.expression}
    chosen = {name: own[0] for name, own in options.items()}
    uniforms = _uniforms(list(chosen), _TRIAL_ROWS, rng)
    sources = [with_sources(goal.names, variables) for goal in goals]

    def shortfall(name: str, marginal: Marginal) -> float:
        own = [goal for goal, used in zip(goals, sources, strict=True) if name in used]
        needed = with_sources((used for goal in own for used in goal.names), variables)
        trial = {key: marginal if key == name else chosen[key] for key in needed if key in chosen}
        scope = derive(needed, _draw(trial, uniforms), _TRIAL_ROWS)[1]
        return sum(max(np.log(goal.share / (goal.holds(scope).mean() + 1e-4)), 0) for goal in own)

    for _ in range(_SWEEPS):
        before = dict(chosen)
        for name, own in options.items():
            if shortfall(name, chosen[name]) > 0:
                chosen[name] = min([chosen[name], *own], key=lambda marginal: shortfall(name, marginal))
        if chosen == before:
            break
    return chosen


def _incomplete(plan: Plan, name: str) -> list[str]:
    """A few of the variables that an analysis would impute, or their sources."""
    variables = plan.variables_of(name)
    gappy = []
    for analysis in analyses_of(plan, name):
        if analysis.missing.method == "impute":
            tested = (key for rule in filters(plan, analysis, name) for key in names(rule.keep))
            required = with_sources((*required_variables(plan, analysis, name), *tested), variables)
            for held in row_variables(plan, analysis, name):
                sources = with_sources([held], variables).items()
                read = [key for key, variable in sources if not variable.expression and key not in required]
                gappy += read[:1] if held != analysis.model.exposure else []
    return list(dict.fromkeys(gappy))[:_MAX_INCOMPLETE]


def _choose(
    plan: Plan,
    name: str,
    variables: Mapping[str, Variable],
    drawn: Mapping[str, DataColumn],
    goals: Sequence[Aim],
    size: int,
    wanted: int,
) -> tuple[Index, bool]:
    """Sound rows that give each analysis its number, and each level its share; and whether there were enough."""
    columns, scope = derive(variables, drawn, size)
    table = unchecked_table(name, columns, size)
    sound = np.logical_and.reduce([np.broadcast_to(goal.holds(scope), size) for goal in goals if goal.always])
    chosen, enough = sound & (np.arange(size) < wanted // 2), True  # some rows for the filters to remove
    for analysis in analyses_of(plan, name):
        eligible = sound & population(table, plan, analysis)
        held = row_variables(plan, analysis, name)
        complete = eligible & ~np.isnan([table.columns[key] for key in held]).any(axis=0)
        chosen |= eligible & (np.cumsum(complete) <= wanted) & (np.cumsum(eligible) <= 3 * wanted)
        enough &= bool(complete.sum() >= wanted)
        for key in held:
            for at in range(len(variables[key].levels)):
                level = complete & (table.columns[key] == at)
                chosen |= level & (np.cumsum(level) <= wanted // (2 * len(variables[key].levels)))
    return np.flatnonzero(chosen), enough


def _table(plan: Plan, name: str, drawn: Mapping[str, DataColumn], chosen: Index) -> DataTable:
    count = len(chosen)
    columns = {key: DataColumn(column.values[chosen], column.labels) for key, column in drawn.items()}
    ids = DataColumn(np.arange(count, dtype=float), tuple(f"{name} {row}" for row in range(count)))
    place = RowLocations("the dummy data", np.arange(1, count + 1))
    try:
        return checked_table(
            plan, name, FileColumns(columns, ids if plan.data[name].id else None, place, {}, ()), Findings(name)
        )
    except Refusal as refusal:
        raise Refusal(
            f"No dummy rows could be made that meet the plan. Check that its filters, ranges and derivations can hold "
            f"together, and give the variables in them a range, which guides the dummy values.\n{refusal}"
        ) from None
