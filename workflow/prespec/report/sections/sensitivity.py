"""Sensitivity analyses that take one line of plan."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Literal

from prespec.disclosure import SMALLEST_GROUP
from prespec.plan.schema.sensitivity import Influential, Sensitivity
from prespec.report import numbers
from prespec.report.analysis_context import AnalysisReport
from prespec.report.blocks import Block, Column, Columns, Paragraph, Row, Section, Table
from prespec.report.context import Report
from prespec.report.failures import no_estimate
from prespec.report.forest import forest_axis, forest_figures
from prespec.report.sections import e_values, specifications, tipping_grid, tipping_point
from prespec.report.sensitivity_context import PlannedSensitivity, SensitivityReport
from prespec.report.words import joined
from prespec.results.base import Failed
from prespec.results.sensitivity import CentreRefits, Refit, SensitivityResult, WithoutCentre

MAX_FOREST_ROWS = 38
PDF_ROWS = 120
SYNOPSIS_CONTRASTS = 2

_Refits = Literal["influential", "centres"]
_MEASURES = {
    "cooks_distance": ("Cook’s distance", "4/n"),
    "dfbetas": ("absolute DFBETAS for a coefficient of the exposure", "2/√n"),
}


def methods(report: Report, analysis: AnalysisReport) -> list[Block]:
    """This analysis's method in words, from the plan alone."""
    planned = analysis.spec.sensitivity
    text = " ".join(_methods(report, analysis, planned)) if planned else ""
    return [Paragraph(text, lead="Sensitivity.")] if text else []


def _methods(report: Report, analysis: AnalysisReport, planned: Sensitivity) -> Iterator[str]:
    if planned.e_value:
        yield e_values.method(planned.e_value, analysis)
    if planned.influential:
        yield f"The analysis is repeated once without the {report.noun} whose {_rule(planned.influential)}."
    if planned.leave_out:
        yield f"The analysis is repeated without each value of {report.label(planned.leave_out)} in turn."
    if planned.influential or planned.leave_out:
        repeated = {"the imputation": analysis.is_imputed, "the selection": analysis.spec.selection}
        if steps := [step for step, is_used in repeated.items() if is_used]:
            yield f"Each such refit repeats {' and '.join(steps)}."
    if planned.specifications:
        yield specifications.method(report, planned.specifications)
    if planned.tipping_point:
        yield tipping_point.method(report, analysis, planned.tipping_point)


def _rule(rule: Influential) -> str:
    name, default = _MEASURES[rule.measure]
    return f"{name} is above {numbers.stated(rule.above) if rule.above else default}"


def _with_results(report: Report, analyses: list[AnalysisReport]) -> Iterator[SensitivityReport]:
    for analysis in analyses:
        if analysis.result and isinstance(found := analysis.result.sensitivity, SensitivityResult):
            yield SensitivityReport(report, analysis, found)


def section(report: Report) -> list[Block]:
    """Sections that follow the plots of sensitivity analyses."""
    blocks: list[Block] = [
        no_estimate(f"The further checks of the {each.name}", found.failure)
        for each in report.fitted
        if isinstance(found := each.fitted.sensitivity, Failed)
    ]
    for sensitivity in _with_results(report, report.fitted):
        blocks += [*e_values.section(sensitivity), *_influential(sensitivity), *_centres(sensitivity)]
        blocks += [*specifications.section(sensitivity), *tipping_point.section(sensitivity)]
    for each in report.tabulated:
        if each.spec.sensitivity and not each.result:
            blocks += _shells(PlannedSensitivity(report, each))
    return blocks


def _shells(sensitivity: PlannedSensitivity) -> Iterator[Table]:
    if sensitivity.planned.e_value:
        yield e_values.table(sensitivity, [Row([each.label], pending=True) for each in sensitivity.effects.values()])
    if sensitivity.planned.influential:
        yield _refit_table(sensitivity, "influential")
    if sensitivity.planned.leave_out:
        yield _refit_table(sensitivity, "centres")
    if sensitivity.planned.specifications:
        yield from (specifications.table(sensitivity, name) for name in sensitivity.effects)
    if sensitivity.planned.tipping_point and sensitivity.planned.tipping_point.other:
        yield tipping_grid.shell(sensitivity)
    elif sensitivity.planned.tipping_point:
        yield tipping_point.table(sensitivity)


