"""Whole models side by side: the best subsets, and the selected model beside the full one."""

from prespec.report import numbers
from prespec.report.analysis_context import AnalysisReport
from prespec.report.blocks import Column, Columns, Row, Table
from prespec.report.context import Report
from prespec.report.estimates import Effect, aligned, coefficient_effect, planned_slopes
from prespec.report.sections.selection_methods import CRITERIA
from prespec.report.sections.selection_steps import dropped_by_robust_tests
from prespec.results.fit import RegressionResult
from prespec.results.selection import SelectionResult

_SIZES_EITHER_SIDE = 4  # of the selected model, in the PDF of a long table
_LINEAR = {"r2": "R²", "adj_r2": "Adjusted\nR²", "predicted_r2": "Predicted\nR²", "cp": "Cp", "sigma": "S"}
_LIKELIHOOD = {"df": "Slopes", "loglik": "Log-likelihood", "aic": "AIC", "bic": "BIC"}


def beside_full(report: Report, analysis: AnalysisReport, full: RegressionResult | None) -> Table:
    """With no full model, its shell."""
    notes = [report.say("selection.full_model")]
    if full:
        names, selected = [name for name in full.coefficients if name != "intercept"], analysis.fitted.coefficients
        sides = [
            aligned(coefficient_effect(report, analysis, name, model.get(name)) for name in names)
            for model in (selected, full.coefficients)
        ]
        rows = [Row([kept.label, *_cells(kept), *_cells(whole)]) for kept, whole in zip(*sides, strict=True)]
        if full.fit.firth:
            notes.append("It is fitted by Firth’s method.")
    else:
        rows = [Row([each.label], pending=True) for each in planned_slopes(report, analysis, analysis.terms)]
    measure = f"{analysis.scale.name}\n({analysis.level} CI)"
    marked = "Selected (exploratory):" if analysis.is_exploratory else "Selected:"
    columns: list[Column | str] = [
        "Coefficient",
        Column(f"{marked}\n{measure}", "estimate"),
        Column("Selected:\np", "p"),
        Column(f"Full:\n{measure}", "estimate"),
        Column("Full:\np", "p"),
    ]
    what = "the selected model beside the full model"
    return report.table(analysis, "selected-and-full", what, columns, rows, *notes, provenance=report.note(analysis))


def _cells(effect: Effect) -> tuple[str, str]:
    return (effect.cell, numbers.p_value(effect.p)) if effect.estimate else ("left out", "")


def subsets(report: Report, analysis: AnalysisReport, found: SelectionResult | None) -> Table:
    assert analysis.spec.selection
    criterion = str(analysis.spec.selection.criterion)
    headings = _LINEAR if analysis.spec.model.type.least_squares else _LIKELIHOOD
    headings = headings if criterion in headings else headings | {criterion: CRITERIA[criterion]}
    mark, marked = (" (best)", "marked") if found and dropped_by_robust_tests(found) else (" (selected)", "selected")
    rows, near = [], []
    for subset in (found and found.subsets) or ():
        terms = ", ".join(map(report.term, subset.terms)) + (mark if subset.chosen else "")
        statistics = (_statistic(key, getattr(subset, key)) for key in headings)
        rows.append(Row([str(len(subset.terms)), terms, *statistics], strong=subset.chosen))
        if abs(len(subset.terms) - len(analysis.terms)) <= _SIZES_EITHER_SIDE:
            near.append(rows[-1])
    ranking, name = "R²" if criterion == "predicted_r2" else CRITERIA[criterion], CRITERIA[criterion]
    notes = [f"The best of each size by {ranking}, found exactly. The model {marked} has the best {name} of all."]
    if "sigma" in headings:
        notes.append("S is the residual standard deviation.")
    if found and not found.every_size:
        notes.append(report.say("selection.unfinished"))
    columns: Columns = ["Size", "Terms", *(Column(heading, "number") for heading in headings.values())]
    what, shortened = "best subsets of each size", near if len(rows) > 24 else None
    return report.table(analysis, "subsets", what, columns, rows, *notes, model=False, pdf_rows=shortened)


def _statistic(key: str, value: float | None) -> str:
    if key == "sigma":
        return numbers.number(value, 4)
    return numbers.fixed(value, 0 if key == "df" else 4 if key.endswith("r2") else 2)
