"""Calibration plots, ROC curves, decision curves and the instability of predictions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from prespec.files import Record
from prespec.report import numbers, plots
from prespec.report.blocks import Block, Figure
from prespec.report.context import AnalysisReport, Report
from prespec.report.sections import metrics
from prespec.report.words import capitalised, listed

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

Series = Mapping[str, Record]
"""Curves by their name in the legend. The first has its band, groups and histogram drawn too."""


class _Panel(NamedTuple):
    name: str
    draw: Callable[[Axes], None]
    note: str = ""

    @property
    def title(self) -> str:
        return capitalised(self.name)


def performance_figure(
    report: Report,
    analysis: AnalysisReport,
    key: str,
    where: str,
    series: Series,
    note: str,
    instability: Record | None = None,
) -> list[Block]:
    """Whichever panels the family and the results allow."""
    panels = list(_panels(report, analysis, series, instability))
    # Low figures fill pages better than one tall one.
    rows = [panels[:2], panels[2:]] if len(panels) > 3 else [panels] * bool(panels)
    return [
        Figure(
            f"{key}-{row[0].title.lower().replace(' ', '-')}",
            f"{listed([row[0].title, *(panel.name for panel in row[1:])])} {where}",
            partial(_draw, row),
            [note, *(panel.note for panel in row if panel.note)],
            2.6 if len(row) == 3 else 3.0,
        )
        for row in rows
    ]


def _panels(report: Report, analysis: AnalysisReport, series: Series, instability: Record | None) -> Iterator[_Panel]:
    quantity = metrics.quantity(report, analysis)
    if calibration := _having(series, "calibration"):
        is_risk = analysis.spec.model.response.predicts_probabilities
        note = (
            f"Calibration of the predicted {quantity}: smooth curves over all but the extreme predictions, with a "
            f"{analysis.level} pointwise bootstrap band; dots are up to ten groups of rows, and bars the predictions."
        )
        yield _Panel("calibration", partial(_calibration, calibration, is_risk), note)
    if roc := _having(series, "roc"):
        yield _Panel("ROC curve", partial(_roc, roc))
    if decision := _having(series, "decision"):
        note = "Net benefit is true positives per person, less false ones weighted by the odds of the threshold."
        note += " Vertical lines mark the planned thresholds." * bool(metrics.planned(analysis).thresholds)
        yield _Panel("decision curve", partial(_decision, decision), note)
    if instability and instability.get("groups", {}).get("original"):
        note = (
            f"Instability of the predicted {quantity}: the middle {analysis.level} of a person’s predictions by "
            f"{numbers.count(instability['resamples'])} resamples’ models, averaged in groups of like people."
        )
        yield _Panel("instability", partial(_instability, instability["groups"]), note)


def _having(series: Series, curve: str) -> Series:
    return {name: curves[curve] for name, curves in series.items() if curves.get(curve)}


def _draw(panels: list[_Panel], canvas: Canvas) -> None:
    named: dict[str, Artist] = {}
    for at, panel in enumerate(panels):
        axes = canvas.add_subplot(1, len(panels), at + 1)
        axes.set_title(panel.title)
        axes.locator_params(nbins=5)
        axes.set_box_aspect(1 if len(panels) == 1 else None)
        panel.draw(axes)
        named |= {label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}
    if len(named) > 1:
        canvas.legend(named.values(), named, loc="outside lower center", ncols=min(len(named), 5))


def _line(name: str) -> dict[str, Any]:
    """A scheme has the same line in every panel; an external data set's is the plain one."""
    schemes = list(metrics.SCHEMES.values())
    return plots.line(schemes.index(name) if name in schemes else 0)


def _diagonal(axes: Axes, low: float, high: float) -> None:
    axes.plot([low, high], [low, high], color=plots.GREY, linewidth=0.6, linestyle="-", zorder=1)
    axes.set(xlim=(low, high), ylim=(low, high))


def _calibration(series: Series, is_risk: bool, axes: Axes) -> None:
    first = next(iter(series.values()))
    groups = first.get("groups", [])
    shown = [*first["predicted"], *(first["observed"] or ()), *(group["observed"] for group in groups)]
    shown = [each for each in shown if each is not None]
    margin = 0.06 * (max(shown) - min(shown))
    low, high = (0, min(max(shown) + margin, 1)) if is_risk else (min(shown) - margin, max(shown) + margin)
    if first.get("ci_low"):
        axes.fill_between(first["predicted"], first["ci_low"], first["ci_high"], color=plots.BAND, linewidth=0)
    if histogram := first.get("histogram"):
        heights = [low + 0.08 * (high - low) * count / max(histogram["counts"]) for count in histogram["counts"]]
        axes.stairs(heights, histogram["edges"], baseline=low, fill=True, color=plots.GREY, alpha=0.5)
    for name, curve in series.items():
        if curve["observed"]:
            axes.plot(curve["predicted"], curve["observed"], label=name, **_line(name))
    x, y = ([group[key] for group in groups] for key in ("predicted", "observed"))
    axes.plot(x, y, marker="o", linestyle="none", color=plots.ACCENT, markersize=3)
    _diagonal(axes, low, high)
    axes.set(xlabel="Predicted", ylabel="Observed")


def _roc(series: Series, axes: Axes) -> None:
    for name, curve in series.items():
        axes.plot(curve["false_positive"], curve["true_positive"], label=name, **_line(name))
    _diagonal(axes, 0, 1)
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity")


def _decision(series: Series, axes: Axes) -> None:
    first = next(iter(series.values()))
    for name, curve in series.items():
        axes.plot(curve["thresholds"], curve["model"], label=name, **_line(name))
    axes.plot(
        first["thresholds"],
        first["treat_all"],
        label="Treat all",
        color=plots.GREY,
        linestyle="-",
        linewidth=2,
        alpha=0.5,
    )
    axes.axhline(0, label="Treat none", color=plots.INK, linewidth=0.6, linestyle="-")
    for each in first["planned"]:
        plots.reference_line(axes, x=each["threshold"])
    most = first["treat_all"][0]
    axes.set(xlim=(0, first["thresholds"][-1]), ylim=(-0.15 * most, 1.15 * most))
    axes.set(xlabel="Threshold risk", ylabel="Net benefit")


def _instability(groups: Record, axes: Axes) -> None:
    axes.vlines(groups["original"], groups["low"], groups["high"], color=plots.ACCENT, linewidth=1.2)
    low, high = min(*groups["low"], *groups["original"]), max(*groups["high"], *groups["original"])
    margin = 0.03 * (high - low) or 0.01
    _diagonal(axes, low - margin, high + margin)
    axes.set_xlim(low - margin, groups["original"][-1] + margin)
    axes.set(xlabel="Predicted by the final model", ylabel="By the resamples’ models")
