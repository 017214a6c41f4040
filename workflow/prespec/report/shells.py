"""The report's tables with no values, which show the plan's signatories what it will hold.

There is no list of shells. The report's own sections are built with no results, and their tables are the shells.
"""

from collections.abc import Iterable
from dataclasses import replace

from prespec.report import outline
from prespec.report.blocks import Block, Figure, Paragraph, Row, Section, Table, walk
from prespec.report.context import Report
from prespec.report.sections import synopsis

MAX_ROWS = 60


def shells(report: Report) -> list[Block]:
    """`report` has no results."""
    parts = [
        Section(f"shells-{part.key}", part.title, [_shell(table) for table in tables_in(part.blocks)])
        for part in result_sections(report)
    ]
    return [Paragraph(report.say("note.shells")), *parts] if report.plan.data else []


def result_sections(report: Report) -> list[Section]:
    """The parts of the report whose tables hold what the data give. The rest is the plan, checks and logs."""
    first: list[Block] = [synopsis.table(report)]
    parts = {"synopsis": first, **outline.results_body(report), "further-results": outline.further_results(report)}
    return outline.titled(report, parts)


def tables_in(blocks: Iterable[Block]) -> list[Table]:
    """With those that forest plots print."""
    held = (block.table if isinstance(block, Figure) else block for block in walk(blocks))
    return [table for table in held if isinstance(table, Table)]


def _shell(table: Table) -> Table:
    """One row stands for those that only the data can name."""
    cut = [f"The first {MAX_ROWS} of {len(table.rows):,} rows are shown."] if len(table.rows) > MAX_ROWS else []
    rows = table.rows[:MAX_ROWS] or [Row([], pending=True)]
    return replace(table, rows=rows, pdf_rows=None, notes=[*table.notes, *cut])
