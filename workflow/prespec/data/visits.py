"""Checks of the rows of participants who are measured at several visits."""

from collections.abc import Iterator

import numpy as np

from prespec.arrays import Index, Mask
from prespec.data.column import BadRows
from prespec.data.population import required_variables, visit_numbers
from prespec.data.records import participants
from prespec.data.table import DataTable
from prespec.plan.schema.plan import Analysis, Plan
from prespec.plan.traits import participant_groupings

CHECK = "Identifiers"


def visit_problems(table: DataTable, plan: Plan, analysis: Analysis, kept: Mask) -> Iterator[BadRows]:
    """Among the `kept` rows. Each completes "A participant ..."."""
    model = analysis.model
    if not model.occasion:
        return
    whose, visits = participants(table), visit_numbers(table, model.occasion)
    twice = repeated_keys(whose * (visits.max() + 1) + visits, kept & (visits >= 0))
    advice = "Delete any copies, or keep only the row that is flagged for analysis."
    yield BadRows(CHECK, twice, f"has the same {model.occasion} twice", advice)
    plan = plan.with_records(analysis.records)
    for name, kind in participant_groupings(analysis, plan.variables).items():
        advice = f"Each belongs to one {kind} throughout. Correct the file, or use the value at the start."
        yield BadRows(CHECK, _changing(table, name, kept), f"has more than one value of {name}", advice)
    for event in analysis.intercurrent:
        advice = "An intercurrent event has one date. Give the first."
        yield BadRows(CHECK, _changing(table, event.when, kept), f"has more than one value of {event.when}", advice)
    if model.repeated and model.repeated.covariance == ("unstructured",):
        for name in (*required_variables(plan, analysis, table.name), str(model.outcome), model.occasion):
            kept = kept & ~np.isnan(table.columns[name])
        yield from _never_together(table, model.occasion, kept)


def repeated_keys(keys: Index, among: Mask) -> Mask:
    repeated = np.zeros(len(keys), dtype=bool)
    _, which, counts = np.unique(keys[among], return_inverse=True, return_counts=True)
    repeated[among] = counts[which] > 1
    return repeated


def _changing(table: DataTable, name: str, kept: Mask) -> Mask:
    whose, values = participants(table), table.columns[name]
    known = kept & ~np.isnan(values)
    one = np.zeros(whose.max() + 1)
    one[whose[known]] = values[known]
    return known & np.isin(whose, whose[known & (values != one[whose])])


def _never_together(table: DataTable, name: str, analysed: Mask) -> Iterator[BadRows]:
    """The first such pair, with the rows of its rarer visit."""
    whose, visits, labels = participants(table), visit_numbers(table, name), table.labels[name]
    seen = np.zeros((whose.max() + 1, len(labels)))
    seen[whose[analysed], visits[analysed]] = 1
    together, sizes = seen.T @ seen, seen.sum(axis=0)
    for pair in np.argwhere((together == 0) & (np.outer(sizes, sizes) > 0))[:1]:
        rare, other = sorted(pair, key=lambda visit: sizes[visit])
        advice = (
            "Nobody has both, so an unstructured covariance cannot be estimated. Merge or leave out a visit, or list "
            "another structure after it under model.repeated.covariance."
        )
        problem = f"has an outcome at ‘{labels[rare]}’ but none at ‘{labels[other]}’"
        yield BadRows(CHECK, analysed & (visits == rare), problem, advice)
