"""The observed fit beside what chance alone gives."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from prespec.files import Record
from prespec.report import numbers
from prespec.report.blocks import Block, Figure, Notice, Paragraph, Section, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.failures import lost_replicates
from prespec.report.plots import ACCENT, BAND, INK, legend

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

MEASURES = {"r2": ("Apparent R²", 3), "c_index": ("Apparent C", 3), "terms": ("Terms in the model", 1)}


def methods(report: Report, analysis: AnalysisReport) -> list[Block]:
    if not (benchmark := analysis.spec.null_benchmark):
        return []
    within = " within strata" if analysis.spec.model.strata else ""
    text = (
        f"The outcome is shuffled{within} {numbers.count(benchmark.permutations)} times, which breaks its link to "
        "every term, forced ones included. The whole analysis is repeated each time, to show what chance alone gives."
    )
    return [Paragraph(text, lead="Null benchmark.")]


def section(report: Report) -> list[Block]:
    return [
        Section(f"null-{each.key}", f"Null benchmark: {each.name}", _blocks(report, each))
        for each in report.having("null_benchmark")
    ]


def _blocks(report: Report, analysis: AnalysisReport) -> list[Block]:
    found = analysis.raw["null_benchmark"]
    if "failure" in found:
        return [Notice(f"The null benchmark gave no result. {found['failure']['message']}", "failed")]
    counts = found["replicates"]
    used = f"{numbers.count(counts['used'])} of {numbers.count(counts['planned'])} shuffles gave a model"
    blocks: list[Block] = [*lost_replicates(counts, "shuffle")]
    if not counts["used"]:
        return blocks
    notes = [report.note(analysis, intervals=False), f"{used}."]
    columns = ("Measure", "Observed", "Mean by\nchance", "5th to 95th centile\nby chance", "p")
    rows = [_row(*MEASURES[name], found[name]) for name in MEASURES if name in found]
    meaning = "p is the share of shuffles, the observed data counted as one, that reached the observed value."
    title = f"Observed fit beside chance: {analysis.name}"
    blocks.append(Table(f"null-table-{analysis.key}", title, columns, rows, [*notes, meaning]))
    if "histogram" in found["r2"]:
        title = f"Apparent R² with the outcome shuffled: {analysis.name}"
        blocks.append(Figure(f"null-figure-{analysis.key}", title, partial(_draw, found["r2"]), notes, 2.4))
    return blocks


def _row(label: str, decimals: int, found: Record) -> list[str]:
    show, centiles = partial(numbers.fixed, decimals=decimals), found.get("centiles", {})
    span = f"{show(centiles.get('5'))} to {show(centiles.get('95'))}"
    return [label, show(found["observed"]), show(found["mean"]), span, numbers.p_value(found["p"])]


def _draw(found: Record, canvas: Canvas) -> None:
    axes, histogram = canvas.add_subplot(), found["histogram"]
    axes.stairs(histogram["counts"], histogram["edges"], fill=True, facecolor=BAND, edgecolor=ACCENT, label="By chance")
    axes.axvline(found["observed"], color=INK, linestyle="--", label="Observed")
    axes.set(xlabel="Apparent R²", ylabel="Shuffles")
    legend(axes)
