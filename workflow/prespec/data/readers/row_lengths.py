"""Rows of a text file that are longer or shorter than its header."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from prespec.data.analysis_data import Index
from prespec.data.readers.layout import is_remark, rows_at
from prespec.data.readers.sheet import Cells, Sheet
from prespec.data.spelling import heading_key, numeral
from prespec.data.wording import counted, row_list
from prespec.errors import Refusal
from prespec.plan.schema.data import Source

_EXCEL_BLOCK = 16
_IDENTIFIER = re.compile(r".*id|(subject|patient|participant|record|case|obs|row)(no|nr|num|number)?|no|nr")


def usual_length(top: Sequence[Sequence[str]], header: int) -> int:
    """The header's length, unless only the header ends with a separator, or all the rows are longer."""
    names = top[header]
    lengths = Counter(len(record) for record in top[header + 1 :] if "".join(record).strip())
    usual = max(lengths, key=lengths.__getitem__, default=len(names))
    return len(names) if "".join(names[usual:]).strip() or len(names) in lengths else usual


def shortened_by_excel(lengths: Mapping[int, int], full: Index, width: int) -> bool:
    """Excel writes 16 rows at a time, and omits the last columns where they are empty in all of them.

    Any other short row may have lost a cell from its middle. `full` numbers the rows that are whole.
    """
    blocks = {((row - 1) // _EXCEL_BLOCK, length) for row, length in lengths.items()}
    numbers = [block for block, _ in blocks]
    return (
        len(lengths) > 1
        and all(1 < length < width for _, length in blocks)
        and len(set(numbers)) == len(numbers)
        and not np.isin((full - 1) // _EXCEL_BLOCK, numbers).any()
    )


def has_row_names(columns: Sequence[Cells], heading: str, quoted: bool, source: Source) -> bool | None:
    """For rows with one cell more than the header: whether it is their first. None is a doubt that the plan accepts.

    `heading` is the first name in the header; `quoted` says that every line starts with a quote, as R's do.
    """
    if source.row_names is not None:
        return source.row_names
    filled = ~(columns[0].blank() & columns[1].blank())
    first, second, last = (columns[at].take(np.flatnonzero(filled)) for at in (0, 1, -1))
    if not _identifies(names := first.spellings()):
        return False
    if last.blank().all():
        if _IDENTIFIER.fullmatch(heading_key(heading)) and not _could_be_ids(second.spellings()):
            return False
        if quoted and all(name == numeral(name) for name in names):
            return True
        if source.accepts_ambiguous and not all(map(str.isdigit, names)):
            return None
    elif quoted:
        return True
    raise Refusal(
        f"{source.path}: each row has {len(columns)} cells, and the header has {len(columns) - 1}. If the first cell "
        "holds R's row names, state row_names: true beside the path. If each row only ends with a separator, state "
        "row_names: false. Otherwise give the last column a name, or put cells that hold a separator in quotes."
    )


def _identifies(cells: Sequence[str]) -> bool:
    """Row names are all different, and are counting numbers or words."""
    return len(set(cells)) == len(cells) and all(cell.isdigit() or (cell and not numeral(cell)) for cell in cells)


def _could_be_ids(cells: Sequence[str]) -> bool:
    """One row each, or a few neighbouring rows each."""
    firsts = [cell for at, cell in enumerate(cells) if not at or cell != cells[at - 1]]
    return len(firsts) > len(cells) / 20 and _identifies(firsts)


def ragged(records: Mapping[int, Sequence[str]], sheet: Sheet, source: Source, expected: int) -> Refusal:
    """`sheet` holds the other rows."""
    first = min(records)
    advice = "Look there for a missing cell, an unclosed quote, or a separator inside a cell that is not in quotes."
    above = rows_at(sheet, slice(-100, None))[1]
    if above and first > sheet.rows[-1] and all(is_remark(record, above) for record in records.values()):
        advice += f" If these are notes below the data, delete them or state last_row: {first - 1} beside the path."
    elif all(len(record) < expected for record in records.values()):
        advice += " If only empty cells at the end were left out, add their separators, or save the file as .xlsx."
    return Refusal(
        f"{source.path} is ragged: the header has {counted(expected, 'cell')}, but row {first} has "
        f"{len(records[first])}"
        + (f" (it is so in {row_list(sorted(records))}). " if len(records) > 1 else ". ")
        + advice
    )
