"""A trial's blinding and its interim looks, as the register shows them."""

from prespec.register.allocation import allocation_file
from prespec.report import numbers
from prespec.report.blocks import Block, Column, Paragraph, Table
from prespec.report.context import Report
from prespec.report.sections.as_registered import EARLIER_COLUMNS, earlier_rows, rounding_note
from prespec.report.words import capitalised, listed
from prespec.results.history import History, LockedLook


def cover_facts(history: History) -> list[tuple[str, str]]:
    facts = []
    if any(lock.blind for lock in history.locks):
        steps = ["locked blind", *_reviews(history), "unblinded" if history.unblinded else "not yet unblinded"]
        facts.append(("Blinding", capitalised("; ".join(steps))))
    if history.looks:
        look, earlier = history.looks[-1], len(history.looks) - 1
        after = f", after {numbers.counted(earlier, 'earlier look')}" if earlier else ""
        facts.append(("Look", f"{capitalised(look.name)}, at {look.information:.0%} of the information{after}"))
    return facts


def _reviews(history: History) -> list[str]:
    versions = [str(each.version) for each in history.versions if each.blind_review]
    noun = "version" if len(versions) == 1 else "versions"
    return [f"amended in blind review ({noun} {listed(versions)})"] if versions else []


def synopsis(report: Report) -> list[str]:
    return [f"The plan was {review}, before the allocation was known." for review in _reviews(report.results.history)]


def planned_blinding(report: Report) -> list[Block]:
    """For the plan document."""
    if not (join := allocation_file(report.plan)):
        return []
    text = (
        f"The allocation ({listed(map(report.label, join.allocation))}) is kept apart, in {join.path}. The other data "
        "can be locked and reviewed without it, with arms drawn at random. An amendment made then is reported as a "
        "blind review; one made after the unblinding is post hoc."
    )
    return [Paragraph(text, "Blinding.")]


def blinding(report: Report) -> list[Block]:
    history, join = report.results.history, allocation_file(report.plan)
    if not join or not history.versions:
        return []
    if not any(lock.blind for lock in history.locks):
        return [Paragraph(report.say("history.never_blind"), "Blinding.")]
    sentences = [f"The data were locked without the allocation ({listed(map(report.label, join.allocation))})."]
    sentences += synopsis(report)
    if history.unblinded:
        sentences.append(report.say("history.unblinded"))
    return [Paragraph(" ".join(sentences), "Blinding.")]


def looks(report: Report) -> list[Block]:
    """The table of the earlier looks, if there were any."""
    if not (earlier := report.results.history.looks[:-1]):
        return []
    columns = ("Look", *EARLIER_COLUMNS, Column("Boundary (z)", "number"))
    rows = [row for each in earlier for row in _rows(report, each)]
    rounded = rounding_note(report, (each for look in earlier for each in look.analyses.values()))
    return [Table("earlier-looks", "Earlier looks", columns, rows, [report.say("history.looks"), *rounded])]


def _rows(report: Report, look: LockedLook) -> list[tuple[str, ...]]:
    name = f"{look.number or 'Unplanned'} ({look.information:.0%})"
    rows = [
        (name, *row, numbers.fixed(found.boundary, 3))
        for analysis in report.analyses
        if (found := look.analyses.get(analysis.key)) and found.boundary is not None
        for row in earlier_rows(report, analysis, look.analyses)
    ]
    return rows or [(name, "Locked, with no results", *[numbers.DASH] * 5)]
