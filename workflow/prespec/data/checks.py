"""From the columns that were read to a checked table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from prespec.data.analysis_data import Mask, positions
from prespec.data.column import BadRows, DataColumn, spelling_of
from prespec.data.constants import compared_constants
from prespec.data.derive import derive, undefined
from prespec.data.evaluate import Series, evaluate
from prespec.data.findings import Findings, RowLocations
from prespec.data.population import analysed, conditions, population, required_variables
from prespec.data.selection_bias import composite_notes, selection_biases
from prespec.data.spelling import meaning
from prespec.data.table import DataTable
from prespec.data.wording import counted
from prespec.plan.schema.plan import Analysis, Plan
from prespec.plan.schema.variables import Variable
from prespec.plan.used_variables import filters, needed_variables, row_variables, with_sources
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


def analyses_of(plan: Plan, data_set: str) -> list[Analysis]:
    """External data serve only to validate."""
    development = data_set == plan.development
    return [each for each in plan.analyses if development or each.validation or each.role == "primary"]


def checked_variables(plan: Plan, data_set: str) -> dict[str, Variable]:
    """All that are declared, in the development data; in external data, those that an analysis needs."""
    variables = plan.variables_of(data_set)
    needed = (name for analysis in analyses_of(plan, data_set) for name in needed_variables(plan, analysis, data_set))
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


def checked_table(plan: Plan, name: str, reading: FileColumns, findings: Findings) -> DataTable:
    variables, rows = checked_variables(plan, name), len(reading.place.rows)
    columns, scope = derive(variables, reading.columns, rows)
    table = unchecked_table(name, columns, rows)

    _list_checks(variables, findings)
    _check_values(plan, name, columns, scope, reading, findings)
    _check_constants(plan, table, findings)
    _check_spellings(plan, table, findings)
    _check_times(plan, table, reading, findings)
    if reading.ids:
        _check_ids(plan, table, reading.ids, reading.place, findings)
    findings.stop_if_violated()
    _check_populations(plan, table, findings)
    findings.stop_if_violated()

    summary = DataSummary(files=reading.files, rows=rows, checks=findings.checks(), tolerated=tuple(findings.tolerated))
    return replace(table, ids=_texts(reading.ids) if reading.ids else None, summary=summary)


def _texts(column: DataColumn) -> np.typing.NDArray[np.str_]:
    return np.array([*(column.labels or ()), ""])[positions(column.values)]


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


def _check_values(
    plan: Plan,
    name: str,
    columns: Mapping[str, DataColumn],
    scope: Mapping[str, Series],
    reading: FileColumns,
    findings: Findings,
) -> None:
    analyses, rows = analyses_of(plan, name), len(reading.place.rows)
    results = {rule.keep: evaluate(rule.keep, scope, rows) for each in analyses for rule in filters(plan, each, name)}
    # A filter excuses a bad value only where its verdict does not rest on one.
    passing = {keep: (result.numbers() == 1) | result.invalid for keep, result in results.items()}
    keeps = {each.id: [rule.keep for rule in filters(plan, each, name)] for each in analyses}

    def reached(users: list[Analysis]) -> Mask:
        masks = (
            reduce(np.logical_and, (passing[keep] for keep in keeps[each.id]), np.ones(rows, bool)) for each in users
        )
        return reduce(np.logical_or, masks)

    for variable, column in columns.items():
        findings.tolerated += [f"In {variable}, {note}." for note in column.tolerated]
        findings.accepted(variable, column.cautions)
        for bad in column.bad_rows:
            users = [each for each in analyses if variable in needed_variables(plan, each, name)]
            findings.report(variable, bad, reached(users or analyses), reading.places.get(variable, reading.place))
    for keep, result in results.items():
        users = [each for each in analyses if keep in keeps[each.id]]
        findings.report(f"The filter {quoted(keep)}", undefined(keep, result, scope), reached(users), reading.place)


def _check_constants(plan: Plan, table: DataTable, findings: Findings) -> None:
    """Text has no levels, so a misspelt constant would otherwise match no row unnoticed."""
    variables = plan.variables_of(table.name)
    for name, constants in compared_constants(plan, table.name).items():
        if name in table.labels and variables[name].type == "text":
            unseen = [quoted(text) for text in constants if isinstance(text, str) and text not in table.labels[name]]
            if unseen:
                findings.caution("Text", f"The plan compares {name} with {listed(unseen)}, which no row holds.")


def _check_spellings(plan: Plan, table: DataTable, findings: Findings) -> None:
    """A centre spelt in two ways would count as two centres."""
    variables = plan.variables_of(table.name)
    for name in dict.fromkeys(
        name for each in analyses_of(plan, table.name) for name in row_variables(plan, each, table.name)
    ):
        labels = table.labels[name] if variables[name].type == "text" else ()
        if twice := len(labels) - len(set(map(meaning, labels))):
            findings.caution(
                "Text",
                f"In {name}, only letter case, spacing or the form of a number sets {counted(twice, 'value')} "
                "apart from another. Each is a group of its own.",
            )


def _check_times(plan: Plan, table: DataTable, reading: FileColumns, findings: Findings) -> None:
    analyses = analyses_of(plan, table.name)
    for time in dict.fromkeys(each.model.time for each in analyses if each.model.time):
        timed, values = [each for each in analyses if each.model.time == time], table.columns[time]
        used = reduce(np.logical_or, (population(table, plan, each) for each in timed))
        # Follow-up may end on its first day, but the log of person-time needs more than none.
        if all(each.model.follow_up for each in timed):
            bad = BadRows("Times", values < 0, "is negative", "Correct those times.", spelling_of(values))
        else:
            advice = f"A time must be positive. Correct it, or exclude those rows under population: keep: {time} > 0."
            bad = BadRows("Times", values <= 0, "is zero or negative", advice, spelling_of(values))
        findings.ran("Times", "No follow-up is negative, and any person-time is positive.")
        findings.report(time, bad, used, reading.places.get(time, reading.place))


def _check_ids(plan: Plan, table: DataTable, ids: DataColumn, place: RowLocations, findings: Findings) -> None:
    subject = f"The id, {plan.data[table.name].id},"
    findings.accepted(subject, ids.cautions)
    absent = np.isnan(ids.values)
    codes = positions(ids.values)
    used, repeated = np.zeros((2, len(table)), dtype=bool)
    for analysis in analyses_of(plan, table.name):
        kept = population(table, plan, analysis)
        used |= kept
        kept &= ~absent
        repeated[kept] |= np.bincount(codes[kept])[codes[kept]] > 1
    advice = (
        "Each subject may have one row in a population, and 007 is 7. Delete any copies, or filter on the visit that "
        "is wanted; if subjects do contribute several rows, remove id and name that variable as model.cluster."
    )
    findings.ran("Identifiers", "Every row in the population has an identifier, and no two have the same.")
    findings.report(subject, BadRows("Identifiers", absent, "is missing", "Complete it in the file."), used, place)
    bad = BadRows("Identifiers", repeated, "is not unique", advice, lambda at: _texts(ids)[at].tolist())
    findings.report(subject, bad, used, place)


def _check_populations(plan: Plan, table: DataTable, findings: Findings) -> None:
    for analysis in analyses_of(plan, table.name):
        if not analysed(table, plan, analysis).any():
            findings.violations.append(_why_empty(plan, table, analysis))
            return
        findings.violations.extend(selection_biases(table, plan, analysis))
        for note in composite_notes(table, plan, analysis):
            findings.caution("Missing values", note)
    eligible, kept = population(table, plan, plan.top_level), analysed(table, plan, plan.top_level)
    findings.ran("Population", f"Every analysis has rows; the primary population has {counted(eligible.sum(), 'row')}.")
    findings.ran("Missing values", "No value that the primary analysis uses is missing in its population.")
    gaps = [
        name
        for name in row_variables(plan, plan.top_level, table.name)
        if np.isnan(table.columns[name][eligible]).any()
    ]
    if gaps:
        lost = np.count_nonzero(eligible & ~kept)
        dropped = counted(lost, "row") if lost else "no row"
        names = listed(map(quoted, gaps))
        findings.caution(
            "Missing values", f"Values are missing in {names}; the primary analysis loses {dropped} to them."
        )


def _why_empty(plan: Plan, table: DataTable, analysis: Analysis) -> str:
    remaining = np.ones(len(table), dtype=bool)
    for rule, condition in conditions(table, plan, analysis):
        if not (remaining & (condition == 1)).any():
            return (
                f"The population of the analysis {analysis.id} is empty: {quoted(rule.keep)} excludes the last "
                f"{counted(remaining.sum(), 'row')} (it is missing in {np.isnan(condition[remaining]).sum():,}). "
                "Compare the filter with the values in the file."
            )
        remaining &= condition == 1
    counts = {
        name: np.isnan(table.columns[name][remaining]).sum() for name in required_variables(plan, analysis, table.name)
    }
    gaps = listed(f"{name} in {count:,}" for name, count in counts.items() if count)
    return (
        f"The analysis {analysis.id} has no complete row among its {counted(remaining.sum(), 'row')}. These are "
        f"missing: {gaps}. Check those columns, and the codes under missing."
    )
