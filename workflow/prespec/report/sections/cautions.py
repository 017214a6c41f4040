"""Checks that raised a caution, with what follows from each."""

from collections.abc import Mapping, Sequence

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
        follows = _consequence(report, check) or check.message
        if any(check in each.cautions for each in report.primaries):
            follows = _explained(report, check)  # It matters whether the treatment is at fault, or a covariate.
        if first.startswith("data"):
            excludes = any(each.fitted.rows.flow.incomplete for each in report.fitted)
            follows = joined([sentence(check.message), _consequence(report, check) if excludes else ""])
        # The finding that is quoted is the first's, and another's may name other terms.
        others_found = (own.message for each in report.analyses for own in each.cautions if own.check == title)
        if check.message in follows and not first.startswith("data") and set(others_found) - {check.message}:
            follows = f"In the {first}: {follows}"
        texts.append(f"{title} ({listed(places)}). {sentence(follows)}")
    return texts


def _of_fit(analysis: AnalysisReport) -> list[Check]:
    """Those of a validation stand beside its own results."""
    checks = (*analysis.result.checks, *analysis.diagnostics.checks) if analysis.result else ()
    return [check for check in checks if check.is_caution]


def beside_results(report: Report, analyses: Sequence[AnalysisReport], named: bool = False) -> list[Block]:
    """A notice for each kind. A variation does not repeat a kind that its main analysis has."""
    raised: dict[str, dict[str, list[str]]] = {}
    for analysis in analyses:
        main = report.base_of(analysis)
        known = set() if main is analysis else {check.check for check in main.cautions}
        for check in (each for each in _of_fit(analysis) if each.check not in known):
            raised.setdefault(check.check, {}).setdefault(_explained(report, check), []).append(f"the {analysis.name}")
    return [Notice(f"{title}. {_by_analysis(found) if named else joined(found)}") for title, found in raised.items()]


def _explained(report: Report, check: Check) -> str:
    """A message that goes on past its finding already says what follows."""
    is_bare = ". " not in check.message and ", so " not in check.message
    return joined([sentence(check.message), _consequence(report, check) if is_bare else ""])


def _by_analysis(found: Mapping[str, Sequence[str]]) -> str:
    """`found` has the analyses by their message. A last sentence that all share is said once."""
    endings = {text.rpartition(". ")[2] if ". " in text else "" for text in found}
    shared = endings.pop() if len(endings) == 1 else ""
    return joined(
        [*(f"In {listed(names)}: {text.removesuffix(shared).strip()}" for text, names in found.items()), shared]
    )
