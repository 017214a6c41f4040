"""Diagnostics of the fitted models."""

from __future__ import annotations

from typing import TYPE_CHECKING

from prespec.disclosure import SMALLEST_GROUP
from prespec.disclosure.private import OWN
from prespec.families.responses import CONTINUOUS
from prespec.files import Record
from prespec.report import numbers, plots
from prespec.report.blocks import Block, Figure, Notice, Section, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.sections.curves import curve_figure, panels, panels_height

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

ASSUMPTIONS = {
    "proportional_hazards": ("proportional hazards", "changes with time, on the Kaplan–Meier scale, as R’s cox.zph"),
    "proportional_odds": ("proportional odds", "differs between the outcome’s cut-points"),
}


def section(report: Report) -> list[Block]:
    """In full for the primary and secondary analyses, and one table for the rest."""
    diagnosed = report.having("diagnostics")
    full = [each for each in diagnosed if each.spec.role in ("primary", "secondary")]
    sections: list[Block] = [Section(f"diagnostics-{each.key}", each.title, _in_full(report, each)) for each in full]
    others = [each for each in diagnosed if each.spec.role not in ("primary", "secondary")]
    return [*sections, Section("diagnostics-others", "Other analyses", _compact(report, others))]


def appendix(report: Report) -> list[Block]:
    """Sections for the appendix of further results."""
    found = report.primary.raw.get("diagnostics", {})
    return [Section("influence", "Influence of single rows", _influence(report, report.primary, found))]


def _notes(report: Report, analysis: AnalysisReport, *more: str) -> list[str]:
    imputed = ["From the first imputed data set."] * (analysis.is_imputed)
    return [report.note(analysis, intervals=False), *imputed, *more]


def _in_full(report: Report, analysis: AnalysisReport) -> list[Block]:
    found, model = analysis.raw["diagnostics"], analysis.spec.model
    rows = [[each["check"], each["outcome"].capitalize(), each["message"]] for each in found.get("checks", ())]
    rows += _second_fit(analysis)
    title, columns = f"Diagnostic checks of the {analysis.name}", ["Check", "Outcome", "Finding"]
    table = Table(f"model-checks-{analysis.key}", title, columns, rows, _notes(report, analysis), align="lll")
    covariates = [name for name in model.shape if name != model.exposure and model.exposure in analysis.terms]
    return [
        *([table] if rows else []),
        *residual_figure(report, analysis),
        *(_assumption(report, analysis, key) for key in ASSUMPTIONS if key in found),
        *schoenfeld_figure(report, analysis),
        *curve_figure(report, analysis, covariates, "covariate-curves"),
        *_signs(report, analysis, found.get("signs", {})),
    ]


def _second_fit(analysis: AnalysisReport) -> list[list[str]]:
    if not (second := analysis.raw["fit"].get("second_fit")):
        return []
    action = "Refitted by" if second["method"] == "refit" else "The maximum was confirmed with"
    gap = max(second["differences"]["estimates"], 1e-9)
    bound = "less than a millionth" if gap < 1e-6 else numbers.number(gap, 1)
    return [["Second fit", "Passed", f"{action} {second['program']}: estimates differ by {bound} of a standard error."]]


def _scatter(axes: Axes, points: Record, x: str, y: str, individual: bool, spread: bool = False) -> None:
    """Each row's point, or each group's mean and perhaps its standard deviation."""
    groups = points["groups"]
    if individual:
        plots.points(axes, points[OWN]["x"], points[OWN]["y"])
    else:
        axes.plot(groups["x"], groups["y"], marker="o", linestyle="none", color=plots.ACCENT, markersize=3)
    if spread and not individual:
        axes.errorbar(groups["x"], groups["y"], groups["sd"], fmt="none", color=plots.ACCENT, linewidth=0.5)
    if smooth := points.get("smooth"):
        if "low" in smooth:
            axes.fill_between(smooth["x"], smooth["low"], smooth["high"], color=plots.BAND, linewidth=0)
        axes.plot(smooth["x"], smooth["y"], color=plots.INK, linestyle="-")
    axes.set(xlabel=plots.wrapped(x, 26), ylabel=plots.wrapped(y, 26))
    axes.locator_params(nbins=4)


def residual_figure(report: Report, analysis: AnalysisReport, individual: bool = False) -> list[Block]:
    found = analysis.raw.get("diagnostics", {})
    if not (residuals := found.get("residuals")):
        return []
    if "groups" not in residuals["qq"]:
        return [Notice("These results hold participants’ own points, which are not drawn. Run the plan again.", "note")]
    scatters, qq, influence = residuals["scatters"], residuals["qq"], found.get("influence", {})
    response = analysis.spec.model.response
    linear, count = response is CONTINUOUS, len(scatters) + 1 + bool(influence)
    fitted = "Fitted value" if linear else "Linear predictor"

    def draw(canvas: Canvas) -> None:
        places = iter(panels(canvas, count))
        for (kind, points), axes in zip(scatters.items(), places, strict=False):
            _scatter(axes, points, fitted, f"{kind.capitalize()} residual", individual, spread=True)
            plots.reference_line(axes, y=0)
        residual = "Standardised residual" if linear else "Quantile residual"
        _scatter(axes := next(places), qq, "Normal quantile", residual, individual)
        axes.axline((0, 0), slope=1, color=plots.GREY, linewidth=0.7, linestyle="--")
        if influence:
            across = "Leverage" if "leverage" in influence else fitted
            distance = "Cook’s distance" if individual else "Mean Cook’s distance"
            _scatter(axes := next(places), influence["points"], across, distance, individual)
            axes.set_ylim(bottom=0)

    notes = ["If the model is right, the Q-Q plot follows the dashed line and a solid smoothed line is level."]
    if response.is_censored:
        notes.append("Censoring can tilt the deviance residuals’ line even so.")
    if not linear:
        notes.append("Quantile residuals are randomised, with a fixed seed.")
    notes += _what_points_are(qq, individual, ", and bars one standard deviation each way")
    title = f"Residuals, Q-Q plot and influence: {analysis.name}"
    return [Figure(f"residuals-{analysis.key}", title, draw, _notes(report, analysis, *notes), panels_height(count))]