def synopsis(report: Report) -> list[str]:
    parts = (e_values.synopsis, _influential_summary, _centre_summary, specifications.synopsis, tipping_point.synopsis)
    sentences = []
    for sensitivity in _with_results(report, report.primaries):
        texts = [text for part in parts for text in part(sensitivity)[:SYNOPSIS_CONTRASTS]]
        sentences += (
            [f"{sensitivity.analysis.title}: {joined(texts)}"] if texts and len(report.primaries) > 1 else texts
        )
    # A mixed model imputes nothing, so its tipping point is that of a sensitivity analysis.
    probing = [each for each in report.with_role("sensitivity") if report.base_of(each) in report.primaries]
    for sensitivity in _with_results(report, probing):
        if texts := tipping_point.synopsis(sensitivity)[:SYNOPSIS_CONTRASTS]:
            sentences.append(f"{sensitivity.analysis.title}: {joined(texts)}")
    return sentences


def disagreements(report: Report) -> list[str]:
    """Where a refit decides a primary analysis's test otherwise."""
    texts = [
        report.say("synopsis.unconfirmed", analysis="planned set of refits", main=each.name)
        for each in report.primaries
        if each.result and isinstance(each.result.sensitivity, Failed)
    ]
    for sensitivity in _with_results(report, report.primaries):
        for name, effect in sensitivity.effects.items():
            if changes := list(_changes(sensitivity, name)):
                how = ", and ".join(changes)
                texts.append(
                    report.say("synopsis.fragile", main=sensitivity.analysis.name, comparison=effect.label, how=how)
                )
    return texts


def _changes(sensitivity: SensitivityReport, name: str) -> Iterator[str]:
    found, passes = sensitivity.result, sensitivity.passes(name)
    if passes and found.influential and name in found.influential.not_rejected:
        yield f"without its {numbers.count(found.influential.left_out)} most influential {sensitivity.report.noun}"
    centres = found.leave_out.ranges if isinstance(found.leave_out, CentreRefits) else {}
    sets = found.specifications.ranges if found.specifications else {}
    for ranges, what in ((centres, f"refits that leave out one {_centre(sensitivity)}"), (sets, "sets of covariates")):
        if (own := ranges.get(name)) and (changed := own.count - own.rejected if passes else own.rejected):
            yield f"in {changed} of {own.count} {what}"


def _influential(sensitivity: SensitivityReport) -> list[Block]:
    found, rule, noun = sensitivity.result.influential, sensitivity.planned.influential, sensitivity.report.noun
    if not (found and rule):
        return []
    text = f"The rule leaves out the {noun} whose {_rule(rule)}"
    text += "" if rule.above else f", which is {numbers.number(found.threshold)}"
    text += f": {numbers.count(found.left_out)} of {numbers.count(sensitivity.analysis.fitted.n)}."
    table = _filled(sensitivity, "influential", {"Without the influential": found})
    blocks: list[Block] = [Paragraph(f"{text} {sensitivity.report.say('note.influential')}"), table]
    return [
        Section(
            f"influential-{sensitivity.analysis.key}", f"Influential {noun} in the {sensitivity.analysis.name}", blocks
        )
    ]


def _influential_summary(sensitivity: SensitivityReport) -> list[str]:
    if not (found := sensitivity.result.influential):
        return []
    without = f"Without the most influential ({sensitivity.report.people(found.left_out)})"
    if found.failure:
        return [f"{without}, the analysis gave no estimate."]
    return [
        f"{without}, the {sensitivity.scale.name} ({effect.label}) was {sensitivity.scale.cell(found.contrasts[name])}."
        for name, effect in sensitivity.effects.items()
    ]


