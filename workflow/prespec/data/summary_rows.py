"""The participants and records that a summary describes."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from prespec.arrays import Mask
from prespec.data.records import chosen_records, condition, joined, participants, without_record
from prespec.data.table import DataTable
from prespec.plan.schema.plan import Plan
from prespec.plan.schema.summaries import Summary
from prespec.plan.schema.variables import Filter
from prespec.plan.used_variables import summary_filters, summary_variables


def meeting(filters: Iterable[Filter], table: DataTable, plan: Plan) -> Mask:
    """The participants who meet every filter."""
    kept = np.ones(len(table), dtype=bool)
    for rule in filters:
        kept &= condition(rule.keep, table, plan.participant_variables) == 1
    return kept


def one_row_each(table: DataTable, plan: Plan, summary: Summary) -> DataTable:
    """Of a file of visits or intervals: each participant's first row in the summary's set, or else their first."""
    if table.participant is None or table.records:
        return table
    # A row with no id may be anyone's.
    whose = np.where(table.participant < 0, -1 - np.arange(len(table)), table.participant)
    order = np.argsort(~meeting(summary_filters(plan, summary), table, plan), kind="stable")
    at = np.sort(order[np.unique(whose[order], return_index=True)[1]])
    columns = {name: values[at] for name, values in table.columns.items()}
    return replace(table, columns=columns, ids=None, participant=None, summary=table.summary.replace(rows=len(at)))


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
