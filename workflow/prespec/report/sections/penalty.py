"""A penalised model: its method, the choice of lambda, and the path."""

from __future__ import annotations

from typing import TYPE_CHECKING

from prespec.files import Record
from prespec.plan.schema.plan import Analysis
from prespec.plan.traits import unpenalised_terms
from prespec.report import numbers, plots
from prespec.report.blocks import Block, Figure, Paragraph, Ref, Row, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.words import capitalised, listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

NAMED_CURVES = 6
DRAWN_CURVES = 60
ZEROS_LISTED = 15
_RULES = {
    "min": "the value with the least deviance",
    "1se": "the largest value whose deviance is within one standard error of the least",
}


def kind(mix: float) -> str:
    if mix in (0, 1):
        return "lasso penalty" if mix else "ridge penalty"
    return f"elastic-net penalty with mix {numbers.stated(mix)}"


def described(report: Report, spec: Analysis) -> str:
    penalty = spec.penalty
    assert penalty
    mixes = penalty.mixes
    name = kind(mixes[0]) if len(mixes) == 1 else "elastic-net penalty"
    sentences = [f"Coefficients are estimated with the {name}, on standardised columns, by glmnet’s conventions."]
    if forced := unpenalised_terms(penalty, spec):
        sentences.append(f"There is no penalty on {report.terms(forced)}.")
    if isinstance(penalty.lambda_, str):
        folds = f"{penalty.folds}-fold cross-validation"
        if isinstance(penalty.folds, str):
            folds = f"cross-validation over the folds given by {report.label(penalty.folds)}"
        whole = ", with each cluster in one fold" if spec.model.cluster else ""
        sentences.append(f"Its size, λ, is chosen from up to 100 values by {folds}{whole}: {_RULES[penalty.lambda_]}.")
    else:
        sentences.append(f"Its size is fixed at λ = {numbers.stated(penalty.lambda_)}.")
    if len(mixes) > 1:
        choices = listed(map(numbers.stated, mixes))
        sentences.append(f"The mix (0 is ridge, 1 the lasso) is whichever of {choices} does best on the same folds.")
    return " ".join([*sentences, "Penalised coefficients are biased by design, and have no intervals or p-values."])


def results(report: Report, analysis: AnalysisReport) -> list[Block]:
    found = analysis.raw["penalty"]
    total = len(found["standardised"])
    text: list[str | Ref] = [
        f"With the {kind(found['mix'])} at λ = {numbers.number(found['lambda'])}, {found['nonzero']} of "
        f"{numbers.counted(total, 'slope')} {'is' if found['nonzero'] == 1 else 'are'} not zero, and the model "
        f"explains {numbers.percent(found['explained'])} of the deviance in these rows. ",
        Ref(f"penalised-{analysis.key}"),
        " gives the coefficients, and ",
        Ref(f"penalty-path-{analysis.key}"),
        " shows how they depend on λ.",
    ]
    tuning: list[Block] = [_choices(report, analysis), _cross_validation(report, analysis)] if "mixes" in found else []
    return [Paragraph(text, lead="Penalty."), _coefficients(report, analysis), *tuning, _path(report, analysis)]


def ratio_cells(analysis: AnalysisReport, name: str) -> list[str]:
    """A coefficient as a ratio, where the family has them. The intercept and a curve's pieces mean nothing as one."""
    variables = {column.rstrip("'").partition("^")[0] for column in name.split(":")}
    blank = name == "intercept" or variables & analysis.spec.model.shape.keys()
    return ["" if blank else analysis.scale.cells(analysis.raw["coefficients"][name])[0]] * analysis.scale.ratio


def penalised_columns(analysis: AnalysisReport) -> list[str]:
    ratio = [capitalised(analysis.scale.name)] * analysis.scale.ratio
    return ["Term", "Coefficient", *ratio, "Coefficient per\nstandard deviation"]


def _coefficients(report: Report, analysis: AnalysisReport) -> Table:
    scale, standardised = analysis.scale, analysis.raw["penalty"]["standardised"]
    rows = {}
    for name, coefficient in analysis.raw["coefficients"].items():
        cells = [report.coefficient(name, analysis), numbers.number(coefficient["estimate"], 4)]
        if standardised.get(name):
            cells += [*ratio_cells(analysis, name), numbers.number(standardised[name])]
        rows[name] = Row(cells)
    notes = [report.note(analysis, intervals=False), f"Slopes are {scale.link}s, shrunk towards 0 by the penalty."]
    kept = [row for name, row in rows.items() if standardised.get(name, True)]
    dropped = Row([f"{len(rows) - len(kept)} others", "0"])
    summary = [*kept, dropped] if len(rows) - len(kept) > ZEROS_LISTED else None
    title = f"Penalised coefficients: {analysis.name}"
    return Table(
        f"penalised-{analysis.key}", title, penalised_columns(analysis), list(rows.values()), notes, pdf_rows=summary
    )


