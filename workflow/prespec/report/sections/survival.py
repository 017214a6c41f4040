"""Times to an event: Kaplan–Meier and adjusted curves, follow-up, and rates at landmarks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

from prespec.disclosure import SMALLEST_GROUP
from prespec.plan.traits import describes_survival
from prespec.report import numbers, plots
from prespec.report.blocks import Block, Column, Columns, Figure, Paragraph, Ref, Row, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.sections.arms import total_time
from prespec.report.words import joined
from prespec.results.diagnostics import AdjustedCurve, SurvivalCurve, SurvivalCurves, SurvivalPoints, SurvivalSteps


def results(report: Report, analysis: AnalysisReport) -> list[Block]:
    found = analysis.diagnostics.kaplan_meier
    if not analysis.stored and analysis.spec.model.response.is_censored and report.base_of(analysis) is analysis:
        return [_table(report, analysis, None)]
    if not found:
        return []
    first = next(
        each for each in report.fitted if (own := each.diagnostics.kaplan_meier) and own.curves == found.curves
    )
    if first is not analysis and first.spec.role == "primary":
        return [Paragraph(["Its events and follow-up are those of ", Ref(f"median-time-{first.key}"), "."])]
    if report.plan.intent == "prediction" and not found.by:
        return [_table(report, analysis, found)]  # Its landmarks say all that one curve would.
    return [*figure(report, analysis, found), _table(report, analysis, found)]


def _provenance(report: Report, analysis: AnalysisReport) -> str:
    return report.note(analysis, f"Kaplan–Meier estimates with {analysis.level} log-log confidence intervals", False)


def _table(report: Report, analysis: AnalysisReport, found: SurvivalCurves | None) -> Table:
    time = report.variable(str(analysis.spec.model.time))
    unit, interval = f" ({time.unit})" if time and time.unit else "", f"({analysis.level} CI)"
    labels = [
        "Events, n/N (%)",
        f"Total follow-up{unit}",
        f"Median follow-up{unit}",
        f"Median time to the event {interval}",
    ]
    names = list(found.curves) if found else report.arms(analysis) or ["All"]
    if found:
        cells = zip(*map(_summary, found.curves.values()), strict=True)
        rows = [Row([label, *row]) for label, row in zip(labels, cells, strict=True)]
        landmarks = list(_landmarks(report, analysis, found))
    else:
        kinds = (Column("", "fraction"), Column("", "count"), Column("", "number"), Column("", "estimate"))
        rows = [Row([label, *[kind.placeholder] * len(names)]) for label, kind in zip(labels, kinds, strict=True)]
        landmarks = [Row(["At each round time"], indent=True, pending=True)]
    if describes_survival(analysis.spec):  # another table has the median, and any landmarks that the plan names
        rows = rows[:-1]
    if landmarks and not (analysis.spec.effects and analysis.spec.effects.landmarks):
        rows += [Row([f"Without the event, % {interval}"]), *landmarks]
    note = (
        "Unadjusted, with log-log intervals. Median follow-up is by the reverse Kaplan–Meier method. NR: not reached. "
        f"Nothing is given for fewer than {SMALLEST_GROUP} {report.noun}."
    )
    columns: Columns = ["Quantity", *(Column(name, "estimate", 1) for name in names)]
    title = report.titled("events and follow-up", analysis)
    return Table(f"median-time-{analysis.key}", title, columns, rows, [note], provenance=_provenance(report, analysis))


def _summary(curve: SurvivalCurve) -> list[str]:
    median = curve.median
    shown = numbers.aligned(median.estimate, median.ci_low, median.ci_high)
    middle, low, high = ("NR" if text == numbers.DASH else text for text in shown)
    is_known = curve.person_time is not None  # results of 0.2.0 have no follow-up
    follow_up = "NR" if is_known and curve.follow_up is None else numbers.number(curve.follow_up)
    time = f"{middle} ({low} to {high})" if curve.n >= SMALLEST_GROUP else numbers.DASH
    return [numbers.fraction(curve.events, curve.n), total_time(curve.person_time), follow_up, time]


def _landmarks(report: Report, analysis: AnalysisReport, found: SurvivalCurves) -> Iterator[Row]:
    for tick in found.ticks[1:]:
        cells = []
        for curve in found.curves.values():
            at = next((at for at, time in enumerate(curve.time) if abs(time - tick) <= 1e-9 * tick), None)
            values = [None] * 3 if at is None else [100 * part[at] for part in (curve.survival, curve.low, curve.high)]
            cells.append(numbers.with_interval(values[0], values[1], values[2], decimals=1))
        if set(cells) != {numbers.DASH}:
            yield Row([f"At {report.time(analysis, tick)}", *cells], indent=True)


def figure(report: Report, analysis: AnalysisReport, found: SurvivalCurves, individual: bool = False) -> list[Block]:
    if not individual and not any(curve.time for curve in found.curves.values()):
        return [Paragraph("These results hold no curve that can be drawn without showing someone’s own time.")]
    adjusted = found.adjusted if not individual and all(len(each.time) > 2 for each in found.adjusted.values()) else {}
    notes = [f"Bands are {analysis.level} log-log intervals."]
    if analysis.is_imputed:
        notes.append("From the first imputed data set.")
    if not individual:
        notes.append(
            "So that no one’s own time shows, lines join the estimates at round times, a tick marks each stretch with "
            f"censoring, and a curve ends where fewer than {SMALLEST_GROUP} are at risk."
        )
    if adjusted:
        how = (
            "weighted"
            if found.adjustment == "weighted"
            else f"the model’s predictions, averaged over all {report.noun}"
        )
        notes.append(f"The adjusted curves are {how}.")
    draw = partial(_draw, found, adjusted, report.label(str(analysis.spec.model.time), unit=True), individual)
    title = report.titled("Kaplan–Meier and adjusted curves" if adjusted else "Kaplan–Meier curves", analysis)
    height = 3.1 + 0.17 * len(found.curves)
    return [Figure(f"kaplan-meier-{analysis.key}", title, draw, [joined(notes)], height, _provenance(report, analysis))]


def _draw(
    found: SurvivalCurves, adjusted: dict[str, AdjustedCurve], time: str, individual: bool, canvas: plots.Canvas
) -> None:
    curves, ticks = found.curves, found.ticks
    grid = canvas.add_gridspec(
        2, 1 + bool(adjusted), height_ratios=[2.3, 0.17 * len(curves)], width_ratios=[3, 2][: 1 + bool(adjusted)]
    )
    axes, risk = canvas.add_subplot(grid[0, 0]), canvas.add_subplot(grid[1, 0])
    for place, (label, curve) in enumerate(curves.items()):
        _draw_curve(axes, label, _with_ends(curve.private) if individual and curve.private else curve, place)
        for tick, count in zip(ticks, curve.at_risk, strict=True):
            risk.text(tick, place, numbers.count(count), ha="center", va="center")
    end = max(ticks[-1], axes.dataLim.xmax) or 1
    limits = (-0.06 * end, 1.03 * end)
    axes.set(
        xlim=limits, ylim=(0, 1.02), xticks=ticks, xlabel=plots.wrapped(time, 50), ylabel="Share without the event"
    )
    if len(curves) > 1:
        plots.legend(axes, loc="best")
    if adjusted:
        beside = canvas.add_subplot(grid[0, 1], sharey=axes, xlim=limits, xlabel=plots.wrapped(time, 30))
        for place, label in enumerate(curves):
            beside.plot(adjusted[label].time, adjusted[label].survival, **plots.line(place))
        beside.set_xticks(ticks[:: 1 + (len(ticks) > 5)])
        axes.set_title("As observed")
        beside.set_title("Adjusted")
    risk.set(xlim=limits, ylim=(len(curves) - 0.5, -0.5), xticks=[], frame_on=False)
    risk.set_yticks(range(len(curves)), [plots.wrapped(label, 24, 1) for label in curves])
    risk.tick_params(length=0)
    risk.set_title("Number at risk", loc="left")


def _draw_curve(axes: plots.Axes, label: str, curve: SurvivalPoints, place: int) -> None:
    style, is_stepped = plots.line(place), not isinstance(curve, SurvivalCurve)
    axes.fill_between(
        curve.time,
        curve.low,
        curve.high,
        step="post" if is_stepped else None,
        color=style["color"],
        alpha=0.13,
        linewidth=0,
    )
    axes.plot(curve.time, curve.survival, drawstyle="steps-post" if is_stepped else "default", label=label, **style)
    if isinstance(curve, SurvivalCurve) and curve.censored:
        x, y = (
            [m for m, n in zip(_middles(part), curve.censored, strict=True) if n]
            for part in (curve.time, curve.survival)
        )
        axes.plot(x, y, "|", color=style["color"], markersize=5, markeredgewidth=0.8)


def _middles(values: Sequence[float]) -> list[float]:
    return [(first + second) / 2 for first, second in pairwise(values)]


def _with_ends(steps: SurvivalSteps) -> SurvivalPoints:
    """From time 0 to the end of follow-up."""
    survival, low, high = ((1.0, *part, (1.0, *part)[-1]) for part in (steps.survival, steps.low, steps.high))
    return SurvivalPoints(time=(0, *steps.time, steps.end), survival=survival, low=low, high=high)
