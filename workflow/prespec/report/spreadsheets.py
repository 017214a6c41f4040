"""CSV: each table with the figures that the report prints, and every estimate at full precision."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from prespec.report.document import TABLE_LIST, Document, printable
from prespec.report.numbers import MINUS
from prespec.results.base import DUMMY_RUNS
from prespec.results.results import Results
from prespec.results.tidy import Cell, tidy_rows

_NUMBER = re.compile(r"[-+]?\d[\d,]*(\.\d+)?(e-?\d+)?%?")
_THOUSANDS = re.compile(rf"{MINUS}?\d{{1,3}}(,\d{{3}})+(\.\d+)?")


def csv_files(document: Document) -> Iterator[tuple[str, bytes]]:
    """By file name. Titles and notes go in a list of their own, so that each table reads as a plain rectangle."""
    index = [["Table", "File", "Title", "Notes", "Status"]]
    for placed, table in document.tables():
        rows = [[row.cells[0], *map(_unseparated, row.cells[1:])] for row in table.filled()]
        if document.status.key in DUMMY_RUNS:
            rows.append([document.status.words, *[""] * (len(table.headings) - 1)])
        index.append(
            [placed.number, f"{placed.name}.csv", table.title, " ".join(table.all_notes), document.status.words]
        )
        yield f"{placed.name}.csv", _csv([[" ".join(heading.split()) for heading in table.headings], *rows])
    yield f"{TABLE_LIST}.csv", _csv(index)


def estimates_csv(results: Results) -> bytes:
    rows = tidy_rows(results)
    return _csv([list(rows[0]), *(list(row.values()) for row in rows)] if rows else [])


def _unseparated(text: str) -> str:
    return text.replace(",", "") if _THOUSANDS.fullmatch(text) else text


def _csv(rows: Iterable[Sequence[Cell]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([as_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    # Excel needs the byte-order mark to read UTF-8.
    return text.getvalue().encode("utf-8-sig")


def as_cell(text: str) -> str:
    """A number as software reads it; other text so that no spreadsheet takes it for a formula."""
    text = printable(text)
    plain = text.replace(MINUS, "-")
    if _NUMBER.fullmatch(plain):
        return plain
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text
