"""The three documents of an output folder, and what their covers say."""

from dataclasses import replace

from prespec.plan.parts import WITHOUT_DATA
from prespec.report import outline
from prespec.report import plan_document as plan_parts
from prespec.report.blocks import Block, Notice, Section, Table
from prespec.report.context import Report
from prespec.report.document import Document, Status
from prespec.report.sections import checklists, guide, trial_course
from prespec.report.words import listed
from prespec.results.results import Results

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
    Status(
        "blind",
        "Blind review with a dummy allocation",
        "The data are real, but the arms were drawn at random. Only pooled figures say anything about the trial.",
    ),
)
_PLAN_STATUSES = (
    Status("prespecified", "Registered", "This is the plan that the register holds under the hash below."),
    Status("amended", "Amended after the lock", "Analyses that this version adds or changes are post hoc."),
    Status("rehearsal", _REHEARSAL.words, "This draft was made for a rehearsal, and is not for signature."),
    *_REPORT_STATUSES,
)
_DATA_CHANGED = Status(
    "amended",
    "Amended",
    "The data were changed when the results could have been known. The plan history gives any earlier results.",
)


def statistical_report(report: Report) -> Document:
    looks = report.results.history.looks
    kind = "Interim statistical report" if looks and not looks[-1].final else "Statistical report"
    document = _document(report, kind, _REPORT_STATUSES, outline.body(report), outline.back_matter(report))
    last = checklists.appendix(report, document)
    if unknown := document.numbers.keys() - {each.name for each in document.placed("Table", "Figure")}:
        last = [*last, Notice(f"The plan numbers {listed(sorted(unknown))}, but no table or figure has that name.")]
    guidelines = (_reheaded(report, each) for each in outline.titled(report, {"guidelines": last}))
    return replace(document, appendices=[*document.appendices, *guidelines])


def plan_document(report: Report) -> Document:
    kept = {key: getattr(report.results, key) for key in ("prespec", *WITHOUT_DATA)}
    blind = replace(report, results=Results.model_validate(kept | {"withheld": (), "data": {}, "analyses": {}}))
    sections, appendices = plan_parts.sections(blind), plan_parts.appendices(blind)
    return _document(blind, "Statistical analysis plan", _PLAN_STATUSES, sections, appendices)


def reviewer_guide(report: Report) -> Document:
    return _document(report, "Reviewer’s guide", _REPORT_STATUSES, guide.sections(report), [])


def _document(
    report: Report, kind: str, statuses: tuple[Status, ...], sections: list[Section], appendices: list[Section]
) -> Document:
    plan, results = report.plan, report.results
    edition = f"{plan.id}, version {results.plan.version}" if results.plan.version else plan.id
    files = {path: digest for data in results.data.values() for path, digest in data.hashes.items()}
    facts = [
        *((name, text) for name, text in (("Protocol", plan.protocol), ("Registry", plan.registry)) if text),
        ("Plan", edition),
        *trial_course.cover_facts(results.history),
        ("Plan hash (SHA-256)", results.plan.hash),
        *(("Data hash (SHA-256)", f"{digest}\n{path}") for path, digest in files.items()),
        *(("Model hash (SHA-256)", f"{digest}\n{path}") for path, digest in results.model_files.items()),
        ("Software", f"prespec {results.software['prespec']}"),
    ]
    status = next(each for each in statuses if each.key == report.status)
    if status.key == "amended" and results.history.changed_after_run:
        status = _DATA_CHANGED
    numbers = report.presentation.numbers
    sections, appendices = ([_reheaded(report, each) for each in part] for part in (sections, appendices))
    return Document(kind, plan.title, plan.authors, f"Plan {edition}", status, facts, sections, appendices, numbers)


def _reheaded(report: Report, section: Section) -> Section:
    """With the study's own words for any of the tables' headings."""

    def heading(text: str) -> str:
        key = f"heading.{' '.join(text.split())}"
        return report.say(key) if key in report.wording else text

    def block(each: Block) -> Block:
        if isinstance(each, Table):
            return replace(each, columns=[replace(one, heading=heading(one.heading)) for one in each.typed_columns])
        return _reheaded(report, each) if isinstance(each, Section) else each

    return replace(section, blocks=[block(each) for each in section.blocks])
