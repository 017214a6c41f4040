"""The chains of an imputation, and its values beside the observed ones."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from prespec.files import Record
from prespec.report import plots
from prespec.report.blocks import Block, Figure
from prespec.report.context import AnalysisReport, Report

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

MAX_VARIABLES = 5
SIDES = ("observed", "imputed")


def figures(report: Report, analysis: AnalysisReport, variables: Record) -> list[Block]:
    traced = sorted(
        (name for name in variables if "trace" in variables[name]), key=lambda name: -variables[name]["missing"]
    )
    if not (shown := {name: variables[name] for name in traced[:MAX_VARIABLES]}):
        return []
    notes = [
        report.note(analysis, intervals=False, model=False),
        "Left: the mean imputed value at each iteration, in the first five chains (thin) and over all (thick); the "
        "chains should mingle, with no trend. Levels are numbered from 0. Right: boxes span the quartiles, and "
        "whiskers the 5th to 95th centiles, or less of a small sample; bars show each level’s share.",
    ]
    notes += [f"The {MAX_VARIABLES} variables with most missing values are shown."] * (len(traced) > MAX_VARIABLES)
    title = f"Imputation chains, and imputed beside observed values: {analysis.name}"
    draw = partial(_draw, report=report, variables=shown)
    return [Figure(f"imputation-chains-{analysis.key}", title, draw, notes, 0.4 + 1.35 * len(shown))]


def _draw(canvas: Canvas, report: Report, variables: Record) -> None:
    panels = canvas.subplots(len(variables), 2, squeeze=False)
    for (name, found), (left, right) in zip(variables.items(), panels, strict=True):
        _trace(left, found["trace"])
        left.set_title(plots.wrapped(report.label(name, unit=True), 42, 1), loc="left")
        if "shares" in found["observed"]:
            _shares(right, found, report.variables[name].labels)
        else:
            _boxes(right, found)
        right.set_yticks([0, 1], [side.capitalize() for side in SIDES])
        right.set_ylim(1.6, -0.6)
    panels[-1][0].set_xlabel("Iteration")


def _trace(axes: Axes, trace: Record) -> None:
    iterations = range(1, len(trace["mean"]) + 1)
    for chain in trace["chains"]:
        axes.plot(iterations, chain, color=plots.GREY, linewidth=0.5, linestyle="-")
    axes.plot(
        iterations, trace["mean"], color=plots.ACCENT, linewidth=1.8, linestyle="-", marker="." * (len(iterations) == 1)
    )
    axes.locator_params(axis="x", integer=True, nbins=5)
    axes.locator_params(axis="y", nbins=3)


def _boxes(axes: Axes, found: Record) -> None:
    for place, side in enumerate(found[side] for side in SIDES):
        axes.plot([side["p5"], side["p95"]], [place, place], color=plots.INK, linewidth=0.8, linestyle="-", zorder=1)
        axes.barh(place, side["q3"] - side["q1"], 0.6, side["q1"], color=plots.BAND, edgecolor=plots.INK, zorder=2)
        axes.plot([side["median"]] * 2, [place - 0.3, place + 0.3], color=plots.INK, linestyle="-", zorder=3)
    axes.use_sticky_edges = False
    axes.locator_params(axis="x", nbins=5)


def _shares(axes: Axes, found: Record, labels: tuple[str, ...]) -> None:
    for place, side in enumerate(SIDES):
        start = 0.0
        for level, (label, share) in enumerate(zip(labels, found[side]["shares"], strict=True)):
            axes.barh(
                place, share, 0.7, start, color=("white", plots.BAND)[level % 2], edgecolor=plots.INK, linewidth=0.5
            )
            if share > 0.035 * len(label):
                axes.text(start + share / 2, place, label, ha="center", va="center")
            start += share
    axes.set_xticks([0, 0.5, 1], ["0%", "50%", "100%"])
