"""Dummy rows of visits, among which a participant keeps one arm and one set of covariates."""

from collections.abc import Mapping

import numpy as np

from prespec.arrays import Index
from prespec.data.column import DataColumn
from prespec.plan.expressions import names
from prespec.plan.schema.plan import Plan
from prespec.plan.traits import participant_groupings
from prespec.plan.used_variables import described_variables, with_sources


def held_over_visits(plan: Plan, columns: Mapping[str, DataColumn], whose: Index) -> dict[str, DataColumn]:
    """Each participant's first value stands for all of them."""
    held, changing = set[str](), set[str]()
    for analysis in plan.analyses:
        if visit := analysis.model.occasion:
            variables = plan.with_records(analysis.records).variables
            held.update(analysis.model.predictors, with_sources(participant_groupings(analysis, variables), variables))
            held.update(with_sources([event.when for event in analysis.intercurrent], variables))
            changing.update(with_sources([visit], variables), [str(analysis.model.outcome)])
    for summary in () if plan.record_files else plan.summaries:
        filtered = with_sources([name for rule in summary.population for name in names(rule.keep)], plan.variables)
        if changing.isdisjoint(filtered):  # or else it chooses its own visit
            held.update(with_sources(described_variables(plan, summary), plan.variables))
    _, first, own = np.unique(whose, return_index=True, return_inverse=True)
    return {
        name: DataColumn(column.values[first[own]], column.labels) if name in held - changing else column
        for name, column in columns.items()
    } | _own_clusters(plan, columns, whose)


def _own_clusters(plan: Plan, columns: Mapping[str, DataColumn], whose: Index) -> dict[str, DataColumn]:
    """Where a cluster's rows are visits, each participant is a cluster, unless the clusters are declared as levels."""
    found = {}
    for analysis in plan.analyses:
        name, variables = str(analysis.model.grouping), plan.with_records(analysis.records).variables
        if analysis.model.within and name in columns and not variables[name].levels:
            labels = columns[name].labels and tuple(f"{name} {at}" for at in range(whose.max() + 1))
            found[name] = DataColumn(whose.astype(float), labels)
    return found