def _centres(sensitivity: SensitivityReport) -> list[Block]:
    if not (found := sensitivity.result.leave_out):
        return []
    analysis, centre, report = sensitivity.analysis, _centre(sensitivity), sensitivity.report
    key, title = f"centres-{analysis.key}", f"Each {centre} left out of the {analysis.name}"
    if isinstance(found, Failed):
        return [Section(key, title, [no_estimate(f"Leaving out each {centre}", found.failure)])]
    refits = {f"Without {centre} {each.centre}": each for each in found.refits if isinstance(each, WithoutCentre)}
    text = _centre_summary(sensitivity)[:3]
    if found.no_centre:
        text.append(f"Every refit keeps the {report.people(found.no_centre)} with no {centre}.")
    if small := len(found.refits) - len(refits):
        text.append(
            f"Those that leave out fewer than {SMALLEST_GROUP} {report.noun} ({small:,}) are not listed. They count "
            "in the range, whose end is rounded outwards where it is one of theirs."
        )
    table = _filled(sensitivity, "centres", refits)
    if len(table.rows) > MAX_FOREST_ROWS or analysis.spec.selection:
        return [Section(key, title, [Paragraph(joined(text)), table])]
    marks: list[numbers.Limits | None] = []
    for name in sensitivity.effects:
        marks += [
            None,
            *(sensitivity.scale.limits(each.contrasts.get(name)) for each in (sensitivity.as_refit, *refits.values())),
        ]
    axis = forest_axis(report, analysis, sensitivity.scale, [each.pair for each in sensitivity.effects.values()])
    return [Section(key, title, [Paragraph(joined(text)), *forest_figures(table, marks, axis)])]


def _centre(sensitivity: PlannedSensitivity) -> str:
    return sensitivity.report.label(str(sensitivity.planned.leave_out))


def _centre_summary(sensitivity: SensitivityReport) -> list[str]:
    if not (found := sensitivity.result.leave_out):
        return []
    if isinstance(found, Failed) or not found.ranges:
        return [f"No estimate was possible with each {_centre(sensitivity)} left out."]
    texts = []
    for name, each in found.ranges.items():
        lost, label = len(found.refits) - each.count, sensitivity.effects[name].label
        text = f"With each {_centre(sensitivity)} left out in turn, the {sensitivity.scale.name} ({label}) ranged "
        texts.append(
            text + sensitivity.span(each) + (f"; {lost} of {len(found.refits)} refits failed." if lost else ".")
        )
    return texts


def _refit_table(sensitivity: PlannedSensitivity, kind: _Refits) -> Table:
    analysis, report = sensitivity.analysis, sensitivity.report
    without = f"influential {report.noun}" if kind == "influential" else f"each {_centre(sensitivity)}"
    columns: Columns = [report.noun.capitalize(), Column("N", "count"), *sensitivity.columns]
    columns = [*columns, "Selected"] if analysis.spec.selection else columns
    return sensitivity.table(f"{kind}-{analysis.key}-table", f"{sensitivity.scale.name} without {without}", columns)


def _filled(sensitivity: SensitivityReport, kind: _Refits, refits: Mapping[str, Refit]) -> Table:
    analysis, rows = sensitivity.analysis, []
    for name, effect in sensitivity.effects.items():
        rows.append(Row([effect.label]))
        for who, refit in {"All": sensitivity.as_refit, **refits}.items():
            cells = [who, numbers.count(refit.n), *sensitivity.cells(name, refit.contrasts, refit.failure)]
            if analysis.spec.selection:
                cells.append(numbers.DASH if refit.selected is None else sensitivity.report.terms(refit.selected))
            rows.append(Row(cells, indent=True, strong=who == "All"))
    return replace(
        _refit_table(sensitivity, kind), rows=rows, notes=sensitivity.notes(refits.values()), pdf_rows=rows[:PDF_ROWS]
    )
