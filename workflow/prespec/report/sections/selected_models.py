"""Whole models side by side: the best subsets, and the selected model beside the full one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from prespec.files import Record
from prespec.report import numbers, plots
from prespec.report.blocks import Block, Figure, Notice, Row, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.sections.selection_methods import CRITERIA
from prespec.report.words import capitalised, sentence

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_SIZES_EITHER_SIDE = 4  # of the selected model, in the PDF of a long table
_LINEAR = {"r2": "R²", "adj_r2": "Adjusted\nR²", "predicted_r2": "Predicted\nR²", "cp": "Cp", "sigma": "S"}
_LIKELIHOOD = {"df": "Slopes", "loglik": "Log-likelihood", "aic": "AIC", "bic": "BIC"}


def beside_full(report: Report, analysis: AnalysisReport) -> list[Block]:
    full, selected = analysis.raw["selection"].get("full_model"), analysis.raw["coefficients"]
    if not full:
        return []
    if failure := full.get("failure"):
        return [Notice(f"The full model cannot be shown beside it. {sentence(failure['message'])}", "note")]
    rows = [
        (report.coefficient(name, analysis), *_estimate(analysis, selected.get(name)), *_estimate(analysis, found))
        for name, found in full["coefficients"].items()
        if name != "intercept"
    ]
    columns = beside_full_columns(analysis)
    notes = [report.note(analysis), "The full model has every candidate, and is fitted to the same rows."]
    notes += ["The full model is fitted by Firth’s method."] if full["fit"].get("firth") else []
    title = f"The selected model beside the full model: {analysis.name}"
    return [Table(f"selected-and-full-{analysis.key}", title, columns, rows, notes, "lrrrr")]


def beside_full_columns(analysis: AnalysisReport) -> tuple[str, ...]:
    measure = f"{analysis.scale.name}\n({analysis.level} CI)"
    marked = "Selected (exploratory):" if analysis.is_exploratory else "Selected:"
    return "Coefficient", f"{marked}\n{measure}", "Selected:\np", f"Full:\n{measure}", "Full:\np"


def subsets(report: Report, analysis: AnalysisReport) -> list[Block]:
    assert analysis.spec.selection
    found, criterion = analysis.raw["selection"]["subsets"], str(analysis.spec.selection.criterion)
    headings = _LINEAR if analysis.spec.model.type.least_squares else _LIKELIHOOD
    headings = headings if criterion in headings else headings | {criterion: CRITERIA[criterion]}
    rows = [
        Row(
            [str(len(subset["terms"])), _terms(report, subset), *(_statistic(key, subset[key]) for key in headings)],
            strong=subset["chosen"],
        )
        for subset in found
    ]
    ranking, name = "R²" if criterion == "predicted_r2" else CRITERIA[criterion], CRITERIA[criterion]
    note = f"The best of each size by {ranking}, found exactly. The model selected has the best {name} of all."
    note += " S is the residual standard deviation." if "sigma" in headings else ""
    if not analysis.raw["selection"]["every_size"]:
        note += " Other sizes are not shown, because the search for their best subsets could not finish."
    notes = [report.note(analysis, intervals=False, model=False), note]
    title, columns = f"Best subsets of each size: {analysis.name}", ("Size", "Terms", *headings.values())
    near = [row for row in rows if abs(int(row.cells[0]) - len(analysis.terms)) <= _SIZES_EITHER_SIDE]
    table = Table(f"subsets-{analysis.key}", title, columns, rows, notes, pdf_rows=near if len(rows) > 24 else None)
    return [table, _by_size(report, analysis, found, criterion)]


def _estimate(analysis: AnalysisReport, found: Record | None) -> tuple[str, str]:
    return (analysis.scale.cell(found), numbers.p_value(found.get("p"))) if found else ("left out", "")


def _terms(report: Report, subset: Record) -> str:
    return ", ".join(map(report.term, subset["terms"])) + (" (selected)" if subset["chosen"] else "")


def _statistic(key: str, value: float | None) -> str:
    if key == "sigma":
        return numbers.number(value, 4)
    return numbers.fixed(value, 0 if key == "df" else 4 if key.endswith("r2") else 2)


def _by_size(report: Report, analysis: AnalysisReport, found: list[Record], criterion: str) -> Figure:
    def draw(canvas: Canvas) -> None:
        axes = canvas.add_subplot()
        for chosen, label, style in ((False, "Best of their size", "o"), (True, "Selected", "D")):
            shown = [subset for subset in found if subset["chosen"] == chosen and subset[criterion] is not None]
            if shown:
                sizes, values = [len(subset["terms"]) for subset in shown], [subset[criterion] for subset in shown]
                fill = plots.ACCENT if chosen else "none"
                axes.plot(sizes, values, style, color=plots.ACCENT, markerfacecolor=fill, label=label)
        axes.set(xlabel="Terms in the model", ylabel=capitalised(CRITERIA[criterion]))
        axes.locator_params(axis="x", integer=True)
        plots.legend(axes)

    title = f"{capitalised(CRITERIA[criterion])} of the best subsets: {analysis.name}"
    return Figure(f"subsets-by-size-{analysis.key}", title, draw, [report.note(analysis, intervals=False)], 2.6)
