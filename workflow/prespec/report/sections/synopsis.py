"""The synopsis. Whatever the plan, it keeps to one page."""

import textwrap
from collections.abc import Sequence

from prespec.report import numbers
from prespec.report.blocks import Block, Paragraph, Ref
from prespec.report.context import Report
from prespec.report.sections import history
from prespec.report.summary import primary_findings
from prespec.report.words import listed, sentence

_AIMS = {
    "explanation": "To estimate the association of {exposure} with {outcome}.",
    "prediction": "To develop and assess a model that predicts {outcome}.",
    "exploration": "To explore which variables are associated with {outcome}.",
}


def section(report: Report, findings: Sequence[str]) -> list[Block]:
    primary = primary_findings(report)
    # The limits, in characters, add up to less than a page holds.
    parts = (
        ("Question.", [report.plan.objectives or _aim(report)], 550, "objectives"),
        ("Design.", [report.plan.design or ""], 350, "objectives"),
        ("Participants.", _participants(report), 400, "data"),
        *(
            (f"Primary result. {label}".strip(), [text], 900 if len(primary) == 1 else 600, "results")
            for label, text in primary
        ),
        ("Further results.", findings, 1100, None),
        ("Cautions.", _cautions(report), 350, None),
        ("Deviations.", history.synopsis(report), 550, "history"),
    )
    return [_paragraph(lead, texts, limit, key) for lead, texts, limit, key in parts if any(texts)]


def _paragraph(lead: str, texts: Sequence[str], limit: int, key: str | None) -> Paragraph:
    whole = " ".join(" ".join(map(sentence, texts)).split())
    if len(whole) <= limit:
        return Paragraph(whole, lead)
    # Ends with a sentence where it can, since half a result could mislead.
    kept = whole[:limit].rpartition(". ")[0]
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
    flow = analysis.results.get("rows", {}).get("flow")
    if not flow or analysis.results.get("n") is None:
        return []
    read, texts = numbers.counted(flow["read"], "row"), []
    if analysis.spec.population:
        kept = numbers.count(flow["population"])
        texts.append(f"Of {read} read, {kept} were in the population ({report.population(analysis)})")
    else:
        texts.append(f"All {read} were in the population")
    if flow["incomplete"]:
        texts.append(f"Missing values excluded {numbers.count(flow['incomplete'])} of them")
    events = analysis.results.get("events")
    fitted = f"The primary model was fitted to {numbers.counted(analysis.results['n'], 'row')}"
    return [*texts, fitted + ("" if events is None else f", with {numbers.counted(events, 'event')}")]


def _cautions(report: Report) -> list[str]:
    holders = (*report.results.get("data", {}).values(), report.primary.results)
    raised = [
        check["check"] for holder in holders for check in holder.get("checks", ()) if check["outcome"] == "caution"
    ]
    failed = [f"the {analysis.name}" for analysis in report.analyses if analysis.failure]
    return [
        *([f"No estimate came from {listed(failed)}."] if failed else []),
        *([f"These checks raised a caution: {'; '.join(dict.fromkeys(raised))}."] if raised else []),
    ]
