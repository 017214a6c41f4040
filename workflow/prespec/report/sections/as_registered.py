"""What later words and later data have replaced: the registered wording, and the first results."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from prespec.report import numbers
from prespec.report.analysis_context import AnalysisReport
from prespec.report.blocks import Block, Column, Table
from prespec.report.context import Report
from prespec.report.estimates import main_effects
from prespec.report.sections import metrics
from prespec.report.words import capitalised, listed
from prespec.results.history import EarlierAnalysis, EarlierResults, Rewording

EARLIER_COLUMNS = ("Analysis", "Size", "Quantity", Column("Estimate (CI)", "estimate"), Column("p", "p"))
_PARTS = {
    "estimand": "Estimand: {}",
    "prose": "{}",
    "filter": "Population: {}",
    "label": "Label of {}",
    "unit": "Unit of {}",
    "level": "A level of {}",
}


def wording(report: Report) -> list[Block]:
    rows = [(_part(each), each.registered or "None", each.now or "None") for each in report.results.history.reworded]
    columns = ("Part of the plan", "As registered", "As amended (post hoc)")
    return [Table("reworded", "Words that were changed after the lock", columns, rows)] if rows else []


def _part(change: Rewording) -> str:
    is_key = change.part in ("estimand", "prose")
    subject = change.subject.replace("_", " ") if is_key else change.subject
    return capitalised(_PARTS[change.part].format(subject))


def earlier_results(report: Report) -> list[Block]:
    return [
        Table(
            f"earlier-results-{number}",
            "The first results, before the data were changed" if number == 1 else "Later results, also replaced",
            EARLIER_COLUMNS,
            [row for analysis in then.analyses for row in earlier_rows(then, analysis, found.analyses)],
            [_source(found), report.say("history.last_locked"), *rounding_note(report, found.analyses.values())],
        )
        for number, (found, then) in enumerate(_earlier(report), 1)
        if found.analyses
    ]


def rounding_note(report: Report, analyses: Iterable[EarlierAnalysis]) -> list[str]:
    rounded = [each for each in analyses if each.is_rounded]
    if any(each.exact for each in rounded):
        return [report.say("history.exact_lost")]
    return [report.say("history.rounded")] if rounded else []


def first_result(report: Report) -> list[str]:
    """A sentence for the synopsis."""
    for found, then in _earlier(report):
        if not found.analyses:
            return [f"The first results, before the data were changed, have been lost. {_source(found)}"]
        rows = earlier_rows(then, then.primary, found.analyses)
        shown = [f"the {name} was {estimate}" for _, _, name, estimate, _ in rows if name]
        if 0 < len(shown) <= 3:
            return [f"Before the data were changed ({rows[0][1]}), {listed(shown)}."]
        return [report.say("history.first_results")]
    return []


def _earlier(report: Report) -> Iterator[tuple[EarlierResults, Report]]:
    """Each with a report of the plan as it then stood."""
    plans = {each.plan_hash: each.plan for each in report.timeline.versions}
    for found in report.results.history.earlier_results:
        plan = report.results.plan.replace(resolved=plans.get(found.plan_hash, report.plan))
        yield found, replace(report, results=report.results.model_copy(update={"plan": plan, "analyses": {}}))


def _source(found: EarlierResults) -> str:
    files = listed([f"{path} (SHA-256 {sha256[:12]})" for path, sha256 in found.data_hashes.items()])
    return f"From version {found.version} of the plan, on {files}."


def earlier_rows(
    then: Report, analysis: AnalysisReport, results: Mapping[str, EarlierAnalysis]
) -> list[tuple[str, ...]]:
    """Under EARLIER_COLUMNS."""
    if not (found := results.get(analysis.key)):
        return []
    size = analysis.size_of(found.n, found.events)
    rows: list[tuple[str, ...]] = [
        (analysis.title, size, f"{each.scale.name} for {each.label}", each.cell, numbers.p_value(each.p))
        for each in main_effects(then, analysis, found)
    ]
    for each in found.performance:
        quantity = f"{metrics.LABELS[each.metric]}, {each.scheme.replace('_', '-')}"
        estimate = f"{'≈' if each.rounded_to else ''}{numbers.fixed(each.estimate, 3)}"
        rows.append((analysis.title, size, quantity, estimate, numbers.DASH))
    return rows or [(analysis.title, size, "", numbers.DASH, numbers.DASH)]
