"""Selection decisions and stability."""

from prespec.plan.traits import has_inference
from prespec.report import numbers
from prespec.report.analysis_context import AnalysisReport
from prespec.report.blocks import Block, Notice, Paragraph, Ref, Section
from prespec.report.context import Report
from prespec.report.sections import selected_models, selection_steps, stability
from prespec.report.words import sentence
from prespec.results.base import Failed
from prespec.results.selection import SelectionResult

_NAMED = 8  # beyond this many, terms are counted


def section(report: Report) -> list[Block]:
    return [
        Section(f"selection-{each.key}", each.title, [*_search(report, each), *stability.section(report, each)])
        for each in report.tabulated
    ]


def appendix(report: Report) -> list[Block]:
    return [
        Section(f"stability-{each.key}", f"Stability of the {each.name}", stability.appendix(report, each))
        for each in report.tabulated
    ]


def decision_log(report: Report) -> list[Block]:
    """The whole log of each search."""
    return [
        selection_steps.whole_log(report, each, found) for each in report.fitted if (found := each.fitted.selection)
    ]


def synopsis(report: Report) -> list[str]:
    """How many terms were kept. The primary result names them."""
    return [
        f"In the {each.name}, selection {_outcome(report, each, most_named=0)}."
        for each in report.primaries
        if each.result and each.result.selection
    ]


def cautions(report: Report) -> list[str]:
    return [text for each in report.primaries if each.result for text in stability.cautions(each)]


def _search(report: Report, analysis: AnalysisReport) -> list[Block]:
    if not (planned := analysis.spec.selection):
        return []
    found = analysis.result.selection if analysis.result else None
    has_subsets = found.subsets is not None if found else planned.method == "best_subsets"
    shown = selected_models.subsets if has_subsets else selection_steps.steps
    blocks: list[Block] = [shown(report, analysis, found), selection_steps.verdicts(report, analysis, found)]
    if not found:
        return (
            [*blocks, selected_models.beside_full(report, analysis, None)] if has_inference(analysis.spec) else blocks
        )
    text = f"Selection {_outcome(report, analysis)}. The search ended because {found.ended}. "
    if dropped := selection_steps.dropped_by_robust_tests(found):
        text += f"Cluster-robust tests then dropped {report.terms(dropped)}. "
    text += "The whole log is in "
    blocks.insert(0, Paragraph([text, Ref(f"selection-log-{analysis.key}"), ".", _holdout(report, found)]))
    if isinstance(found.full_model, Failed):
        message = sentence(found.full_model.failure.message)
        blocks.append(Notice(f"The full model cannot be shown beside it. {message}", "note"))
    elif found.full_model:
        blocks.append(selected_models.beside_full(report, analysis, found.full_model))
    return blocks


def _holdout(report: Report, found: SelectionResult) -> str:
    if not found.holdout:
        return ""
    return (
        f" The terms were chosen on {report.people(found.holdout.selected_on)}, and the model was estimated and tested "
        f"on the other {numbers.count(found.holdout.estimated_on)}, so its intervals and p-values are valid for the "
        "model chosen. The p-values of the steps only guided the search."
    )


def _outcome(report: Report, analysis: AnalysisReport, most_named: int = _NAMED) -> str:
    kept, of = analysis.terms, numbers.counted(len(analysis.spec.model.all_terms), "term")
    if not kept:
        return f"kept none of {of}: the result is the empty model"
    return f"kept {len(kept)} of {of}" + (f": {report.terms(kept)}" if len(kept) <= most_named else "")
