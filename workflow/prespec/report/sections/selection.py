"""Selection decisions and stability."""

from prespec.files import Record
from prespec.report import numbers
from prespec.report.blocks import Block, Notice, Paragraph, Ref, Section
from prespec.report.context import AnalysisReport, Report
from prespec.report.model_words import EXPLORATORY
from prespec.report.sections import selected_models, selection_steps, stability

_NAMED = 8  # beyond this many, terms are counted


def section(report: Report) -> list[Block]:
    """The body of the section."""
    return [
        Section(f"selection-{each.key}", each.title, [*_search(report, each), *stability.blocks(report, each)])
        for each in report.analyses
        if not each.failure
    ]


def decision_log(report: Report) -> list[Block]:
    """The whole log of each search, for the appendix."""
    return [selection_steps.whole_log(report, each) for each in report.having("selection")]


def synopsis(report: Report) -> list[str]:
    """A sentence or two for the synopsis."""
    analysis, texts = report.primary, list[str]()
    if plan := analysis.raw.get("selection") and analysis.spec.selection:
        # The primary result has already named the terms, and said whether they are exploratory.
        texts.append(_outcome(report, analysis, 0) + " The model was estimated on other rows." * bool(plan.holdout))
    return texts + stability.synopsis(analysis)


def _search(report: Report, analysis: AnalysisReport) -> list[Block]:
    if not (found := analysis.raw.get("selection")):
        return []
    ending = f" The search ended because {found['ended']}. The whole log is in "
    shown = selected_models.subsets if "subsets" in found else selection_steps.path
    return [
        _standing(found),
        Paragraph([_outcome(report, analysis), ending, Ref(selection_steps.log_key(analysis)), "."]),
        *shown(report, analysis),
        selection_steps.verdicts(report, analysis),
        *selected_models.beside_full(report, analysis),
    ]


def _standing(found: Record) -> Notice:
    if parts := found.get("holdout"):
        return Notice(
            f"The terms were chosen on {numbers.counted(parts['selected_on'], 'row')}, and the model was estimated and "
            f"tested on the other {numbers.count(parts['estimated_on'])}, so its intervals and p-values are valid for "
            "the model chosen. The p-values of the steps only guided the search.",
            "note",
        )
    return Notice(EXPLORATORY)


def _outcome(report: Report, analysis: AnalysisReport, most_named: int = _NAMED) -> str:
    kept, of = analysis.terms, numbers.counted(len(analysis.spec.model.all_terms), "term")
    if not kept:
        return f"Selection kept none of {of}: the result is the empty model."
    named = f": {report.terms(kept)}" if len(kept) <= most_named else ""
    return f"Selection kept {len(kept)} of {of}{named}."
