"""The participants and records that a summary describes."""

from collections.abc import Iterable

import numpy as np

from prespec.arrays import Mask
from prespec.data.records import chosen_records, condition, joined, participants, without_record
from prespec.data.table import DataTable
from prespec.plan.schema.plan import Plan
from prespec.plan.schema.summaries import Summary
from prespec.plan.schema.variables import Filter
from prespec.plan.used_variables import summary_variables


def meeting(filters: Iterable[Filter], table: DataTable, plan: Plan) -> Mask:
    """The participants who meet every filter."""
    kept = np.ones(len(table), dtype=bool)
    for rule in filters:
        kept &= condition(rule.keep, table, plan.participant_variables) == 1
    return kept


def participant_rows(table: DataTable, plan: Plan, summary: Summary) -> DataTable:
    """One row for each participant, in their own order. The checks have refused a second record in the set."""
    if not summary.records:
        return table
    at = chosen_records(table, plan, summary.records)
    at = at[np.unique(participants(table.records[summary.records.source])[at], return_index=True)[1]]
    return joined(table, summary.records.source, at, summary_variables(plan, summary))


def event_rows(table: DataTable, plan: Plan, summary: Summary) -> DataTable:
    """One row for each event of a participant in the set."""
    assert summary.records
    source, at = summary.records.source, chosen_records(table, plan, summary.records)
    chosen = joined(table, source, at, ())
    kept = ~without_record(chosen) & meeting(summary.population, table, plan)[participants(chosen)]
    return joined(table, source, at[kept], summary.events)
