"""Performance by subgroup and by centre, as forest plots."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from prespec.report import numbers
from prespec.report.blocks import Block, Column, Figure, Row, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.forest import ForestAxis, forest_figures
from prespec.report.sections import metrics
from prespec.report.sections.metrics import AnyMetric
from prespec.report.words import Scale, capitalised
from prespec.results.validation import (
    BootstrapResult,
    CentrePerformance,
    CorrectedSubgroup,
    LeaveOutResult,
    SubgroupPerformance,
)

_IDEAL = {"calibration_slope": 1.0, "observed_expected": 1.0, "calibration_intercept": 0.0}


class _ScoredGroup(NamedTuple):
    row: Row  # its name, and its size if it has one
    metrics: Mapping[str, AnyMetric]


def subgroups(
    report: Report,
    analysis: AnalysisReport,
    key: str,
    where: str,
    found: Sequence[SubgroupPerformance | CorrectedSubgroup],
    overall: Mapping[str, AnyMetric],
) -> list[Block]:
    """A table of the main metrics, and plots of the first and the last. With no results, the table's shell."""
    groups, by_level, names = [], {}, metrics.headline(analysis)
    for subgroup in found:
        variable = report.label(subgroup.variable)
        groups.append(_ScoredGroup(Row([variable]), {}))
        for level in subgroup.levels:
            by_level[f"{variable} ‘{level.level}’"] = level.metrics
            groups.append(_ScoredGroup(Row([level.level, metrics.size(level)], indent=True), level.metrics))
        if subgroup.missing:
            groups.append(_ScoredGroup(Row(["Missing", numbers.count(subgroup.missing)], indent=True), {}))
    if not (groups if analysis.result else metrics.planned(analysis).subgroups):
        return []
    rows = [_row(analysis, each, names) for each in groups]
    columns: list[Column | str] = ["Subgroup", Column(metrics.size_heading(analysis), "count")]
    notes = [f"{analysis.level} intervals are in brackets.", *metrics.gaps(analysis, by_level, names)]
    title, provenance = f"Performance by subgroup {where} ({analysis.name})", metrics.provenance(report, analysis)
    table = Table(key, title, columns + metrics.columns(analysis, names), rows, notes, provenance=provenance)
    if not groups:
        return [table]
    groups.append(_ScoredGroup(Row(["All", ""], strong=True), overall))
    return [table, *_forests(report, analysis, key, f"by subgroup {where}", columns, groups)]


def internal_subgroups(report: Report, analysis: AnalysisReport) -> list[Block]:
    found = analysis.result and analysis.result.validation and analysis.result.validation.bootstrap
    key, where = f"performance-subgroups-{analysis.key}", "in the development data, bootstrap-corrected"
    if isinstance(found, BootstrapResult):
        return subgroups(report, analysis, key, where, found.subgroups, found.metrics)
    return subgroups(report, analysis, key, where, (), {}) if metrics.planned(analysis).bootstrap else []


def centres(report: Report, analysis: AnalysisReport) -> list[Figure]:
    found = analysis.result and analysis.result.validation and analysis.result.validation.leave_out
    if not isinstance(found, LeaveOutResult):
        return []
    scored = (each for each in found.centres if isinstance(each, CentrePerformance))
    groups = [_ScoredGroup(Row([each.centre, metrics.size(each)]), each.metrics) for each in scored]
    groups.append(_ScoredGroup(Row(["Pooled", ""], strong=True), found.metrics))
    variable = report.label(str(metrics.planned(analysis).leave_out))
    columns: list[Column | str] = [capitalised(variable), Column(metrics.size_heading(analysis), "count")]
    return _forests(report, analysis, f"performance-centres-{analysis.key}", f"in each {variable}", columns, groups)


def _row(analysis: AnalysisReport, group: _ScoredGroup, names: Sequence[str]) -> Row:
    cells = [metrics.cell(analysis, name, group.metrics[name]) for name in names if name in group.metrics]
    return Row([*group.row.cells, *cells], indent=group.row.indent, strong=group.row.strong)


def _forests(
    report: Report,
    analysis: AnalysisReport,
    key: str,
    where: str,
    columns: list[Column | str],
    groups: list[_ScoredGroup],
) -> list[Figure]:
    """The last group is the whole."""
    figures, (first, _, last) = [], metrics.headline(analysis)
    for name in (first, last):
        if (reference := _IDEAL.get(name, metrics.value(groups[-1].metrics.get(name)))) is None:
            continue
        label, found = metrics.labels(analysis)[name], (each.metrics.get(name) for each in groups)
        marks = [(metrics.value(each), each.ci_low, each.ci_high) if each else None for each in found]
        line = "ideal" if name in _IDEAL else "overall"
        table = Table(
            f"{key}-{name.replace('_', '-')}",
            f"{label} {where} ({analysis.name})",
            columns + metrics.columns(analysis, (name,)),
            [_row(analysis, each, [name]) for each in groups],
            [f"Bars are {analysis.level} intervals. The line is at the {line} value."],
            provenance=metrics.provenance(report, analysis),
        )
        figures += forest_figures(table, marks, ForestAxis(Scale(label, label, ratio=False), reference=reference))
    return figures
