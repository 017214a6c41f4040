"""How the result moves as imputed values are shifted, and where its conclusion changes."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from prespec.files import Record
from prespec.plan.schema.missing import TippingPoint
from prespec.report import numbers, plots
from prespec.report.blocks import Block, Figure, Notice, Paragraph, Row, Section, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.declared import outside_family
from prespec.report.probed import Probed
from prespec.report.sections.imputation_methods import shifted_values
from prespec.report.words import capitalised, sentence

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

MAX_PANELS = 4


def method(report: Report, analysis: AnalysisReport, planned: TippingPoint) -> str:
    test = "non-inferiority or significance" if analysis.spec.inference.margin else "significance"
    return (
        f"In a tipping-point analysis, shifts from 0 to {numbers.stated(planned.to)} in {planned.steps} equal steps "
        f"are added to {shifted_values(report, analysis.spec, planned)}, and the results are pooled each time. The "
        f"tipping point is the least shift that changes the verdict on {test}, found by repeatedly halving a step."
    )


def section(probed: Probed) -> list[Block]:
    if not (found := probed.results.get("tipping_point")):
        return []
    blocks: list[Block]
    if failure := found.get("failure"):
        blocks = [Notice(f"The tipping-point analysis gave no estimate. {sentence(failure['message'])}", "failed")]
    elif not found["shifted"]:
        blocks = [Paragraph(synopsis(probed)[0])]
    else:
        advice = (
            f"The shift moves {numbers.counted(found['shifted'], 'imputed value')}. The data cannot say whether such a "
            "shift is plausible: that is a matter for subject knowledge."
        )
        blocks = [Paragraph(" ".join([*synopsis(probed), advice])), _figure(probed, found), _table(probed, found)]
    return [Section(f"tipping-point-{probed.analysis.key}", f"Tipping point of the {probed.analysis.name}", blocks)]


def synopsis(probed: Probed) -> list[str]:
    found = probed.results.get("tipping_point")
    if not found or "failure" in found:
        return []
    if not found["shifted"]:
        return [f"The plan shifts {_moved(probed)}. No such value is missing, so there is no tipping point."]
    return [_verdict(probed, name, found) for name in probed.comparisons]


def _moved(probed: Probed) -> str:
    assert probed.planned.tipping_point
    return shifted_values(probed.report, probed.analysis.spec, probed.planned.tipping_point)


def _against_margin(name: str, found: Record) -> bool:
    return "non_inferiority" in found["grid"][0]["contrasts"][name]


def _verdict(probed: Probed, name: str, found: Record) -> str:
    tipping, subject = found["contrasts"][name], probed.comparisons[name]
    verdict = "non-inferior" if _against_margin(name, found) else "significant"
    own = outside_family(probed.analysis.raw.get("effects", {}).get("contrasts", {}).get(name, {}))
    if tipping["shift"] is None:
        stays = f"stays {verdict}" if tipping["rejected"] else f"does not become {verdict}"
        return f"{subject} {stays} when up to {numbers.stated(tipping['searched'])} is added to {_moved(probed)}{own}."
    becomes = f"is no longer {verdict}" if tipping["rejected"] else f"becomes {verdict}"
    return f"{subject} {becomes} once {numbers.number(tipping['shift'], 2)} is added to {_moved(probed)}{own}."


def _notes(probed: Probed) -> list[str]:
    return [*probed.notes([]), f"Each shift is added to {_moved(probed)}."]


def _table(probed: Probed, found: Record) -> Table:
    rows = []
    for name, label in probed.comparisons.items():
        rows.append(Row([label], strong=True))
        for point in found["grid"]:
            cells = probed.cells(point | {"n": probed.own["n"]}, name)[1:]
            rows.append(Row([numbers.trimmed(point["shift"], 4), *cells], indent=True))
    notes = [*probed.notes(found["grid"]), _notes(probed)[-1]]
    columns, title = (
        ("Shift", probed.heading, probed.test_heading),
        f"The {probed.analysis.name} with shifted imputations",
    )
    return Table(f"tipping-point-{probed.analysis.key}-table", title, columns, rows, notes, "lrr")


def _figure(probed: Probed, found: Record) -> Figure:
    names = list(probed.comparisons)[:MAX_PANELS]
    notes = [*_notes(probed), "The band is the confidence interval, and the dashed line no effect or the margin."]
    notes += [f"The first {MAX_PANELS} comparisons are shown."] * (len(probed.comparisons) > MAX_PANELS)
    key, draw = f"tipping-point-{probed.analysis.key}-plot", partial(_draw, probed=probed, found=found, names=names)
    return Figure(key, f"Tipping-point plot of the {probed.analysis.name}", draw, notes, 1.2 + 1.5 * len(names))


def _draw(canvas: Canvas, probed: Probed, found: Record, names: list[str]) -> None:
    scale, margin = probed.scale, probed.analysis.spec.inference.margin
    panels = canvas.subplots(len(names), squeeze=False, sharex=True)[:, 0]
    for name, axes in zip(names, panels, strict=True):
        limits = {point["shift"]: scale.limits(point.get("contrasts", {}).get(name, {})) for point in found["grid"]}
        drawn = [(shift, *each) for shift, each in limits.items() if None not in each]
        if drawn:
            shifts, estimates, lows, highs = zip(*drawn, strict=True)
            axes.fill_between(shifts, lows, highs, color=plots.BAND, linewidth=0)
            axes.plot(shifts, estimates, marker="o", markersize=3, **plots.line(0))
        plots.reference_line(axes, y=margin.value if margin and _against_margin(name, found) else scale.null)
        if (tipping := found["contrasts"][name]["shift"]) is not None:
            axes.axvline(tipping, color=plots.INK, linewidth=0.9, linestyle=":")
            axes.set_title(f"Tipping point (dotted): {numbers.number(tipping, 2)}", loc="right")
        axes.set_title(plots.wrapped(probed.comparisons[name], 45, 1), loc="left")
        axes.set_ylabel(plots.wrapped(capitalised(scale.name), 24))
        if scale.ratio:
            plots.log_axis(axes, "y")
    panels[-1].set_xlabel(plots.wrapped(f"Shift in {_moved(probed)}", 80))
