"""Reads, types, derives and checks one data set."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from prespec.data.assemble import checked_table
from prespec.data.checks import FileColumns, checked_variables
from prespec.data.column import BadRows, DataColumn
from prespec.data.constants import compared_constants
from prespec.data.convert import typed
from prespec.data.dummy.allocation import dummy_allocation
from prespec.data.evaluate import Series, differ
from prespec.data.files import UNMATCHED, DataFile, open_files
from prespec.data.findings import Findings
from prespec.data.levels import read_ids
from prespec.data.missing_codes import codes_for_text
from prespec.data.numbers import Notation, notation
from prespec.data.readers.sheet import Cells
from prespec.data.repeats import repeated_rows
from prespec.data.spelling import folded, heading_key
from prespec.data.stray_rows import refuse_pasted_rows, refuse_total_row
from prespec.data.table import DataTable
from prespec.data.wording import counted
from prespec.errors import Refusal
from prespec.plan.schema.plan import Plan
from prespec.plan.schema.variables import Variable
from prespec.plan.used_variables import uses_of
from prespec.plan.wording import abridged, listed, quoted, suggestion

Found = list[tuple[DataFile, Cells]]
"""A column, in each file that has it."""


def load_table(plan: Plan, name: str, folder: Path, blind: bool = False) -> DataTable:
    """The development data come with all their records, and if `blind` with a dummy allocation."""

    def read(data_set: str, findings: Findings) -> FileColumns:
        columns = _read(plan, data_set, folder, findings, blind)
        pa.default_memory_pool().release_unused()  # the file's text, which the fits that follow could not reuse
        return columns

    findings = Findings(name)
    return checked_table(plan, name, read(name, findings), findings, lambda file, _, own: read(file, own))


def _read(plan: Plan, name: str, folder: Path, findings: Findings, blind: bool) -> FileColumns:
    allocation = partial(dummy_allocation, plan) if blind else None
    files = open_files(plan.data[name], folder, _sought(plan, name), findings, allocation)
    return read_columns(plan, name, files, folder, findings)


def _read_variables(plan: Plan, name: str) -> dict[str, Variable]:
    return {key: variable for key, variable in checked_variables(plan, name).items() if not variable.expression}


def _id_heading(plan: Plan, name: str) -> str | None:
    declared = plan.variables_of(name).get(plan.data[name].id or "")
    return (declared and declared.column) or plan.data[name].id


def _sought(plan: Plan, name: str) -> list[str]:
    headings = (variable.column or key for key, variable in _read_variables(plan, name).items())
    return list(dict.fromkeys(filter(None, (_id_heading(plan, name), *headings))))


def read_columns(plan: Plan, name: str, files: Sequence[DataFile], folder: Path, findings: Findings) -> FileColumns:
    """The data set's columns as the types that the plan declares, from its open files."""
    data, variables = plan.data[name], _read_variables(plan, name)
    headings = {key: variable.column or key for key, variable in variables.items()}
    id_heading, sought = _id_heading(plan, name), _sought(plan, name)
    found = _find(sought, {variable.column for variable in variables.values()}, files, findings)
    if len(sought) > 1 and not any(found.values()):
        raise _no_columns(sought, files[0])
    absent = [heading for heading in sought if not found[heading]]
    _report_absent(absent, files, findings, has_records=name == plan.development and bool(plan.record_files))

    numeric = [pair for key, variable in variables.items() if variable.is_numeric for pair in found[headings[key]]]
    notations = {file.source.path: _notation(file, numeric) for file in files}
    for file in files:
        findings.accepted(file.source.path, file.sheet.cautions)
        notes = _tolerated(file, notations[file.source.path], found)
        findings.tolerated += [f"{file.source.path}: {note}" if data.join else note for note in notes]

    constants, place = compared_constants(plan, name), files[0].place
    used = {key for use in uses_of(plan, name) for key in use.variables}
    columns, places = {}, {}
    for key, variable in variables.items():
        texts = [constant for constant in constants.get(key, ()) if isinstance(constant, str)]
        own = found[headings[key]]
        copies = [typed(file, cells, variable, notations[file.source.path], texts, key in used) for file, cells in own]
        columns[key] = _agreed(copies, own) if own else _absent(variable, len(place.rows))
        places[key] = own[0][0].place if own else place
    # Rows to predict for may be any rows, and a total among records would belong to no participant.
    if plan.top_level.model.outcome and data.role != "records":
        main = files[0]
        summable = [
            (cells, columns[key])
            for key, variable in variables.items()
            for file, cells in found[headings[key]]
            if file is main and (variable.is_numeric or variable.type == "binary")
        ]
        refuse_total_row(main, summable, notations[main.source.path])
        if not data.id and data.duplicates == "refuse":
            refuse_pasted_rows(main, folder)
    if data.role == "records":
        _check_repeated_records(plan, name, files[0], folder, findings)
    ids = (
        read_ids(file.aligned(cells), codes_for_text(cells, file.source)[0], data.accepts_ambiguous)
        for file, cells in found.get(id_heading or "", ())
    )
    return FileColumns(columns, next(ids, None), place, places, tuple(file.summary() for file in files))


