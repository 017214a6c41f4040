"""Checks that raised a caution, with what follows from each."""

from collections.abc import Sequence

from prespec.report import numbers
from prespec.report.blocks import Block, Notice
from prespec.report.context import AnalysisReport, Report
from prespec.report.words import joined, listed, sentence
from prespec.results.base import Check

_MOST_NAMED = 3


def _consequence(report: Report, check: Check) -> str:
    key = f"caution.{check.check}"
    return report.say(key) if key in report.wording else ""


def synopsis(report: Report) -> list[str]:
    """Each kind once, with where it arose."""
    raised: dict[str, tuple[Check, list[str]]] = {}
    for name, data in report.results.data.items():
        for check in (each for each in data.checks if each.is_caution):
            raised.setdefault(check.check, (check, []))[1].append(
                "data" if len(report.results.data) == 1 else f"data set ‘{name}’"
            )
    for analysis in (each for endpoint in report.endpoints for each in endpoint):
        for check in analysis.cautions:
            raised.setdefault(check.check, (check, []))[1].append(analysis.name)
    texts = []
    for title, (check, where) in raised.items():
        first, *others = dict.fromkeys(where)
        places = [first, *others] if len(others) < _MOST_NAMED - 1 else [first, numbers.counted(len(others), "other")]
        is_data = first.startswith("data")
        follows = _consequence(report, check) or check.message
        if is_data:
            excludes = any(each.fitted.rows.flow.incomplete for each in report.fitted)
            follows = joined([sentence(check.message), _consequence(report, check) if excludes else ""])
        texts.append(f"{title} ({listed(places)}). {sentence(follows)}")
    return texts


def _of_fit(analysis: AnalysisReport) -> list[Check]:
    """Those of a validation stand beside its own results."""
    checks = (*analysis.result.checks, *analysis.diagnostics.checks) if analysis.result else ()
    return [check for check in checks if check.is_caution]


def beside_results(report: Report, analyses: Sequence[AnalysisReport], named: bool = False) -> list[Block]:
    """Each once. A variation does not repeat a kind of caution that its main analysis has."""
    raised: dict[tuple[str, str], list[str]] = {}
    for analysis in analyses:
        main = report.base_of(analysis)
        known = set() if main is analysis else {check.check for check in main.cautions}
        for check in (each for each in _of_fit(analysis) if each.check not in known):
            # A message that goes on past its finding already says what follows.
            is_bare = ". " not in check.message and ", so " not in check.message
            text = joined([sentence(check.message), _consequence(report, check) if is_bare else ""])
            raised.setdefault((check.check, text), []).append(f"the {analysis.name}")
    return [
        Notice(f"{title}{f' in {listed(where)}' if named else ''}. {text}") for (title, text), where in raised.items()
    ]