def _what_points_are(points: Record, individual: bool, bars: str = "") -> list[str]:
    if not individual:
        return [f"Dots are the means of groups of at least {SMALLEST_GROUP}{bars}; lines use every row."]
    if points[OWN]["of"] > len(points[OWN]["x"]):
        return ["Points are thinned, keeping the extremes; lines use every row."]
    return []


def _assumption(report: Report, analysis: AnalysisReport, key: str) -> Table:
    (name, alternative), found = ASSUMPTIONS[key], analysis.raw["diagnostics"][key]
    tests = [*((report.term(term), test) for term, test in found["terms"].items()), ("All terms", found["global"])]
    by_cluster = any("df_residual" in test for _, test in tests)
    rows = "are Hotelling’s tests of the clusters’ totals" if by_cluster else "take the rows as independent"
    return Table(
        f"{name.replace(' ', '-')}-{analysis.key}",
        f"Tests of {name}: {analysis.name}",
        ["Term", "F" if by_cluster else "χ²", "df", "p"],
        [[term, numbers.fixed(test["statistic"]), str(test["df"]), numbers.p_value(test["p"])] for term, test in tests],
        _notes(report, analysis, f"Score tests that an effect {alternative}. They {rows}."),
    )


def schoenfeld_figure(report: Report, analysis: AnalysisReport, individual: bool = False) -> list[Block]:
    found = analysis.raw.get("diagnostics", {}).get("proportional_hazards", {})
    if not (scaled := {term: each for term, each in found.get("plots", {}).items() if "groups" in each}):
        return []
    time, ticks = report.label(str(analysis.spec.model.time), unit=True), found["ticks"]

    def draw(canvas: Canvas) -> None:
        for axes, (term, points) in zip(panels(canvas, len(scaled)), scaled.items(), strict=True):
            _scatter(axes, points, time, report.term(term), individual)
            plots.reference_line(axes, y=points["constant"])
            axes.set_xticks(ticks["at"], [numbers.stated(each) for each in ticks["time"]])

    notes = [
        "The solid line, with two standard errors shaded, is the log hazard ratio at each time; the dashed line is the "
        "model’s. For a term with several coefficients, the scale is the multiple of its fitted effect. Time is spaced "
        "by the Kaplan–Meier risk.",
        *_what_points_are(next(iter(scaled.values())), individual),
    ]
    notes += ["Shown: any exposure, and the terms with the smallest p."] * (len(scaled) < len(found["terms"]))
    title, height = f"Scaled Schoenfeld residuals: {analysis.name}", panels_height(len(scaled))
    return [Figure(f"schoenfeld-{analysis.key}", title, draw, _notes(report, analysis, *notes), height)]


def _signs(report: Report, analysis: AnalysisReport, signs: Record) -> list[Block]:
    verdicts, found = {True: "As expected", False: "Not as expected", None: "Not in the model"}, analysis.raw
    rows = [
        [
            report.coefficient(name, analysis),
            sign["expected"].capitalize(),
            numbers.number(found["coefficients"].get(name, {}).get("estimate")),
            verdicts[sign["agrees"]],
        ]
        for name, sign in signs.items()
    ]
    title, columns = f"Expected signs: {analysis.name}", ["Coefficient", "Expected", "Estimate", "Finding"]
    notes = [report.note(analysis, intervals=False), f"Each estimate is a {analysis.scale.link}."]
    return [Table(f"signs-{analysis.key}", title, columns, rows, notes)] if rows else []


def _influence(report: Report, analysis: AnalysisReport, found: Record) -> list[Block]:
    rows = [
        [report.coefficient(name), *map(numbers.number, (-each["fall"], each["rise"])), numbers.fixed(each["in_se"])]
        for name, each in found.get("influence", {}).get("dfbeta", {}).items()
    ]
    columns = ["Coefficient", "Largest fall", "Largest rise", "Largest, in SEs"]
    notes = _notes(report, analysis, f"One-step changes in the {analysis.scale.link} (dfbeta).")
    return [Table("dfbeta", "Changes on leaving out one row", columns, rows, notes)] if rows else []


def _compact(report: Report, analyses: list[AnalysisReport]) -> list[Block]:
    rows = []
    for analysis in analyses:
        cautions = [
            f"{each['check']}: {'as in the primary analysis.' if each in report.primary.cautions else each['message']}"
            for each in analysis.cautions
        ]
        agreed = "Agrees" if analysis.raw["fit"].get("second_fit") else numbers.DASH
        rows.append([f"{analysis.key} ({analysis.status})", analysis.size, agreed, " ".join(cautions) or "None"])
    note = "Each has the same checks as a primary analysis of its family; results.json holds the statistics."
    columns = ["Analysis", "Size", "Second fit", "Cautions"]
    return [Table("other-diagnostics", "Diagnostics of the other analyses", columns, rows, [note], "llll")] * bool(rows)