def _measure(analysis: AnalysisReport) -> str:
    model_type = analysis.spec.model.type
    if model_type.least_squares:
        return "Mean squared error"
    return "Deviance per event" if model_type.partial_likelihood else "Deviance per row"


def _choices(report: Report, analysis: AnalysisReport) -> Table:
    found, penalty = analysis.raw["penalty"], analysis.spec.penalty
    assert penalty
    rows = []
    for mix in found["mixes"]:
        for rule, name in (("min", "Minimum"), ("1se", "One standard error")):
            point = mix[rule]
            chosen = point["mix"] == found["mix"] and rule == penalty.lambda_
            figures = (
                numbers.number(point["lambda"], 4),
                numbers.number(point["deviance"], 4),
                numbers.number(point["se"]),
            )
            rows.append(Row([name, numbers.stated(point["mix"]), *figures, "Chosen" * chosen], strong=chosen))
    return Table(
        f"penalty-choice-{analysis.key}",
        f"Choice of the penalty by {found['folds']}-fold cross-validation: {analysis.name}",
        ["Rule", "Mix", "λ", _measure(analysis), "Standard error", "Decision"],
        rows,
        [report.note(analysis, intervals=False), "These figures chose the penalty, so they flatter its performance."],
        align="lrrrrc",
    )


def _lambda_axis(axes: Axes, found: Record) -> None:
    plots.reference_line(axes, x=found["lambda"])
    axes.set_xlabel("λ (log scale)")
    plots.log_axis(axes)


def _cross_validation(report: Report, analysis: AnalysisReport) -> Figure:
    found = analysis.raw["penalty"]
    curve = zip(found["path"]["lambda"], *map(found["cross_validation"].get, ("deviance", "se")), strict=True)
    finite = [point for point in curve if None not in point]

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        lambdas, deviances, _ = zip(*finite, strict=True)
        low, high = ([deviance + side * se for _, deviance, se in finite] for side in (-1, 1))
        axes.fill_between(lambdas, low, high, color=plots.BAND, linewidth=0)
        axes.plot(lambdas, deviances, **plots.line(0))
        for marker, rule, name in (("o", "min", "Minimum"), ("s", "1se", "One standard error")):
            size = found[f"lambda_{rule}"]
            at = [deviance for each, deviance, _ in finite if each == size]
            axes.plot([size] * len(at), at, marker, color=plots.INK, fillstyle="none", markersize=6, label=name)
        axes.set_ylabel(_measure(analysis))
        _lambda_axis(axes, found)
        plots.legend(axes)

    note = "The band is one standard error either side, and the dashed line is the λ that was used."
    title = f"Cross-validated deviance by the size of the {kind(found['mix'])}: {analysis.name}"
    return Figure(f"penalty-deviance-{analysis.key}", title, draw, [report.note(analysis, intervals=False), note], 2.6)


def _path(report: Report, analysis: AnalysisReport) -> Figure:
    found = analysis.raw["penalty"]
    curves = found["path"]["standardised"]
    order = sorted(curves, key=lambda name: (-abs(found["standardised"][name]), -abs(curves[name][-1])))

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        for name in order[NAMED_CURVES:DRAWN_CURVES]:
            axes.plot(found["path"]["lambda"], curves[name], color="#bbbbbb", linewidth=0.6, linestyle="-")
        for at, name in enumerate(order[:NAMED_CURVES]):
            label = report.coefficient(name, analysis).split(", per ")[0]
            axes.plot(found["path"]["lambda"], curves[name], label=plots.wrapped(label, 26, 2), **plots.line(at))
        axes.set_ylabel("Coefficient per standard deviation")
        _lambda_axis(axes, found)
        plots.legend(axes, loc="center left", bbox_to_anchor=(1.01, 0.5))

    note = f"Coefficients are {analysis.scale.link}s. The dashed vertical line is the λ that was used"
    note += f", at which the {NAMED_CURVES} largest are named." if len(order) > NAMED_CURVES else "."
    if len(order) > DRAWN_CURVES:
        note += f" Only the {DRAWN_CURVES} largest are drawn."
    title = f"Path of the coefficients by the size of the {kind(found['mix'])}: {analysis.name}"
    return Figure(f"penalty-path-{analysis.key}", title, draw, [report.note(analysis, intervals=False), note])
