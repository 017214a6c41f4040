"""Reads, types, derives and checks one data set."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from prespec.data.checks import Reading, checked_table, checked_variables
from prespec.data.column import Column, Flaw
from prespec.data.constants import compared_constants
from prespec.data.dates import read_dates
from prespec.data.evaluate import Series, differ
from prespec.data.files import UNMATCHED, DataFile, joined
from prespec.data.findings import Findings
from prespec.data.levels import read_levels, read_text
from prespec.data.numbers import Notation, notation, read_numbers
from prespec.data.readers.sheet import Cells
from prespec.data.spelling import folded
from prespec.data.table import Table
from prespec.data.wording import counted
from prespec.plan.schema.data import DataSet, Join
from prespec.plan.schema.plan import Plan
from prespec.plan.schema.variables import Variable
from prespec.plan.wording import listed, quoted, suggestion

Found = list[tuple[DataFile, Cells]]
_ID = "the id"  # no variable can have this name


def load_table(plan: Plan, name: str, folder: Path) -> Table:
    findings = Findings(name)
    return checked_table(plan, name, _read(plan, name, folder, findings), findings)


def _read(plan: Plan, name: str, folder: Path, findings: Findings) -> Reading:
    data = plan.data[name]
    variables = {key: variable for key, variable in checked_variables(plan, name).items() if not variable.expression}
    if data.id:
        declared = plan.variables_of(name).get(data.id)
        variables[_ID] = Variable(type="text", column=(declared and declared.column) or data.id)
    files = _open(data, folder, [variable.column or key for key, variable in variables.items()], findings)
    found = {key: _find(key, variables, files, findings) for key in variables}
    findings.ran("Columns", f"Each of the {counted(len(variables), 'column')} that the plan reads was found, once.")

    numeric = [pair for key in variables if variables[key].type in ("continuous", "count") for pair in found[key]]
    notations = {file.source.path: _notation(file, numeric) for file in files}
    for file in files:
        notes = _tolerated(file, notations[file.source.path], variables, found)
        findings.tolerated += [f"{file.source.path}: {note}" if data.join else note for note in notes]
    constants = compared_constants(plan, name)
    rows = len(files[0].sheet.rows)
    columns = {}
    for key, variable in variables.items():
        texts = [constant for constant in constants.get(key, ()) if isinstance(constant, str)]
        copies = [_typed(file, cells, variable, notations[file.source.path], texts) for file, cells in found[key]]
        columns[key] = _agreed(copies, found[key]) if copies else _absent(variable, rows)
    ids = columns.pop(_ID, None)
    places = {key: copies[0][0].place for key, copies in found.items() if copies}
    return Reading(columns, ids if found.get(_ID) else None, files[0].place, places, [file.record() for file in files])


def _open(data: DataSet, folder: Path, names: Sequence[str], findings: Findings) -> list[DataFile]:
    main = DataFile.open(data, folder, [*names, *(join.key for join in data.join)])
    others = [joined(main, DataFile.open(join, folder, [*names, join.key]), join.key, findings) for join in data.join]
    return [main, *others]


def _find(key: str, variables: Mapping[str, Variable], files: Sequence[DataFile], findings: Findings) -> Found:
    name = variables[key].column or key
    # A plan that reads both T and t means each as it is spelt.
    twins = {variable.column or other for other, variable in variables.items()} - {name}
    exact = bool(variables[key].column) or folded(name) in map(folded, twins)
    chosen = {
        file.source.path: set(map(folded, file.source.columns)) for file in files if isinstance(file.source, Join)
    }
    offering = [file for file in files if folded(name) in chosen.get(file.source.path, ())]
    offering = offering or [file for file in files if not chosen.get(file.source.path)]
    found = [(file, cells) for file in offering if (cells := file.find(name, findings, exact)) is not None]
    if not found:
        advice = suggestion(name, [heading for file in offering for heading in file.sheet.names], "The columns are")
        fix = "" if key == _ID else " Where the file's name differs, state it under the variable's column."
        findings.violations.append(
            f"There is no column {quoted(name)}{'' if name == key else f' (for {key})'} in "
            f"{listed((file.source.path for file in offering), 'or')}.{advice}{fix}"
        )
    return found[:1] if key == _ID else found


def _notation(file: DataFile, numeric: Found) -> Notation:
    return notation((cells for holder, cells in numeric if holder is file), file.source.decimal, file.sheet.separator)


def _tolerated(
    file: DataFile, written: Notation, variables: Mapping[str, Variable], found: Mapping[str, Found]
) -> Iterator[str]:
    yield from file.sheet.tolerated
    if written.mark == ",":
        yield "Numbers were read with a decimal comma."
    headings = {
        variables[key].column or key: cells.name for key in found for holder, cells in found[key] if holder is file
    }
    if respelt := [f"{quoted(heading)} as {name}" for name, heading in headings.items() if heading != name]:
        yield f"Column names were matched but for letter case or spacing: {listed(respelt)}."


def _typed(file: DataFile, cells: Cells, variable: Variable, written: Notation, constants: Sequence[str]) -> Column:
    if file.alignment is not None:
        cells = cells.padded().take(np.where(file.alignment == UNMATCHED, len(cells), file.alignment))
    missing = file.missing(cells)
    if variable.levels:
        return read_levels(cells, variable, missing)
    if variable.type == "text":
        return read_text(cells, constants, missing)
    if variable.type == "date":
        return read_dates(cells, variable.format, missing)
    return read_numbers(cells, written, missing)


def _agreed(copies: Sequence[Column], found: Found) -> Column:
    """The first file's column. ADaM files repeat each other's columns, which is harmless only while they agree."""
    column, *others = copies
    for other, (file, _) in zip(others, found[1:], strict=True):
        rows = differ(Series(column.values, column.labels), Series(other.values, other.labels))
        advice = "Correct one of the files, or list the columns to take from the joined file under its columns."
        problem = f"differs from the column of the same name in {file.source.path}"
        column.flag(Flaw("Columns", rows & (file.alignment != UNMATCHED), problem, advice))
    return column


def _absent(variable: Variable, rows: int) -> Column:
    """Stands in for a column that was not found, so that the other violations are reported with that one."""
    return Column(np.full(rows, np.nan), variable.labels if variable.levels or variable.type == "text" else None)
