"""Where a default has changed since the plan was registered: the registered method's results beside the new one's."""

from collections.abc import Iterator
from dataclasses import replace

from prespec.files import Record
from prespec.plan.migrations import changed_defaults, stored_analysis
from prespec.report import numbers
from prespec.report.blocks import Block, Paragraph, Row, Section, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.declared import declared_contrasts, declared_scale
from prespec.report.model_words import exposure_effects
from prespec.report.sections import metrics
from prespec.report.words import listed, sentence

TITLE = "Registered methods beside the current defaults"
INTRODUCTION = (
    "The software’s defaults have changed since this plan was registered. The plan is run as it was registered. The "
    "current defaults, which hold their error rates in more settings, are shown beside it; they are not pre-specified."
)


def section(report: Report) -> list[Block]:
    rows, notes = [], []
    for registered, current in _pairs(report):
        before, after = dict(_estimates(report, registered)), dict(_estimates(report, current))
        rows.append(Row([f"{registered.title}, {registered.level} intervals"], strong=True))
        for name in before | after:
            cells = (each.get(name, numbers.DASH) for each in (before, after))
            rows.append(Row([name, *cells], indent=True))
        notes.append(f"{registered.title}: {_changes(registered, current)}.")
        if current.failure:
            notes.append(f"The current default gave no estimate. {sentence(current.failure.message)}")
    if not rows:
        return []
    table = Table("current-defaults", TITLE, ["Quantity", "As registered", "Current default"], rows, notes, "lrr")
    return [Section("changed-defaults", "Defaults that have changed", [Paragraph(INTRODUCTION), table])]


def synopsis(report: Report) -> list[str]:
    pairs = list(_pairs(report))
    if not pairs:
        return []
    text = (
        f"The software’s default method has changed for the {listed(registered.name for registered, _ in pairs)}; "
        "the registered method is reported, with the new one beside it."
    )
    if differing := [pair[0].name for pair in pairs if _verdicts(pair[0]) != _verdicts(pair[1])]:
        text += f" The two reach different verdicts in the {listed(differing)}."
    return [text]


def _pairs(report: Report) -> Iterator[tuple[AnalysisReport, AnalysisReport]]:
    found = report.raw.get("current_defaults", {})
    for registered in report.analyses:
        if results := found.get(registered.key):
            yield registered, replace(registered, spec=stored_analysis(results["plan"]), raw=results)


def _changes(registered: AnalysisReport, current: AnalysisReport) -> str:
    return "; ".join(
        f"{each.section}.{each.key} is ‘{each.registered}’ as registered, and now ‘{each.current}’ by default"
        for each in changed_defaults(registered.spec, current.spec)
    )


def _verdicts(analysis: AnalysisReport) -> list[bool]:
    if contrasts := declared_contrasts(analysis).values():
        return [bool(each.get("non_inferiority", each).get("rejected")) for each in contrasts]
    p = analysis.raw.get("tests", {}).get(analysis.spec.model.exposure, {}).get("p")
    return [p is not None and p <= analysis.spec.inference.alpha]


def _estimates(report: Report, analysis: AnalysisReport) -> Iterator[tuple[str, str]]:
    if analysis.failure:
        return
    scale = declared_scale(report, analysis)
    for name, effect in _effects(report, analysis).items():
        p = f"; {numbers.p_statement(effect['p'])}" if effect.get("p") is not None else ""
        yield f"{name}, {scale.name}", scale.cell(effect) + p
    for each in metrics.scored(report, analysis)[1:]:
        for name in metrics.headline(analysis):
            yield f"{metrics.labels(analysis)[name]}, {each.name}", metrics.cell(analysis, name, each.metrics[name])


def _effects(report: Report, analysis: AnalysisReport) -> dict[str, Record]:
    if analysis.spec.effects:
        found = dict(declared_contrasts(analysis))
        for variable, subgroup in analysis.raw["effects"].get("subgroups", {}).items():
            for level, within in subgroup["levels"].items():
                found |= {f"{name} ({report.label(variable)}: {level})": e for name, e in within["contrasts"].items()}
        return found
    if analysis.spec.model.exposure:
        return exposure_effects(report, analysis)
    if analysis.spec.validation:
        return {}
    slopes = analysis.raw.get("coefficients", {}).items()
    return {report.coefficient(name, analysis): effect for name, effect in slopes if name != "intercept"}
