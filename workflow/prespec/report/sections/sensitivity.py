"""Sensitivity analyses that take one line of plan."""

from collections.abc import Iterator
from functools import partial

from prespec.disclosure import SMALLEST_GROUP
from prespec.files import Record
from prespec.plan.schema.sensitivity import Influential, Sensitivity
from prespec.report import numbers, plots
from prespec.report.blocks import Block, Figure, Notice, Paragraph, Row, Section, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.probed import Probed
from prespec.report.sections import e_values, specifications, tipping_point
from prespec.report.words import sentence

MAX_FOREST_ROWS = 38
PDF_ROWS = 120
SYNOPSIS_CONTRASTS = 2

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
        yield f"The analysis is repeated once without the rows whose {_rule(planned.influential)}."
    if planned.leave_out:
        yield f"The analysis is repeated without each value of {report.label(planned.leave_out)} in turn."
    if planned.influential or planned.leave_out:
        steps = ["the imputation"] * (analysis.is_imputed)
        steps += ["the selection"] * bool(analysis.spec.selection)
        yield from [f"Each such refit repeats {' and '.join(steps)}."] if steps else []
    if planned.specifications:
        yield specifications.method(report, planned.specifications)
    if planned.tipping_point:
        yield tipping_point.method(report, analysis, planned.tipping_point)


def _rule(rule: Influential) -> str:
    name, default = _MEASURES[rule.measure]
    return f"{name} is above {numbers.stated(rule.above) if rule.above else default}"


def section(report: Report) -> list[Block]:
    """Sections that follow the table of sensitivity analyses."""
    blocks: list[Block] = []
    for analysis in report.having("sensitivity"):
        probed = Probed(report, analysis)
        if failure := probed.results.get("failure"):
            blocks.append(_failed(f"The further checks of the {analysis.name}", failure))
        else:
            blocks += [*e_values.section(probed), *_influential(probed), *_centres(probed)]
            blocks += [*specifications.section(probed), *tipping_point.section(probed)]
    return blocks


def synopsis(report: Report) -> list[str]:
    """A sentence or two for the synopsis."""
    if "contrasts" not in report.primary.raw.get("sensitivity", {}):
        return []
    probed = Probed(report, report.primary)
    parts = (e_values.synopsis, _influential_summary, _centre_summary, specifications.synopsis, tipping_point.synopsis)
    return [text for part in parts for text in part(probed)[:SYNOPSIS_CONTRASTS]]


def _failed(subject: str, failure: Record) -> Notice:
    return Notice(f"{subject} gave no estimate. {sentence(failure['message'])}", "failed")


def _influential(probed: Probed) -> list[Block]:
    if not (found := probed.results.get("influential")):
        return []
    analysis = probed.analysis
    rule = probed.planned.influential
    assert rule
    text = f"The rule leaves out the rows whose {_rule(rule)}"
    text += "" if rule.above else f", which is {numbers.number(found['threshold'])}"
    text += (
        f": {numbers.count(found['left_out'])} of {numbers.count(probed.own['n'])}. They are the rows that agree least "
        "with the model, so without them the interval is too narrow. It shows fragility, and is no better estimate."
    )
    table = _refit_table(probed, "influential", "without its influential rows", {"Without influential rows": found})
    title = f"Influential rows in the {analysis.name}"
    return [Section(f"influential-{analysis.key}", title, [Paragraph(text), table])]


def _influential_summary(probed: Probed) -> list[str]:
    if not (found := probed.results.get("influential")):
        return []
    without = f"Without {numbers.counted(found['left_out'], 'influential row')}"
    if "failure" in found:
        return [f"{without}, the analysis gave no estimate."]
    return [
        f"{without}, the {probed.scale.name} ({label}) was {probed.scale.cell(found['contrasts'][name])}."
        for name, label in probed.comparisons.items()
    ]


def _centres(probed: Probed) -> list[Block]:
    if not (found := probed.results.get("leave_out")):
        return []
    analysis, centre = probed.analysis, _centre(probed)
    key, title = f"centres-{analysis.key}", f"Each {centre} left out of the {analysis.name}"
    if "failure" in found:
        return [Section(key, title, [_failed(f"Leaving out each {centre}", found["failure"])])]
    refits = {f"Without {centre} {each['centre']}": each for each in found["refits"] if "withheld" not in each}
    text = _centre_summary(probed)[:3]
    text += [f"Every refit keeps the {numbers.counted(found['no_centre'], 'row')} with no {centre}."] * bool(
        found["no_centre"]
    )
    if small := len(found["refits"]) - len(refits):
        text.append(f"Those that leave out fewer than {SMALLEST_GROUP} rows ({small:,}) count but are not listed.")
    table = _refit_table(probed, "centres", f"without each {centre}", refits)
    return [Section(key, title, [Paragraph(" ".join(text)), table, *_forest(probed, refits)])]


def _centre(probed: Probed) -> str:
    return probed.report.label(str(probed.planned.leave_out))


def _centre_summary(probed: Probed) -> list[str]:
    if not (found := probed.results.get("leave_out")):
        return []
    return [
        f"With each {_centre(probed)} left out in turn, the {probed.scale.name} ({probed.comparisons[name]}) ranged "
        f"{probed.span(each)}"
        + (
            f"; {lost} of {len(found['refits'])} refits failed."
            if (lost := len(found["refits"]) - each["count"])
            else "."
        )
        for name, each in found.get("ranges", {}).items()
    ] or [f"No estimate was possible with each {_centre(probed)} left out."]


def _refit_table(probed: Probed, kind: str, without: str, refits: dict[str, Record]) -> Table:
    analysis, rows = probed.analysis, []
    selects = bool(analysis.spec.selection)
    for name, label in probed.comparisons.items():
        rows.append(Row([label], strong=True))
        for rows_used, refit in ({"All rows": probed.own | {"selected": analysis.terms}} | refits).items():
            terms = probed.report.terms(refit["selected"]) if "selected" in refit else numbers.DASH
            rows.append(Row([rows_used, *probed.cells(refit, name), *[terms] * selects], indent=True))
    columns = ["Rows", "n", probed.heading, probed.test_heading, *["Selected"] * selects]
    title, notes = f"The {analysis.name} {without}", probed.notes(list(refits.values()))
    return Table(f"{kind}-{analysis.key}-table", title, columns, rows, notes, "lrrrl"[: len(columns)], rows[:PDF_ROWS])


def _forest(probed: Probed, refits: dict[str, Record]) -> list[Block]:
    rows = []
    for name, label in probed.comparisons.items():
        rows.append(plots.ForestRow(label, strong=True))
        for rows_used, refit in ({"All rows": probed.own} | refits).items():
            limits = probed.scale.limits(refit.get("contrasts", {}).get(name, {}))
            rows.append(
                plots.ForestRow(rows_used, *limits, rows_used == "All rows", "failed" if "failure" in refit else None)
            )
    draw = partial(plots.forest, rows=rows, axis_label=probed.heading, ratio=probed.scale.ratio)
    key, title = (
        f"centres-{probed.analysis.key}-forest",
        f"Estimates without each {_centre(probed)}: {probed.analysis.name}",
    )
    return [Figure(key, title, draw, probed.notes([]), plots.forest_height(rows))] * (len(rows) <= MAX_FOREST_ROWS)
