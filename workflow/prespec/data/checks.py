"""Checks of the values that one file holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from prespec.data.analysis_data import Mask
from prespec.data.column import BadRows, DataColumn, spelling_of
from prespec.data.constants import compared_constants
from prespec.data.derive import undefined
from prespec.data.evaluate import Series, evaluate
from prespec.data.findings import Findings, RowLocations
from prespec.data.spelling import meaning
from prespec.data.table import DataTable
from prespec.data.wording import counted
from prespec.plan.expressions import names
from prespec.plan.schema.data import Survey
from prespec.plan.schema.plan import Plan
from prespec.plan.schema.variables import Variable
from prespec.plan.used_variables import (
    DataUse,
    row_variables,
    uses_of,
    with_sources,
)
from prespec.plan.wording import listed, quoted
from prespec.results.data import DataSummary, FileRead


@dataclass(frozen=True)
class FileColumns:
    """What a data set's files hold."""

    columns: Mapping[str, DataColumn]
    ids: DataColumn | None
    place: RowLocations
    places: Mapping[str, RowLocations]  # of each column, since a join adds some
    files: tuple[FileRead, ...]


def checked_variables(plan: Plan, data_set: str) -> dict[str, Variable]:
    """Sources first: all that the participants or their records declare, but of external data only those needed."""
    variables = plan.participant_variables if data_set == plan.development else plan.variables_of(data_set)
    if data_set in plan.record_files:
        own = plan.data[data_set].variables
        return {name: variable for name, variable in with_sources(own, variables).items() if name in own}
    needed = (name for use in uses_of(plan, data_set) for name in use.variables)
    return with_sources(variables if data_set == plan.development else needed, variables)


def unchecked_table(name: str, columns: Mapping[str, DataColumn], rows: int) -> DataTable:
    labels = {key: column.labels for key, column in columns.items() if column.labels is not None}
    return DataTable(
        name,
        {key: column.values for key, column in columns.items()},
        labels,
        None,
        DataSummary(files=(), rows=rows, checks=(), tolerated=()),
    )


def check_columns(
    plan: Plan,
    table: DataTable,
    columns: Mapping[str, DataColumn],
    scope: Mapping[str, Series],
    read: FileColumns,
    findings: Findings,
) -> None:
    """The scope may also hold the participants' variables, where the columns are their records'."""
    variables, uses = plan.variables_of(table.name), uses_of(plan, table.name)
    keeps = dict.fromkeys(keep for use in uses for keep in use.conditions if scope.keys() >= set(names(keep)))
    results = {keep: evaluate(keep, scope, len(table)) for keep in keeps}
    # A filter excuses a bad value only where its verdict does not rest on one.
    passing = {keep: (result.numbers() == 1) | result.invalid for keep, result in results.items()}
    everyone = np.ones(len(table), dtype=bool)

    def reached(users: Sequence[DataUse]) -> Mask:
        masks = [
            reduce(np.logical_and, (passing[keep] for keep in use.conditions if keep in passing), everyone)
            for use in users
        ]
        return reduce(np.logical_or, masks or [everyone])

    _list_checks({name: variables[name] for name in columns}, findings)
    for name, column in columns.items():
        findings.tolerated += [f"In {name}, {note}." for note in column.tolerated]
        findings.accepted(name, column.cautions)
        for bad in column.bad_rows:
            users = [use for use in uses if name in use.variables]
            findings.report(name, bad, reached(users or uses), read.places.get(name, read.place))
    for keep, result in results.items():
        if columns.keys() & set(names(keep)):
            users = [use for use in uses if keep in use.conditions]
            findings.report(f"The filter {quoted(keep)}", undefined(keep, result, scope), reached(users), read.place)
    if survey := plan.data[table.name].survey:
        _check_survey(survey, table, read, findings)
    _check_constants(plan, table, findings)
    _check_spellings(plan, table, uses, findings)
    for use in uses:
        if use.summary and (time := use.summary.time) and time in columns:
            advice = f"The rates of the summary {use.summary.id} need everyone's time. Complete it, or narrow the set."
            counted_in = reached([replace(use, records=None)])  # Whoever was never treated has no time, rightly.
            bad = BadRows("Times", counted_in & ~(table.columns[time] >= 0), "is missing or negative", advice)
            findings.report(time, bad, counted_in, read.places.get(time, read.place))
    models = [(use, use.analysis.model) for use in uses if use.analysis]
    for time in dict.fromkeys(model.time for _, model in models if model.time and model.time in columns):
        is_follow_up = all(model.follow_up for _, model in models if model.time == time)
        used = reached([use for use, model in models if model.time == time])
        findings.ran("Times", "No follow-up is negative, and any person-time is positive.")
        findings.report(time, _bad_times(time, table, is_follow_up), used, read.places.get(time, read.place))


