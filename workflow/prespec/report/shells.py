"""The report's tables with no values, which show the plan's signatories what it will hold."""

from dataclasses import replace

from prespec.report.blocks import Block, Paragraph, Table, walk
from prespec.report.context import Report
from prespec.report.sections import (
    e_values,
    multiplicity,
    participants,
    prediction,
    results,
    selection,
    validation,
    variations,
)

MAX_ROWS = 60


def shells(report: Report) -> list[Block]:
    """`report` has no results, so each section gives its own tables with placeholders."""
    if not report.plan.data:
        return []
    blocks = [
        participants.flow_table(report, report.primary),
        *participants.baseline_table(report, report.primary),
        *validation.shells(report),
        *results.section(report),
        *prediction.shells(report),
        *multiplicity.section(report),
        *variations.section(report),
        *e_values.shells(report),
        *selection.shells(report),
    ]
    opening = Paragraph("The main tables of the report have these contents. Each x stands for a digit.")
    return [opening, *(_shell(block) for block in walk(blocks) if isinstance(block, Table) and block.rows)]


def _shell(table: Table) -> Table:
    """A shell stands under no analysis's heading, so it prints its provenance."""
    cut = [f"The first {MAX_ROWS} of {len(table.rows):,} rows are shown."] if len(table.rows) > MAX_ROWS else []
    return replace(table, rows=table.rows[:MAX_ROWS], pdf_rows=None, notes=[*table.all_notes, *cut], provenance="")
