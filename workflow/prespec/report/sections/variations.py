"""Sensitivity analyses beside the primary result."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from prespec.files import Record
from prespec.plan.wording import STATUSES
from prespec.report import numbers, plots
from prespec.report.blocks import Block, Figure, Notice, Row, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.declared import (
    at_horizon,
    declared_contrasts,
    declared_scale,
    effect_intervals,
    effect_note,
    effect_source,
    measure_scale,
    non_inferiority,
)
from prespec.report.model_words import exposure_effects
from prespec.report.sections.imputation_methods import shifted_values
from prespec.report.words import Scale, capitalised, sentence

TITLE = "Sensitivity analyses beside the primary result"
FOREST_ROWS = 36


class Subject(NamedTuple):
    """What is estimated. Only estimates with the same scale and outcome share an axis."""

    scale: Scale
    outcome: str
    comparison: str


Compared = dict[Subject, list[tuple[AnalysisReport, Record]]]


def section(report: Report) -> list[Block]:
    """One table, and one forest plot for each scale."""
    if not report.with_role("sensitivity"):
        return []
    analyses, compared = report.with_role("primary", "sensitivity"), _compared(report)
    failures = [
        Notice(f"The {each.name} gave no estimate. {sentence(each.failure.message)}", "failed")
        for each in report.with_role("sensitivity")
        if each.failure
    ]
    return [_table(report, analyses, compared), *_forests(report, compared), *failures]


def synopsis(report: Report) -> list[str]:
    """The range across sensitivity analyses."""
    sentences, variations = [], report.with_role("sensitivity")
    for subject, found in _compared(report).items() if report.primary.spec.model.exposure else ():
        varied = [(analysis, effect) for analysis, effect in found if analysis.spec.role == "sensitivity"]
        estimates = [effect["estimate"] for _, effect in varied]
        if estimates and found[0][0].spec.role == "primary":
            low, high = (subject.scale.cell({"estimate": each}) for each in (min(estimates), max(estimates)))
            span = f"was {low}" if low == high else f"ranged from {low} to {high}"
            late = report.status == "amended" and sum(each.status == STATUSES["post_hoc"] for each, _ in varied)
            count = numbers.counted(len(estimates), "sensitivity analysis", "sensitivity analyses")
            count += f" ({late} post hoc)" if late else ""
            sentences.append(f"In {count}, the {subject.scale.name} ({subject.comparison}) {span}.")
    if failed := sum(bool(each.failure) for each in variations):
        return [*sentences[:3], f"Of the sensitivity analyses, {failed} gave no estimate."]
    return sentences[:3]


def _effects(report: Report, analysis: AnalysisReport) -> dict[str, Record]:
    exposure = analysis.spec.model.exposure
    if analysis.spec.effects:
        contrasts = declared_contrasts(analysis).items()
        return {f"{report.label(str(exposure))}: {name}": effect for name, effect in contrasts}
    if exposure:
        return exposure_effects(report, analysis)
    slopes = analysis.raw.get("coefficients", {}).items()
    return {report.coefficient(name, analysis): effect for name, effect in slopes if name != "intercept"}


def _shared_scale(report: Report, analysis: AnalysisReport) -> Scale:
    """Methods that estimate one measure share an axis, but a conditional odds or hazard ratio is not a marginal one."""
    effects = analysis.spec.effects
    if not effects or effects.measure in ("odds_ratio", "hazard_ratio"):
        return declared_scale(report, analysis)
    scale = measure_scale(effects.measure)
    return replace(scale, name=scale.name + at_horizon(report, analysis))


def _compared(report: Report) -> Compared:
    compared: Compared = {}
    for analysis in report.with_role("primary", "sensitivity"):
        scale, outcome = _shared_scale(report, analysis), report.label(str(analysis.spec.model.outcome), unit=True)
        for comparison, effect in _effects(report, analysis).items():
            if effect.get("estimate") is not None:
                compared.setdefault(Subject(scale, outcome, comparison), []).append((analysis, effect))
    return compared


def _label(analysis: AnalysisReport) -> str:
    return (
        "Primary" if analysis.spec.role == "primary" else analysis.spec.id
    ) + " as registered" * analysis.is_original


def _differences(report: Report, analysis: AnalysisReport) -> str:
    """The author's reason, then whatever the note on the primary analysis would misstate."""

    def facts(each: AnalysisReport) -> list[str]:
        missing = "missing values imputed" if each.is_imputed else "complete cases"
        population = f"population: {report.population(each)}"
        shift = each.spec.missing.shift
        missing += (
            f", with {numbers.stated(shift.by)} added to {shifted_values(report, each.spec, shift)}" if shift else ""
        )
        return [population, missing, effect_source(report, each), effect_intervals(report, each), _selection(each)]

    changed = [own for own, usual in zip(facts(analysis), facts(report.primary), strict=True) if own != usual]
    return " ".join(sentence(capitalised(text)) for text in (analysis.spec.reason, *changed) if text)


