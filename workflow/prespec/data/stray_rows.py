"""Refuses rows that are no participant's: copies, and totals."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from prespec.data.column import DataColumn, MissingCodes
from prespec.data.files import DataFile
from prespec.data.numbers import Notation, read_numbers
from prespec.data.readers.sheet import Cells
from prespec.data.repeats import pasted_rows
from prespec.data.totals import total_row
from prespec.data.wording import counted
from prespec.errors import Refusal
from prespec.plan.schema.data import TEXT


def refuse_pasted_rows(file: DataFile, folder: Path, noun: str = "participants") -> None:
    sheet = file.sheet
    found = pasted_rows(sheet.columns, len(sheet.rows))
    if found and len(sheet.columns) < len(sheet.names):  # a column that the plan does not read may tell them apart
        found = pasted_rows(DataFile.open(file.source, folder, None).sheet.columns, len(sheet.rows))
    if found:
        copies, originals = (sheet.rows[at] for at in found)
        raise Refusal(
            f"{file.source.path} seems to hold rows that were pasted twice: {counted(len(copies), 'row')} repeat "
            f"earlier ones in every column, as row {copies[0]} repeats row {originals[0]}. Copies would count twice, "
            f"so delete them. If they are different {noun}, state duplicates: keep beside the path."
        )


def refuse_total_row(file: DataFile, columns: Sequence[tuple[Cells, DataColumn]], written: Notation) -> None:
    source, rows = file.source, file.sheet.rows
    if source.format not in (TEXT, "Excel"):
        return
    # A spreadsheet adds up codes such as -99 with the rest, and may group the thousands of a sum alone.
    written, no_codes = replace(written, certain=True, thousands=True), MissingCodes(())
    numbers = [
        read_numbers(cells, written, no_codes).values if column.bad_rows or column.tolerated else column.values
        for cells, column in columns
    ]
    with np.errstate(all="ignore"):
        at = total_row(numbers)
    if at is None or (source.first_row if at == 0 else source.last_row):
        return
    if at == 0:
        remedy = f"Delete it, or state first_row: {rows[1]} beside the path; if it is data, state first_row: {rows[0]}"
    else:
        alone = f", or state last_row: {rows[at - 1]} beside the path" if at == len(rows) - 1 else " and any like it"
        remedy = f"Delete it{alone}; if it is data, state last_row: {rows[-1]}"
    raise Refusal(
        f"{source.path}: row {rows[at]} holds the sum or mean of the rows {'above' if at else 'below'} it, so it looks "
        f"like a total, not a participant. {remedy}."
    )
