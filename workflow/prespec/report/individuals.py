"""The analyst's private document: plots of single participants, and the rows to look up."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from prespec.disclosure.private import OWN
from prespec.files import Record
from prespec.report import numbers, plots
from prespec.report.blocks import Block, Figure, Section, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.document import Document, Status
from prespec.report.sections import curves, diagnostics

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_STATUS = Status("rehearsal", "Private: do not submit", "Each point or row here is one participant’s.")


def document(report: Report) -> Document:
    """`report` holds the results as they were before the gate."""
    sections = [Section(f"individuals-{each.key}", each.title, _blocks(report, each)) for each in report.analyses]
    return Document("Plots of individuals", report.plan.title, (), f"Plan {report.plan.id}", _STATUS, [], sections, [])


def _blocks(report: Report, analysis: AnalysisReport) -> list[Block]:
    found = analysis.raw.get("diagnostics", {})
    instability = analysis.raw.get("validation", {}).get("bootstrap", {}).get("instability")
    return [
        *_influential(analysis, found.get("influence", {}).get(OWN)),
        *diagnostics.residual_figure(report, analysis, individual=True),
        *diagnostics.schoenfeld_figure(report, analysis, individual=True),
        *(curves.survival_figure(report, analysis, individual=True) if "kaplan_meier" in found else ()),
        *(_instability(analysis, instability[OWN]) if instability else ()),
    ]


def _influential(analysis: AnalysisReport, found: Record | None) -> list[Block]:
    if not found:
        return []
    columns = {
        "Row": [str(row + 1) for row in found["rows"]],
        "Id": found["ids"],
        "Cook’s distance": [numbers.number(each) for each in found["cooks_distance"]],
        "Leverage": [numbers.number(each) for each in found["leverage"] or ()],
    }
    columns = {heading: cells for heading, cells in columns.items() if cells}
    rows, note = list(zip(*columns.values(), strict=True)), "Row 1 is the first row of data, below any headings."
    title = f"The most influential rows: {analysis.name}"
    return [Table(f"influential-rows-{analysis.key}", title, list(columns), rows, [note])]


def _instability(analysis: AnalysisReport, people: Record) -> list[Block]:
    note = f"Each line spans the middle {analysis.level} of one person’s predictions by the resamples’ models."
    title = f"Instability of predictions: {analysis.name}"
    return [Figure(f"instability-{analysis.key}", title, partial(_draw_instability, people), [note])]


def _draw_instability(people: Record, canvas: Canvas) -> None:
    axes = canvas.add_subplot()
    axes.vlines(people["original"], people["low"], people["high"], color=plots.ACCENT, linewidth=0.7)
    axes.plot(people["original"], people["original"], color=plots.GREY, linewidth=0.6, linestyle="-")
    axes.set(xlabel="Predicted by the final model", ylabel="By the resamples’ models")
