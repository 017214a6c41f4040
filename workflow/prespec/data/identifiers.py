"""Checks of who each row belongs to, and that nobody has more rows than an analysis expects."""

import numpy as np

from prespec.arrays import Index
from prespec.data.analysis_data import positions
from prespec.data.column import BadRows, DataColumn
from prespec.data.findings import Findings, RowLocations
from prespec.data.follow_up import check_follow_up
from prespec.data.levels import UNKNOWN, finder, id_key
from prespec.data.population import population
from prespec.data.records import chosen_records, joined, participants, without_record
from prespec.data.summary_rows import meeting
from prespec.data.table import DataTable
from prespec.data.visits import repeated_keys, visit_problems
from prespec.plan.schema.plan import Plan
from prespec.plan.used_variables import analyses_of, uses_of


def id_texts(ids: DataColumn) -> np.typing.NDArray[np.str_]:
    return np.array([*(ids.labels or ()), ""])[positions(ids.values)]


def check_ids(plan: Plan, table: DataTable, ids: DataColumn, place: RowLocations, findings: Findings) -> None:
    subject = f"The id, {plan.data[table.name].id},"
    findings.accepted(subject, ids.cautions)
    absent, whose = np.isnan(ids.values), positions(ids.values)
    used, repeated = np.zeros((2, len(table)), dtype=bool)
    passed = "Everyone in the population has an identifier, and no two have the same."
    if table.name == plan.development and plan.record_files:
        used[:], repeated = True, repeated_keys(whose, ~absent)
        advice = "This file lists the participants, so each has one row, and 007 is 7. Delete any copies."
    else:
        for analysis in analyses_of(plan, table.name):
            kept = population(table, plan, analysis)
            used |= kept
            if analysis.model.has_several_rows:
                passed = "Every row in the population has an identifier."
                for bad in visit_problems(table, plan, analysis, kept & ~absent):
                    findings.report("A participant", bad, kept, place)
            else:
                repeated |= repeated_keys(whose, kept & ~absent)
        advice = (
            "Each subject may have one row in a population, and 007 is 7. Delete any copies, or filter on the visit "
            "that is wanted; if subjects do contribute several rows, name the id as model.cluster or model.random, "
            "and the visit as model.within; or for intervals of follow-up, their start as model.entry."
        )
    findings.ran("Identifiers", passed)
    findings.report(subject, BadRows("Identifiers", absent, "is missing", "Complete it in the file."), used, place)
    bad = BadRows("Identifiers", repeated, "is not unique", advice, lambda at: id_texts(ids)[at].tolist())
    findings.report(subject, bad, used, place)


def owners(plan: Plan, table: DataTable, ids: DataColumn, place: RowLocations, findings: Findings) -> Index:
    """The participants' row for each of these records."""
    assert table.ids is not None
    rows = map(finder(table.ids.tolist(), id_key), ids.labels or ())
    whose: Index = np.array([*rows, UNKNOWN])[positions(ids.values)]
    subject = f"The id, {plan.data[findings.data_set].id},"
    every = np.ones(len(whose), bool)
    absent = np.isnan(ids.values)
    findings.accepted(subject, ids.cautions)
    findings.ran("Identifiers", "Every record belongs to a participant, and none has more than an analysis expects.")
    findings.report(subject, BadRows("Identifiers", absent, "is missing", "Complete it in the file."), every, place)
    problem = f"is not that of a participant in {plan.data[table.name].path}"
    advice = (
        "Check that both files spell it alike and are of the same date. List every participant; a set leaves some out."
    )
    findings.report(subject, BadRows("Identifiers", (whose == UNKNOWN) & ~absent, problem, advice), every, place)
    return whose


def check_record_counts(plan: Plan, table: DataTable, source: str, place: RowLocations, findings: Findings) -> None:
    for use in uses_of(plan, source):
        analysis, summary = use.analysis, use.summary
        if not use.records or not (analysis or (summary and not summary.events)):
            continue
        at = chosen_records(table, plan, use.records)
        rows, scoped = joined(table, source, at, use.variables), plan.with_records(use.records)
        kept = population(rows, scoped, analysis) if analysis else meeting(use.filters, rows, plan)
        whose = participants(rows)
        if analysis and analysis.model.has_several_rows:
            problems = list(visit_problems(rows, plan, analysis, kept))
        else:
            # `population` may not choose among records, as it would leave out whoever lacks the one that is wanted.
            eligible = np.bincount(whose[kept], minlength=len(table))[whose] > 0
            advice = "Narrow records.keep to one visit and parameter, and to the record that is flagged for analysis."
            problems = [BadRows("Identifiers", repeated_keys(whose, eligible), "has more than one record", advice)]
        user = f"analysis {analysis.id}" if analysis else f"summary {summary and summary.id}"
        located = RowLocations(place.path, np.append(place.rows, 0)[np.minimum(at, len(place.rows))])
        for bad in problems:
            findings.report(f"In the {user}, a participant", bad, bad.rows, located)
        if analysis:
            check_follow_up(rows, analysis, kept & ~without_record(rows), located, findings)
