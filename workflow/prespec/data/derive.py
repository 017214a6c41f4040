"""Derived variables, and the rules that every variable's values must meet."""

from collections.abc import Mapping
from functools import reduce

import numpy as np

from prespec.data.analysis_data import Index, positions
from prespec.data.column import BadRows, DataColumn, spelling_of
from prespec.data.evaluate import Series, evaluate
from prespec.data.levels import UNKNOWN, finder, text_column, undeclared
from prespec.data.readers.sheet import Cells
from prespec.data.spelling import spelt
from prespec.plan.expressions import names
from prespec.plan.schema.variables import Variable
from prespec.plan.wording import quoted


def derive(
    variables: Mapping[str, Variable], read: Mapping[str, DataColumn], rows: int
) -> tuple[dict[str, DataColumn], dict[str, Series]]:
    """All the columns, from those that were read; and the same as expressions see them. Sources come first."""
    columns = {}
    scope: dict[str, Series] = {}
    for name, variable in variables.items():
        if variable.expression:
            result = evaluate(variable.expression, scope, rows)
            column = as_declared(result, variable)
            column.flag(undefined(variable.expression, result, scope))
        else:
            column = read[name]
        _flag_values(column, variable)
        columns[name] = column
        scope[name] = column.series(variable, result.invalid if variable.expression else np.False_)
    return columns, scope


def undefined(expression: str, result: Series, scope: Mapping[str, Series]) -> BadRows:
    """The rows that this expression spoils itself; those that its sources spoil are reported with the sources."""
    inherited = reduce(np.logical_or, (scope[name].invalid for name in names(expression)), np.False_)
    return BadRows(
        "Derivations",
        result.invalid & ~inherited,
        "has no value",
        f"There, {quoted(expression)} divides by zero, overflows, or takes the log or root of a number that has none. "
        "Exclude those rows under population, or say what they get: a if condition else b.",
    )


def as_declared(result: Series, variable: Variable) -> DataColumn:
    if not variable.levels and variable.type != "text":
        return DataColumn(np.array(result.numbers(), dtype=float))
    codes: Index
    if result.labels is None:
        spellings, codes = Cells("", numbers=result.values).distinct()
    else:
        spellings, codes = [*result.labels, ""], positions(result.values)
    if variable.type == "text":
        return text_column([text or None for text in spellings], codes)
    values = [level.value for level in variable.levels]
    by_label, by_value = finder(variable.labels), finder(values)
    if result.condition and result.labels is None and variable.type == "binary":
        coded = UNKNOWN not in (by_value("0"), by_value("1"))
        by_label = by_value if coded else finder(["0", "1"])
    found = np.array([by_value(text) if by_label(text) == UNKNOWN else by_label(text) for text in spellings])[codes]
    column = DataColumn(np.where(found == UNKNOWN, np.nan, found), variable.labels)
    unknown = (found == UNKNOWN) & ~np.isnan(result.values)
    column.flag(undeclared(unknown, variable, lambda rows: [spellings[code] for code in codes[rows]]))
    return column


def _flag_values(column: DataColumn, variable: Variable) -> None:
    values, shown = column.values, spelling_of(column.values)
    if variable.type == "count":
        advice = "Correct the file, or declare the variable continuous."
        column.flag(BadRows("Counts", (values < 0) | (values > np.floor(values)), "is not a count", advice, shown))
    if variable.range and column.labels is None:
        low, high = variable.range
        problem = f"is outside its range of {spelt(low)} to {spelt(high)}"
        advice = "Correct the file or the range; if that is a code for a missing value, list it under missing."
        column.flag(BadRows("Ranges", (column.values < low) | (column.values > high), problem, advice, shown))
