"""Uniform shrinkage."""

from prespec.plan.schema.plan import Analysis
from prespec.report import numbers
from prespec.report.blocks import Block, Notice, Paragraph, Row, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.failures import causes
from prespec.report.sections.penalty import ratio_cells
from prespec.report.words import capitalised


def methods(spec: Analysis) -> list[Block]:
    if not spec.shrinkage:
        return []
    text = (
        f"The model is developed afresh{', with its selection,' if spec.selection else ''} in each of "
        f"{numbers.count(spec.shrinkage.resamples)} bootstrap resamples, and its calibration slope is found in the "
        "original rows. Every slope of the final model is multiplied by the mean of these, and the "
        f"{spec.model.type.words.own_parameters} then estimated again. Shrunken coefficients have no "
        "intervals or p-values."
    )
    if spec.missing.method == "impute":
        text += " The resamples are drawn from the completed data sets in turn, and the slope is found in all of them."
    return [Paragraph(text, lead="Shrinkage.")]


def results(report: Report, analysis: AnalysisReport) -> list[Block]:
    found = analysis.raw["shrinkage"]
    if found["factor"] is None:
        return [Paragraph("No term was selected, so there is no slope to shrink.", lead="Shrinkage.")]
    counts = found["replicates"]
    text = (
        f"The shrinkage factor is {numbers.fixed(found['factor'], 3)} (Monte Carlo standard error "
        f"{numbers.number(found['monte_carlo_se'], 2)}), from {numbers.count(counts['used'])} of "
        f"{numbers.count(counts['planned'])} resamples."
    )
    if counts["failures"]:
        text += f" The others gave no slope ({causes(counts['failures'])})."
    blocks: list[Block] = [Paragraph(text, lead="Shrinkage.")]
    if not counts["reliable"]:
        blocks.append(Notice("So many resamples gave no slope that the factor is unreliable, and probably too large."))
    if not found["factor"]:
        blocks.append(Notice("The mean slope was not positive, so the factor is 0 and every row gets one prediction."))
    return [*blocks, _coefficients(report, analysis)]


def _coefficients(report: Report, analysis: AnalysisReport) -> Table:
    scale, rows = analysis.scale, []
    for name, before in analysis.raw["shrinkage"]["unshrunk"].items():
        after = analysis.raw["coefficients"][name]
        figures = numbers.number(before, 4), numbers.number(after["estimate"], 4)
        rows.append(Row([report.coefficient(name, analysis), *figures, *ratio_cells(analysis, name)]))
    columns = [
        "Term",
        "Coefficient\nbefore",
        "Coefficient\nafter",
        *[f"{capitalised(scale.name)}\nafter"] * scale.ratio,
    ]
    notes = [report.note(analysis, intervals=False), f"Slopes are {scale.link}s."]
    title = f"Coefficients before and after shrinkage: {analysis.name}"
    return Table(f"shrinkage-{analysis.key}", title, columns, rows, notes)
