"""Fits a table to the page. Widths are worked out here, since that is quicker than leaving them to WeasyPrint."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from prespec.report.blocks import Row, Table
from prespec.report.typefaces import text_width

_PAGE = 468  # points
_SIZE = 9
_PADDING = 9  # of a cell, with a point to spare
_NARROW = 60  # per cent of the page, for a table so slight that the eye would lose its way along a full row
_GAP = 6
_INDENT = 10
_LONGEST_WORD = 140  # a longer one is broken
_READABLE = 66  # a column of words is not squeezed below this
_SHORT = 11  # rows: a table of no more is never split between pages
_GROUP = 8  # nor are so many rows under one heading
_NUMERIC = re.compile(r"(to|NR|[-+−–<>≤≥=±∞\d.,;:%()\[\]/ ex*†‡])*")
_NUMBER_GROUP = re.compile(r"[^(]+|\(.*")


@dataclass(frozen=True)
class Panel:
    """The columns that fit across the page."""

    columns: Sequence[str]
    align: str
    widths: Sequence[float]  # per cent of the panel
    width: float  # per cent of the page
    rows: Sequence[Row]

    @property
    def is_short(self) -> bool:
        return len(self.rows) <= _SHORT

    @property
    def held(self) -> list[bool]:
        """Whether each row keeps to the page of the next: away from its heading, "Yes" or "Mean" says nothing."""
        held, under = [], 0
        for number, (row, following) in enumerate(pairwise(self.rows), 2):
            under = under + 1 if row.indent else 0
            precedes_last = number == len(self.rows)
            held.append(is_heading(row) or (following.indent and under < _GROUP) or precedes_last)
        return [*held, False]


def is_heading(row: Row) -> bool:
    """Whether the first cell is alone, and so may run across the table."""
    return not any(row.cells[1:])


def alignment(table: Table) -> str:
    return "".join("l" if column.kind == "text" else "r" for column in table.typed_columns)


def _is_number(cell: str) -> bool:
    return bool(_NUMERIC.fullmatch(cell))


def panels(table: Table, summarised: bool) -> list[Panel]:
    """One panel, or several that each repeat the first column. A column with nothing in it is left out."""
    rows = table.filled(table.pdf_rows if summarised else None)
    align = alignment(table)
    # Words that follow right-aligned numbers would otherwise nearly touch them.
    gaps = [_GAP * (f" {align}"[index : index + 2] == "rl") for index in range(len(align))]
    needs = [_need(heading, index, rows, _PADDING + gaps[index]) for index, heading in enumerate(table.headings)]
    groups = [[0]]
    blank = {index for index in range(len(needs)) if rows and not any(row.cells[index] for row in rows)}
    for index in sorted(set(range(1, len(needs))) - blank):
        if len(groups[-1]) > 1 and sum(needs[each].least for each in (*groups[-1], index)) > _PAGE:
            groups.append([0])
        groups[-1].append(index)
    return [_panel(table.headings, align, rows, {index: needs[index] for index in group}) for group in groups]


def _panel(columns: Sequence[str], align: str, rows: Sequence[Row], needs: dict[int, "_Need"]) -> Panel:
    widths = dict(zip(needs, _share(list(needs.values())), strict=True))
    total = sum(widths.values())
    cramped = {index for index, need in needs.items() if widths[index] < need.numbers - 0.01}
    return Panel(
        [columns[index] for index in needs],
        "".join(align[index] for index in needs),
        [round(100 * width / total, 2) for width in widths.values()],
        100 if total > _PAGE / 2 else _NARROW,
        [replace(row, cells=[_cell(row.cells[index], index in cramped) for index in needs]) for row in rows],
    )


def _cell(text: str, cramped: bool) -> str:
    """Where an interval cannot stand beside its estimate, it goes whole on the next line."""
    return text.replace(" (", "\n(") if cramped and _is_number(text) else text


@dataclass(frozen=True)
class _Need:
    """A column's widths, from the least that breaks no word to the one that wraps nothing."""

    least: float
    numbers: float  # keeps each estimate on one line with its interval
    cells: float
    heading: float


def _need(heading: str, index: int, rows: Sequence[Row], padding: float) -> _Need:
    least, numbers, cells = _longest(heading.split(), bold=True), 0.0, 0.0
    texts = {(row.cells[index], row.strong, row.indent and index == 0) for row in rows if not is_heading(row)}
    for text, strong, indented in texts:
        margin = _INDENT * indented
        whole = _longest(text.splitlines(), strong) + margin
        cells = max(cells, whole)
        if _is_number(text) and whole < _LONGEST_WORD:
            least, numbers = max(least, _longest(_NUMBER_GROUP.findall(text), strong) + margin), max(numbers, whole)
        else:
            least = max(least, _longest(text.split(), strong) + margin, min(whole, _READABLE))
    least = min(least, _LONGEST_WORD)
    widths = least, numbers, cells, _longest(heading.splitlines(), bold=True)
    return _Need(*(max(widths[: stage + 1]) + padding for stage in range(4)))


def _longest(pieces: Sequence[str], bold: bool) -> float:
    return max((text_width(piece, _SIZE, bold) for piece in pieces), default=0)


def _share(needs: Sequence[_Need]) -> list[float]:
    """Meets one kind of need after another while there is room."""
    widths = [need.least for need in needs]
    for wanted in zip(*((need.numbers, need.cells, need.heading) for need in needs), strict=True):
        room = _PAGE - sum(widths)
        wants = [want - width for want, width in zip(wanted, widths, strict=True)]
        if sum(wants) > room:
            widths = [width + extra for width, extra in zip(widths, ration(wants, room), strict=True)]
            break
        widths = list(wanted)
    return widths


def ration(wants: Sequence[float], room: float) -> list[float]:
    """Small wants are met in full, so that one column of long text does not make all the others wrap."""
    given = [0.0] * len(wants)
    for served, index in enumerate(sorted(range(len(wants)), key=wants.__getitem__)):
        given[index] = min(wants[index], room / (len(wants) - served))
        room -= given[index]
    return given
