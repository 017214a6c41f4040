"""Penalties, shrinkage, components and averaging: their place in the methods and the results."""

from prespec.report.blocks import Block, Paragraph, Section
from prespec.report.context import AnalysisReport, Report
from prespec.report.sections import averaging, components, penalty, shrinkage


def methods(report: Report, analysis: AnalysisReport) -> list[Block]:
    """This analysis's method in words, from the plan alone."""
    spec = analysis.spec
    return [
        *components.methods(report, spec),
        *([Paragraph(penalty.described(report, spec), lead="Penalty.")] if spec.penalty else []),
        *shrinkage.methods(spec),
        *averaging.methods(report, spec),
    ]


def results(report: Report, analysis: AnalysisReport) -> list[Block]:
    """Under this analysis's heading in the results."""
    parts = {"penalty": penalty, "shrinkage": shrinkage, "averaging": averaging, "components": components}
    return [block for key, part in parts.items() if analysis.raw.get(key) for block in part.results(report, analysis)]


def appendix(report: Report) -> list[Block]:
    """Sensitivity analyses have no heading in the results."""
    return [
        Section(f"fit-{analysis.key}", f"The fit of the {analysis.name}", results(report, analysis))
        for analysis in report.with_role("sensitivity")
    ]
