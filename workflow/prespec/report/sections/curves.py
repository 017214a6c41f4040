"""Fitted spline and polynomial curves, and Kaplan–Meier curves."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal

from prespec.disclosure import SMALLEST_GROUP
from prespec.disclosure.private import OWN
from prespec.files import Record
from prespec.report import numbers, plots
from prespec.report.blocks import Block, Figure, Paragraph, Ref, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.model_words import held_at, test_statement
from prespec.report.words import capitalised, listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

MAX_CURVES = 9
_HEIGHTS = ("survival", "low", "high")


def panels(canvas: Canvas, count: int) -> list[Axes]:
    across = 2 if count == 4 else min(count, 3)
    return [canvas.add_subplot(math.ceil(count / across), across, place + 1) for place in range(count)]


def panels_height(count: int) -> float:
    return 2.3 * math.ceil(count / 3) + 0.3 * (count < 4)


def curve_figure(report: Report, analysis: AnalysisReport, names: Iterable[str], key: str) -> list[Block]:
    found, scale = analysis.raw.get("diagnostics", {}).get("curves", {}), analysis.scale
    curves = [(name, found[name]) for name in names if name in found]
    if not curves:
        return []
    notes = [report.note(analysis, f"shaded: pointwise {analysis.level} Wald confidence band")]
    notes.append("Each curve compares a value with the median, leaving off the most extreme 1% or so at each end.")
    notes += [_curve_note(report, analysis, name, curve) for name, curve in curves]
    notes += [f"Only the first {MAX_CURVES} are drawn."] * (len(curves) > MAX_CURVES)
    curves = curves[:MAX_CURVES]

    def draw(canvas: Canvas) -> None:
        for axes, (name, curve) in zip(panels(canvas, len(curves)), curves, strict=True):
            # Ratios beyond e to the 25th would leave nothing else visible.
            y, low, high = (
                [scale.shown(min(max(value, -25), 25) if scale.ratio else value) or 0.0 for value in curve[part]]
                for part in ("y", "low", "high")
            )
            axes.fill_between(curve["x"], low, high, color=plots.BAND, linewidth=0)
            axes.plot(curve["x"], y, **plots.line(0))
            plots.reference_line(axes, y=scale.null)
            axes.set(xlabel=plots.wrapped(report.label(name, unit=True)), ylabel=capitalised(scale.name))
            if scale.ratio:
                plots.log_axis(axes, "y")

    title = f"Fitted curves of the {analysis.name}"
    return [Figure(f"{key}-{analysis.key}", title, draw, notes, panels_height(len(curves)))]


def _curve_note(report: Report, analysis: AnalysisReport, name: str, curve: Record) -> str:
    note = f"{report.label(name)}{held_at(report, curve['at'])}: median {numbers.trimmed(curve['versus'], 4)}"
    if knots := analysis.raw["design"]["knots"].get(name):
        note += f"; knots at {listed(numbers.trimmed(knot, 4) for knot in knots)}"
    return note + (f"; against a straight line, {test_statement(test)}." if (test := curve["non_linear"]) else ".")


def survival_blocks(report: Report, analysis: AnalysisReport) -> list[Block]:
    found, primary = (each.raw.get("diagnostics", {}).get("kaplan_meier") for each in (analysis, report.primary))
    if not found:
        return []
    if analysis is not report.primary and found == primary:
        return [Paragraph(["Its Kaplan–Meier curves are those of ", Ref(f"kaplan-meier-{report.primary.key}"), "."])]
    curves, time = found["curves"], report.label(str(analysis.spec.model.time), unit=True)
    unit = time.removeprefix(report.label(str(analysis.spec.model.time)))
    rows = [
        [label, numbers.count(curve["n"]), numbers.count(curve["events"]), *_median(curve["median"])]
        for label, curve in curves.items()
    ]
    return [
        *survival_figure(report, analysis),
        Table(
            f"median-time-{analysis.key}",
            f"Events and median time to {_subject(report, analysis)}",
            ["Group", "n", "Events", f"Median time\nto the event{unit}", f"{analysis.level} CI"],
            rows,
            [_note(report, analysis), f"NR: not reached, or the group has fewer than {SMALLEST_GROUP} rows."],
        ),
    ]


def survival_figure(report: Report, analysis: AnalysisReport, individual: bool = False) -> list[Block]:
    found, notes = analysis.raw["diagnostics"]["kaplan_meier"], [_note(report, analysis)]
    time = report.label(str(analysis.spec.model.time), unit=True)
    if any("end" in curve for curve in found["curves"].values()):
        return [Paragraph("These results hold participants’ own times, so no curve is drawn. Run the plan again.")]
    if not individual:
        notes.append(
            "Lines join the estimates at round times, so that no participant’s own time shows. A curve ends where "
            f"fewer than {SMALLEST_GROUP} are at risk."
        )
    draw = partial(_draw_survival, curves=found["curves"], ticks=found["ticks"], time=time, individual=individual)
    title = f"Kaplan–Meier curves of {_subject(report, analysis)}"
    return [Figure(f"kaplan-meier-{analysis.key}", title, draw, notes, 3.5 + 0.2 * len(found["curves"]))]


def _subject(report: Report, analysis: AnalysisReport) -> str:
    by = analysis.raw["diagnostics"]["kaplan_meier"]["by"]
    return f"{report.label(str(analysis.spec.model.outcome))}{f' by {report.label(by)}' if by else ''}: {analysis.name}"


def _note(report: Report, analysis: AnalysisReport) -> str:
    return report.note(analysis, f"unadjusted, with {analysis.level} log-log confidence intervals", model=False)


def _median(median: Record) -> tuple[str, str]:
    values = [median[key] for key in ("estimate", "ci_low", "ci_high")]
    middle, low, high = ("NR" if text == numbers.DASH else text for text in numbers.aligned(*values))
    return middle, f"{low} to {high}"


def _draw_survival(canvas: Canvas, curves: Record, ticks: Sequence[float], time: str, individual: bool) -> None:
    axes, risk = canvas.subplots(2, height_ratios=[2.6, 0.2 * len(curves)])
    for place, (label, curve) in enumerate(curves.items()):
        drawn, style = _with_ends(curve[OWN]) if individual else curve, plots.line(place)
        y, low, high = ([math.nan if each is None else each for each in drawn[part]] for part in _HEIGHTS)
        step: Literal["post"] | None = "post" if individual else None
        axes.fill_between(drawn["time"], low, high, step=step, color=style["color"], alpha=0.13, linewidth=0)
        axes.plot(drawn["time"], y, drawstyle="steps-post" if individual else "default", label=label, **style)
        for tick, count in zip(ticks, curve["at_risk"], strict=True):
            risk.text(tick, place, numbers.count(count), ha="center", va="center")
    end = max(ticks[-1], axes.dataLim.xmax) or 1
    limits = (-0.05 * end, 1.03 * end)
    axes.set(
        xlim=limits, ylim=(0, 1.02), xticks=ticks, xlabel=plots.wrapped(time, 70), ylabel="Share without the event"
    )
    if len(curves) > 1:
        plots.legend(axes, loc="best")
    risk.set(xlim=limits, ylim=(len(curves) - 0.5, -0.5), xticks=[], frame_on=False)
    risk.set_yticks(range(len(curves)), [plots.wrapped(label, 24, 1) for label in curves])
    risk.tick_params(length=0)
    risk.set_title("Number at risk", loc="left")


def _with_ends(steps: Record) -> Record:
    """From time 0 to the end of follow-up."""
    heights = {part: [1.0, *steps[part]] for part in _HEIGHTS}
    return {"time": [0, *steps["time"], steps["end"]]} | {part: [*own, own[-1]] for part, own in heights.items()}
