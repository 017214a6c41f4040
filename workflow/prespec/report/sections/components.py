"""Principal components and factors."""

from prespec.plan.schema.plan import Analysis
from prespec.plan.schema.prediction import Components
from prespec.report import numbers
from prespec.report.blocks import Block, Notice, Paragraph, Row, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.words import listed


def methods(report: Report, spec: Analysis) -> list[Block]:
    sentences = [_described(report, name, components) for name, components in spec.components.items()]
    closing = (
        "Scores are learnt without the outcome, and afresh in each resample. Each one’s largest loading is positive."
    )
    return [Paragraph(" ".join([*sentences, closing]), lead="Components.")] if sentences else []


def _described(report: Report, name: str, components: Components) -> str:
    several, variables = components.keep > 1, report.terms(components.variables)
    subject = f"The score{'s' * several} {listed(components.scores(name))} {'are' if several else 'is'}"
    count = f"{components.keep} " * several
    if components.method == "principal":
        return f"{subject} the first {count}principal component{'s' * several} of {variables}, each standardised."
    factors = f"{count}factors, rotated by varimax," if several else "one factor"
    return f"{subject} found by regression from a maximum-likelihood model with {factors} for {variables}."


def results(report: Report, analysis: AnalysisReport) -> list[Block]:
    blocks: list[Block] = []
    for name, found in analysis.raw["components"].items():
        rows: list[Row] = [
            Row([report.label(variable), *(numbers.fixed(x, 3) for x in (*loadings, found["uniqueness"][variable]))])
            for variable, loadings in found["loadings"].items()
        ]
        rows.append(Row(["Variance explained", *map(numbers.percent, found["explained"].values())], strong=True))
        kind = "factors" if analysis.spec.components[name].method == "factor" else "principal components"
        meaning = f"A loading is the correlation of a variable with one of the {kind}."
        blocks.append(
            Table(
                f"loadings-{name}-{analysis.key}",
                f"Loadings of the {kind} ‘{name}’: {analysis.name}",
                ["Variable", *found["explained"], "Share of variance\nleft unexplained"],
                rows,
                [report.note(analysis, intervals=False, model=False), meaning],
            )
        )
        if found["heywood"]:
            whole = f"The factors would explain all the variance of {report.terms(found['heywood'])} (a Heywood case)"
            blocks.append(Notice(f"{whole}, which suggests too many factors or too few rows."))
    return blocks