def _check_repeated_records(plan: Plan, name: str, file: DataFile, folder: Path, findings: Findings) -> None:
    """Only where records are counted as events: elsewhere a second record is refused as such."""
    if not any(each.events and each.records and each.records.source == name for each in plan.summaries):
        return
    if plan.data[name].duplicates == "refuse":
        refuse_pasted_rows(file, folder, "records")
    repeats = counted(repeated_rows(file.sheet.columns, len(file.sheet.rows)), "record")
    findings.ran("Repeats", f"Alike to an earlier one in every column that the plan reads, and kept: {repeats}.")


def _find(
    sought: Sequence[str], stated: Collection[str | None], files: Sequence[DataFile], findings: Findings
) -> dict[str, Found]:
    findings.ran("Columns", f"Every column that the plan reads was found, once ({counted(len(sought), 'column')}).")
    alike = Counter(map(folded, sought))
    found = {}
    for name in sought:
        # A name under `column` is meant as it is spelt, and so are T and t in a plan that reads both.
        exact = name in stated or alike[folded(name)] > 1
        offering = _offering(name, files)
        offering = [file for file in offering if folded(name) in file.sheet.by_name] or offering
        own = [(file, cells) for file in offering if (cells := file.find(name, findings, exact)) is not None]
        taken = alike.keys() - {folded(name)} if own and folded(own[0][1].name) != folded(name) else ()
        found[name] = [pair for pair in own if folded(pair[1].name) not in taken]  # a_b and a.b, if both are read
    return found


def _offering(name: str, files: Sequence[DataFile]) -> list[DataFile]:
    return [file for file in files if heading_key(name) in file.chosen] or [file for file in files if not file.chosen]


def _no_columns(sought: Sequence[str], file: DataFile) -> Refusal:
    names = [quoted(name) for name in file.sheet.names]
    advice = "Check that it is the right file and has a row of names; a variable states another name under column."
    if len(names) == 1 and file.sheet.separator:
        advice = "Separate its cells with commas, semicolons, tabs or vertical bars, and do not quote whole rows."
    return Refusal(
        f"{file.source.path} has none of the plan's columns ({abridged(sought)}). "
        f"It was read as {counted(len(names), 'column')}: {abridged(names)}. {advice}"
    )


def _report_absent(absent: Sequence[str], files: Sequence[DataFile], findings: Findings, has_records: bool) -> None:
    elsewhere = " A variable of the records goes under their own data set." if has_records else ""
    for name in absent:
        offering = _offering(name, files)
        advice = suggestion(name, [other for file in offering for other in file.sheet.names], "The columns are")
        findings.violations.append(
            f"There is no column {quoted(name)} in {listed((file.source.path for file in offering), 'or')}.{advice} "
            f"Correct the name; a variable that has another name in the file states it under column.{elsewhere}"
        )


def _notation(file: DataFile, numeric: Found) -> Notation:
    own = (cells for holder, cells in numeric if holder is file)
    return notation(own, file.source.decimal, file.sheet, lenient=file.source.accepts_ambiguous)


def _tolerated(file: DataFile, written: Notation, found: Mapping[str, Found]) -> Iterator[str]:
    if file.sheet.encoding:
        yield f"The text was read as {file.sheet.encoding}."
    yield from file.sheet.tolerated
    if written.mark == ",":
        yield "Numbers were read with a decimal comma."
    headings = {name: cells.name for name in found for holder, cells in found[name] if holder is file}
    if respelt := [f"{quoted(heading)} as {name}" for name, heading in headings.items() if heading != name]:
        yield f"Column names were matched ignoring letter case, spacing and punctuation: {listed(respelt)}."


def _agreed(copies: Sequence[DataColumn], found: Found) -> DataColumn:
    """The first file's column. ADaM files repeat each other's columns, which is harmless only while they agree."""
    column, *others = copies
    for other, (file, _) in zip(others, found[1:], strict=True):
        rows = differ(Series(column.values, column.labels), Series(other.values, other.labels))
        advice = "Correct one of the files, or list the columns to take from the joined file under its columns."
        problem = f"differs from the column of the same name in {file.source.path}"
        column.flag(BadRows("Columns", rows & (file.alignment != UNMATCHED), problem, advice))
    return column


def _absent(variable: Variable, rows: int) -> DataColumn:
    """Stands in for a column that was not found, so that the other violations are reported with that one."""
    labels = variable.labels if variable.levels or variable.type == "text" else None
    return DataColumn(np.full(rows, np.nan), labels, absent=True)