def _selection(analysis: AnalysisReport) -> str:
    if analysis.is_exploratory:
        return "exploratory: intervals and p-values ignore the selection"
    return "the terms were chosen on other rows" if analysis.spec.selection else "no search for terms"


def columns(analyses: Sequence[AnalysisReport]) -> list[str]:
    """From the plan alone, so that the table's shell can share them."""
    return ["Analysis", "Status", "n", "Estimate", f"{_levels(analyses)} CI", "p"]


def _table(report: Report, analyses: list[AnalysisReport], compared: Compared) -> Table:
    rows = []
    for subject, found in compared.items():
        rows.append(Row([f"{subject.comparison}; {subject.scale.name} for {subject.outcome}"], strong=True))
        for analysis, effect in found:
            cells = [
                numbers.count(analysis.raw["n"]),
                *subject.scale.cells(effect),
                numbers.p_value(effect.get("p")),
            ]
            rows.append(Row([_label(analysis), analysis.status, *cells], indent=True))
    shown = {analysis.key for found in compared.values() for analysis, _ in found}
    if absent := [analysis for analysis in analyses if analysis.key not in shown]:
        rows.append(Row(["With no estimate to compare"], strong=True))
        rows += [Row([_label(each), "failed" if each.failure else each.status], indent=True) for each in absent]
    notes = [effect_note(report, report.primary)]
    notes += [f"{_label(each)}: {_differences(report, each)}" for each in analyses if each.spec.role == "sensitivity"]
    notes += [f"{_label(each)}: {verdict}" for each in analyses if (verdict := non_inferiority(report, each))]
    if one_sided := [_label(each) for each in analyses if each.spec.inference.sides != "two"]:
        notes.append(f"One-sided p-values: {', '.join(one_sided)}.")
    return Table("variations", TITLE, columns(analyses), rows, ["\n".join(notes)], "llrrrr")


def _levels(analyses: Sequence[AnalysisReport]) -> str:
    return " or ".join(dict.fromkeys(analysis.level for analysis in analyses))


def _forests(report: Report, compared: Compared) -> list[Block]:
    by_axis: dict[tuple[Scale, str], list[list[plots.ForestRow]]] = {}
    for subject, found in compared.items():
        if len(found) > 1:
            rows = [plots.ForestRow(subject.comparison, strong=True)]
            for analysis, effect in found:
                rows.append(
                    plots.ForestRow(_label(analysis), *subject.scale.limits(effect), analysis is report.primary)
                )
            pages = by_axis.setdefault((subject.scale, subject.outcome), [[]])
            for start in range(1, len(rows), FOREST_ROWS - 1):
                part = [rows[0], *rows[start : start + FOREST_ROWS - 1]]
                pages += [[]] * (len(pages[-1]) + len(part) > FOREST_ROWS)
                pages[-1] = pages[-1] + part
    level = _levels(report.with_role("primary", "sensitivity"))
    notes = [
        effect_note(report, report.primary),
        "The table’s notes say how the others differ. An estimate with no counterpart is not drawn.",
    ]
    figures = [(scale, outcome, rows) for (scale, outcome), pages in by_axis.items() for rows in pages]
    return [
        Figure(
            f"variations-forest-{number}",
            f"{capitalised(scale.name)} for {outcome} in the primary and sensitivity analyses",
            partial(plots.forest, rows=rows, axis_label=f"{capitalised(scale.name)} ({level} CI)", ratio=scale.ratio),
            notes,
            plots.forest_height(rows),
        )
        for number, (scale, outcome, rows) in enumerate(figures, 1)
    ]
