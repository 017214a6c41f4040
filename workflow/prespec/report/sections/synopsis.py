"""The synopsis. Whatever the plan, it keeps to one page."""

import textwrap
from collections.abc import Sequence

from prespec.report import numbers
from prespec.report.blocks import Block, Paragraph, Ref
from prespec.report.columns import ration
from prespec.report.context import Report
from prespec.report.sections import history
from prespec.report.summary import primary_findings, simulated
from prespec.report.words import listed, sentence

_PAGE = 2900  # characters
_MOST_APART = 8
_AIMS = {
    "explanation": "To estimate the association of {exposure} with {outcome}.",
    "prediction": "To develop and assess a model that predicts {outcome}.",
    "exploration": "To explore which variables are associated with {outcome}.",
}


def section(report: Report, findings: Sequence[str]) -> list[Block]:
    before = [
        ("Question.", _joined([report.plan.objectives or _aim(report)]), "objectives"),
        ("Design.", _joined([report.plan.design or ""]), "objectives"),
        ("Participants.", _joined(_participants(report)), "data"),
    ]
    primary = [(f"Primary result. {label}".strip(), text, "results") for label, text in primary_findings(report)]
    if findings and len(primary) > 1:
        findings = ["In what follows, the primary analysis is as amended, and so post hoc.", *findings]
    after = [
        ("Further results.", _apart(findings), None)
        if primary
        else ("Results.", _apart([simulated(report), *findings]), None),
        ("Cautions.", _joined(_cautions(report)), None),
        ("Deviations.", _joined(history.synopsis(report)), "history"),
    ]
    # The primary result is served first, and the other parts share what is left of the page.
    served = ration([len(text) for _, text, _ in primary], _PAGE / 2)
    others = ration([len(text) for _, text, _ in before + after], _PAGE - sum(served))
    limits = [*others[: len(before)], *served, *others[len(before) :]]
    parts = zip([*before, *primary, *after], limits, strict=True)
    return [_paragraph(lead, text, int(limit), key) for (lead, text, key), limit in parts if text]


def _joined(texts: Sequence[str]) -> str:
    return " ".join(" ".join(map(sentence, texts)).split())


def _apart(texts: Sequence[str]) -> str:
    """A paragraph each, while the page has room for the gaps."""
    return "\n\n".join(_joined([text]) for text in texts) if len(texts) <= _MOST_APART else _joined(texts)


def _paragraph(lead: str, whole: str, limit: int, key: str | None) -> Paragraph:
    if len(whole) <= limit:
        return Paragraph(whole, lead)
    # Ends with a sentence where it can, since half a result could mislead.
    kept = whole[:limit].replace("\n\n", " ").rpartition(". ")[0]
    kept = f"{kept}." if kept else textwrap.shorten(whole, limit, placeholder=" …")
    return Paragraph([f"{kept} The rest is in ", Ref(key) if key else "the sections that follow", "."], lead)


def _aim(report: Report) -> str:
    model = report.primary.spec.model
    if not model.outcome:
        return "To learn by simulation how the planned strategy behaves."
    exposure = report.label(model.exposure) if model.exposure else "the planned terms"
    return _AIMS[report.plan.intent].format(exposure=exposure, outcome=report.label(model.outcome))


def _participants(report: Report) -> list[str]:
    analysis = report.primary
    flow = analysis.raw.get("rows", {}).get("flow")
    if not flow or analysis.raw.get("n") is None:
        return []
    read, texts = numbers.counted(flow["read"], "row"), []
    events = analysis.raw.get("events")
    with_events = "" if events is None else f", with {numbers.counted(events, 'event')}"
    if analysis.raw["n"] == flow["read"] and not analysis.spec.population:
        return [f"The primary model was fitted to all {read}{with_events}"]
    if analysis.spec.population:
        kept = numbers.count(flow["population"])
        texts.append(f"Of {read} read, {kept} were in the population ({report.population(analysis)})")
    else:
        texts.append(f"All {read} were in the population")
    if flow["incomplete"]:
        texts.append(f"Missing values excluded {numbers.count(flow['incomplete'])} of them")
    return [*texts, f"The primary model was fitted to {numbers.counted(analysis.raw['n'], 'row')}{with_events}"]


def _cautions(report: Report) -> list[str]:
    of_data = [check for data in report.raw.get("data", {}).values() for check in data.get("checks", ())]
    of_primary = [check for analysis in report.with_role("primary") for check in analysis.cautions]
    raised = [check["check"] for check in (*of_data, *of_primary) if check["outcome"] == "caution"]
    failed = [f"the {analysis.name}" for analysis in report.analyses if analysis.failure]
    return [
        *([f"No estimate came from {listed(failed)}."] if failed else []),
        *([f"These checks raised a caution: {'; '.join(dict.fromkeys(raised))}."] if raised else []),
    ]
