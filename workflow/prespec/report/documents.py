"""The three documents of an output folder, and what their covers say."""

import re
from dataclasses import replace

from prespec.plan.parts import WITHOUT_DATA
from prespec.register.conclusions import are_stale
from prespec.register.timeline import Timeline
from prespec.report.blocks import Block, Notice, Paragraph, Section
from prespec.report.context import Report
from prespec.report.document import Document, Status

_REHEARSAL = Status(
    "rehearsal",
    "Rehearsal with dummy data",
    "Every number here comes from dummy data made from the plan, and says nothing about the study.",
)
_REPORT_STATUSES = (
    Status("prespecified", "Pre-specified", "The register shows that this plan was recorded before the analysis."),
    Status(
        "amended",
        "Amended after the lock",
        "New and changed analyses are marked post hoc, and the analyses as first registered are shown too.",
    ),
    Status("post_hoc", "Post hoc", "This plan was registered after its results could have been known."),
    Status("unregistered", "Unregistered", "This plan was never registered, so no analysis in it is pre-specified."),
    _REHEARSAL,
)
_PLAN_STATUSES = (
    Status("prespecified", "Registered", "This is the plan that the register holds under the hash below."),
    Status("amended", "Amended after the lock", "Analyses that this version adds or changes are post hoc."),
    Status("rehearsal", _REHEARSAL.words, "This draft was made for a rehearsal, and is not for signature."),
    *_REPORT_STATUSES,
)
_DATA_CHANGED = Status(
    "amended",
    "Amended after the lock",
    "The data were changed when the results could have been known. The plan history gives any earlier results.",
)
_STALE = "These conclusions are older than the results, which have changed since they were written."


def statistical_report(report: Report) -> Document:
    from prespec.report import outline
    from prespec.report.sections import appendices, checklists, synopsis

    sections = [
        Section("synopsis", "Synopsis", synopsis.section(report, outline.findings(report))),
        *outline.sections(report),
        Section("conclusions", "The authors’ conclusions", _conclusions(report)),
    ]
    registered = report.raw["plan"]["version"] is not None
    back = [
        Section(
            "plan-text", "The plan as registered" if registered else "The plan as run", appendices.plan_text(report)
        ),
        *outline.appendices(report),
        Section("software", "Software versions", appendices.software(report)),
        Section("rerun", "How to rerun", appendices.rerun(report)),
    ]
    document = _document(report, "Statistical report", _REPORT_STATUSES, sections, back)
    guidelines = Section("guidelines", "Reporting guidelines", checklists.appendix(report, document))
    return replace(document, appendices=[*back, guidelines])


def _conclusions(report: Report) -> list[Block]:
    paragraphs = [Paragraph(text.strip()) for text in re.split(r"\n\s*\n", report.conclusions or "") if text.strip()]
    is_stale = are_stale(report.conclusions, Timeline(list(report.entries), report.plan.id))
    return [Notice(_STALE), *paragraphs] if is_stale else [*paragraphs]


def plan_document(report: Report) -> Document:
    from prespec.report import plan_document as parts

    nothing = {"prespec": report.raw["prespec"], "analyses": {}, "data": {}, "withheld": ()}
    blind = replace(report, raw=nothing | {key: report.raw[key] for key in WITHOUT_DATA if key in report.raw})
    return _document(blind, "Statistical analysis plan", _PLAN_STATUSES, parts.sections(blind), parts.appendices(blind))


def reviewer_guide(report: Report) -> Document:
    from prespec.report.sections import guide

    return _document(report, "Reviewer’s guide", _REPORT_STATUSES, guide.sections(report), [])


def _document(
    report: Report, kind: str, statuses: tuple[Status, ...], sections: list[Section], appendices: list[Section]
) -> Document:
    plan, version = report.plan, report.raw["plan"]["version"]
    edition = f"{plan.id}, version {version}" if version else plan.id
    files = {
        path: digest for data in report.raw.get("data", {}).values() for path, digest in data.get("hashes", {}).items()
    }
    facts = [
        ("Plan", edition),
        ("Plan hash (SHA-256)", report.raw["plan"]["hash"]),
        *(("Data hash (SHA-256)", f"{digest}\n{path}") for path, digest in files.items()),
        ("Software", f"prespec {report.raw['software']['prespec']}"),
    ]
    status = next(each for each in statuses if each.key == report.status)
    if status.key == "amended" and any(
        lock["replaces"] and lock["after_run"] for lock in report.raw["history"]["locks"]
    ):
        status = _DATA_CHANGED
    return Document(kind, plan.title, plan.authors, f"Plan {edition}", status, facts, sections, appendices)