def _check_survey(survey: Survey, table: DataTable, read: FileColumns, findings: Findings) -> None:
    """No filter excuses a row, since the errors of a part of the sample rest on the design of the whole."""
    weights, everyone = table.columns[survey.weights], np.ones(len(table), dtype=bool)
    zero = f"`from: 0 if missing({survey.weights}) else {survey.weights}`"
    gap = f"Complete them. If those rows are outside the sample, derive a weight with {zero}."
    found = [
        (survey.weights, BadRows("Survey", np.isnan(weights), "is missing", gap)),
        (survey.weights, BadRows("Survey", weights < 0, "is negative", "Correct those weights.", spelling_of(weights))),
    ]
    for name in filter(None, (survey.cluster, survey.strata)):
        lacking = np.isnan(table.columns[name]) & (weights > 0)
        found.append((name, BadRows("Survey", lacking, "is missing", "Everyone sampled needs a place in the design.")))
    findings.ran("Survey", "No sampling weight is negative or missing, and everyone sampled has a place in the design.")
    for name, bad in found:
        findings.report(name, bad, everyone, read.places.get(name, read.place))


def _list_checks(variables: Mapping[str, Variable], findings: Findings) -> None:
    for check, applies, passed in (
        (
            "Types",
            lambda v: not v.expression and not v.levels and v.type != "text",
            "Every value has its declared type",
        ),
        ("Levels", lambda v: v.levels, "Every value is a declared level"),
        ("Ranges", lambda v: v.range, "Every value is within its declared range"),
        ("Counts", lambda v: v.type == "count", "Every count is a whole number, and none is negative"),
        ("Derivations", lambda v: v.expression, "Every derived value is defined wherever its sources are"),
    ):
        if count := sum(1 for variable in variables.values() if applies(variable)):
            findings.ran(check, f"{passed} ({counted(count, 'variable')}).")


def _check_constants(plan: Plan, table: DataTable, findings: Findings) -> None:
    """Text has no levels, so a misspelt constant would otherwise match no row unnoticed."""
    variables = plan.variables_of(table.name)
    for name, constants in compared_constants(plan, table.name).items():
        if name in table.labels and variables[name].type == "text":
            unseen = [quoted(text) for text in constants if isinstance(text, str) and text not in table.labels[name]]
            if unseen:
                findings.caution("Text", f"The plan compares {name} with {listed(unseen)}, which no row holds.")


def _check_spellings(plan: Plan, table: DataTable, uses: Sequence[DataUse], findings: Findings) -> None:
    """A centre spelt in two ways would count as two centres."""
    variables = plan.variables_of(table.name)
    home = str(plan.development) if table.name in plan.record_files else table.name
    held = (name for use in uses if use.analysis for name in row_variables(plan, use.analysis, home))
    for name in dict.fromkeys(name for name in held if name in table.columns):
        labels = table.labels[name] if variables[name].type == "text" else ()
        if twice := len(labels) - len(set(map(meaning, labels))):
            findings.caution(
                "Text",
                f"In {name}, only letter case, spacing or the form of a number sets {counted(twice, 'value')} "
                "apart from another. Each is a group of its own.",
            )


def _bad_times(time: str, table: DataTable, is_follow_up: bool) -> BadRows:
    """Follow-up may end on its first day, but the log of person-time needs more than none."""
    values = table.columns[time]
    if is_follow_up:
        return BadRows("Times", values < 0, "is negative", "Correct those times.", spelling_of(values))
    advice = f"A time must be positive. Correct it, or exclude those rows under population: keep: {time} > 0."
    return BadRows("Times", values <= 0, "is zero or negative", advice, spelling_of(values))
