"""Diagnostics of inverse-probability weighting: the weights, overlap and balance."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from prespec.files import Record
from prespec.report import numbers, plots
from prespec.report.blocks import Block, Figure, Section, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.declared import effect_note

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

MAX_PANELS = 4
MAX_BALANCE_ROWS = 40


def diagnostics(report: Report) -> list[Block]:
    return [
        Section(f"weighting-{each.key}", f"Weighting in the {each.name}", _blocks(report, each, weighting))
        for each in report.having("effects")
        if (weighting := each.raw["effects"].get("weighting"))
    ]


def _blocks(report: Report, analysis: AnalysisReport, weighting: Record) -> list[Block]:
    note = effect_note(report, analysis, intervals=False)
    if analysis.is_imputed:
        note += " These diagnostics are of the first imputed data set."
    blocks: list[Block] = [_weights(report, analysis, weighting, note)]
    if weighting["balance"]:
        blocks += [_overlap(analysis, weighting["overlap"], note), _balance(report, analysis, weighting, note)]
    return blocks


def _weights(report: Report, analysis: AnalysisReport, weighting: Record, note: str) -> Table:
    rows = [
        [
            arm,
            numbers.count(found["n"]),
            numbers.fixed(found["effective_n"], 1),
            *(numbers.fixed(found[key]) for key in ("mean", "least", "greatest")),
        ]
        for arm, found in weighting["weights"].items()
    ]
    exposure = report.label(str(analysis.spec.model.exposure))
    columns = [exposure, "n", "Effective n", "Mean weight", "Least", "Greatest"]
    reading = "Stabilised weights should average about 1. Effective n is the squared sum over the sum of squares."
    return Table(f"weights-{analysis.key}", f"Weights: {analysis.name}", columns, rows, [note, reading], "lrrrrr")


def _overlap(analysis: AnalysisReport, overlap: Record, note: str) -> Figure:
    # With two arms, the chance of one gives that of the other.
    arms = list(overlap)[1:] if len(overlap) == 2 else list(overlap)[:MAX_PANELS]
    reading = "Weighting needs every arm to have rows wherever any arm has them."
    if len(overlap) > MAX_PANELS:
        reading += f" The chances of the first {MAX_PANELS} arms are shown."
    draw = partial(_draw_overlap, panels={arm: overlap[arm] for arm in arms})
    title = f"Overlap of the propensity scores: {analysis.name}"
    return Figure(f"overlap-{analysis.key}", title, draw, [note, reading], 1.2 + 1.4 * len(arms))


def _draw_overlap(canvas: Canvas, panels: Record) -> None:
    grid = canvas.subplots(len(panels), squeeze=False)[:, 0]
    for axes, (arm, histograms) in zip(grid, panels.items(), strict=True):
        for index, (among, counts) in enumerate(histograms.items()):
            edges = [edge / len(counts) for edge in range(len(counts) + 1)]
            axes.stairs([100 * count / sum(counts) for count in counts], edges, label=among, **plots.line(index))
        axes.set(xlim=(0, 1), xlabel=plots.wrapped(f"Fitted chance of {arm}", 70), ylabel="% of the arm")
    plots.legend(grid[0], title="Rows with")


def _balance(report: Report, analysis: AnalysisReport, weighting: Record, note: str) -> Table:
    limit = weighting["imbalance"]
    rows = [
        [
            _column(report, analysis, name),
            *(numbers.fixed(found[when], 3) for when in ("before", "after")),
            "No" if found["after"] > limit else "Yes",
        ]
        for name, found in weighting["balance"].items()
    ]
    columns = ["Covariate", "Before\nweighting", "After\nweighting", f"Within {numbers.stated(limit)}"]
    notes = [note, "Each is the largest absolute difference in means between two arms, over the unweighted pooled SD."]
    worst = None
    if len(rows) > MAX_BALANCE_ROWS:
        after = [found["after"] for found in weighting["balance"].values()]
        worst = [row for _, row in sorted(zip(after, rows, strict=True), reverse=True)[:MAX_BALANCE_ROWS]]
    title = f"Standardised differences between the arms: {analysis.name}"
    return Table(f"balance-{analysis.key}", title, columns, rows, notes, "lrrl", worst)


def _column(report: Report, analysis: AnalysisReport, name: str) -> str:
    """A level's share is compared between the arms, not with a reference level."""
    variable, _, level = name.partition("[")
    if ":" in variable or "]:" in level:
        return report.coefficient(name, analysis)
    if level:
        return f"{report.label(variable)}: {level[:-1]}"
    is_plain = report.variable(name) and name not in analysis.spec.model.shape
    return report.label(name) if is_plain else report.coefficient(name, analysis)
