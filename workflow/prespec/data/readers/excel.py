"""Workbooks."""

from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum

from prespec.data.readers.layout import SEARCHED_ROWS, header_of, matches, trimmed
from prespec.data.readers.ods_errors import error_cells
from prespec.data.readers.sheet import Cells, Sheet, Wanted
from prespec.data.spelling import folded
from prespec.data.wording import counted
from prespec.errors import Refusal
from prespec.plan.schema.data import Source
from prespec.plan.wording import listed, quoted, suggestion


def read_excel(path: Path, source: Source, wanted: Wanted) -> Sheet:
    is_ods = source.path.lower().endswith(".ods")
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            name = _worksheet(workbook, source, wanted)
            grid, merged = _grid(workbook, name, merges=not is_ods)
            several = len(_worksheets(workbook)) > 1
    except CalamineError as error:
        raise ValueError(error) from None
    for rows, places, shown in error_cells(path, name) if is_ods else ():
        for row in grid[rows.start : rows.stop]:
            row[places.start : places.stop] = [shown] * len(row[places.start : places.stop])
    top = [Cells.of("", row).spellings() for row in grid[: (source.header_row or 0) + SEARCHED_ROWS]]
    header = header_of(top, source, wanted)
    tall = [(first, last, left) for (first, left), (last, _) in merged if header < first < last]
    for first, last, left in tall:
        for row in grid[first + 1 : last + 1]:
            row[left : left + 1] = grid[first][left : left + 1]
    body = grid[header + 1 :]
    columns = [Cells.of(heading, [row[at] for row in body]) for at, heading in enumerate(top[header])]
    sheet = Sheet(list(filter(None, top[header])), columns, np.arange(header + 2, len(grid) + 1), worksheet=name)
    if tall:
        sheet = sheet.noting(f"Each row of a merged cell was given its value ({counted(len(tall), 'merged cell')}).")
    if several and not source.sheet:
        sheet = sheet.noting(f"Of several sheets, {quoted(name)} was read: no other has the plan's columns.")
    return trimmed(sheet, source, header)


def _grid(workbook: CalamineWorkbook, name: str, merges: bool) -> tuple[list[list[Any]], list[Any]]:
    """The cells, and the corners of those that are merged. An error such as #DIV/0! is text, not an empty cell."""
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=merges)
    stored = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    grid = [[cell.value if isinstance(cell, CellError) else cell for cell in row] for row in stored]
    return grid, sheet.merged_cell_ranges if merges else []


def _worksheets(workbook: CalamineWorkbook) -> list[str]:
    """A chart on a sheet of its own has no cells to read."""
    return [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]


def _worksheet(workbook: CalamineWorkbook, source: Source, wanted: Wanted) -> str:
    names = _worksheets(workbook)
    if not names:
        raise ValueError("it has no worksheet")
    if source.sheet:
        found = [name for name in names if folded(name) == folded(source.sheet)]
        if not found:
            advice = suggestion(source.sheet, names, "Its sheets are")
            raise Refusal(f"{source.path} has no sheet {quoted(source.sheet)}.{advice}")
        return found[0]
    if len(names) == 1:
        return names[0]
    merits = {name: _merit(workbook, name, wanted) for name in names}
    best = [name for name in names if merits[name] == max(merits.values())]
    if len(best) > 1 and wanted is not None:
        raise Refusal(
            f"{source.path}: the sheets {listed(map(quoted, best))} fit the plan equally well. "
            f"Name one beside the path, as in sheet: {best[0]}."
        )
    return best[0]


def _merit(workbook: CalamineWorkbook, name: str, wanted: Wanted) -> int:
    """How many of the plan's columns the sheet has; with no plan, its size."""
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    if wanted is None:
        return sheet.height * sheet.width
    return max((matches(list(map(str, row)), wanted) for row in sheet.to_python(nrows=SEARCHED_ROWS)), default=0)
