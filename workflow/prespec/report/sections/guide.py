"""The one-page guide to the output folder."""

from prespec.disclosure import SMALLEST_GROUP
from prespec.report.blocks import Facts, Paragraph, Section
from prespec.report.context import Report
from prespec.report.sections.appendices import verification


def sections(report: Report) -> list[Section]:
    check = verification(report, f"The plan’s hash (SHA-256) is {report.results.plan.hash}.")
    if report.status != "rehearsal":
        check.append(
            Paragraph(
                "To check timestamps and signatures, give prespec verify the authorities (--root) and keys (--signers) "
                "that you trust. The register’s hash chain alone shows consistency; a timestamp shows that the plan "
                "existed by a time, and a signature who approved it. Nothing shows that no one saw the data."
            )
        )
    conventions = (
        "Numbers are rounded only for display, halves away from zero. Coefficients in results.json are on the link "
        "scale, so exponentiate them for ratios. Quartiles are type 2, as in SAS; Kaplan–Meier intervals are "
        "log-log. Each analysis states its set, model and interval method under its heading."
    )
    return [
        Section(
            "files",
            "What is in this folder",
            [Facts(_files(report)), Paragraph(_disclosure(report))],
        ),
        Section("checking", "How to check it", check),
        Section("conventions", "If you recompute by other means", [Paragraph(conventions)]),
    ]


def _disclosure(report: Report) -> str:
    text = (
        "No file holds an identifier or a participant’s own values, beyond medians, extremes and counts. Plots show "
        f"groups of at least {SMALLEST_GROUP}."
    )
    if undeclared := report.results.undeclared:
        text += f" These lists in results.json were emptied as a precaution: {', '.join(undeclared)}."
    return text


def _files(report: Report) -> list[tuple[str, str]]:
    formats = report.settings.formats
    suffix = ".pdf, .html" if "pdf" in formats else ".html"
    exported = [each for each in report.fitted if each.fitted.equation]
    files = (
        (f"report{suffix}", "The statistical report. Start with its synopsis; long logs are whole in the HTML.", True),
        (f"plan-document{suffix}", "The plan in words, with empty table shells, for signature.", True),
        ("plan.yaml", "The plan that was run.", True),
        (
            "register.jsonl",
            "Each registration, amendment, lock and run, in a hash chain.",
            report.status != "rehearsal",
        ),
        ("results.json", "Every result at full precision: the only source of the report’s numbers.", True),
        (
            "model.json",
            "The final model, with which prespec predict scores new data.",
            any(each is report.primary for each in exported),
        ),
        (
            "models/",
            "The final models of the other analyses.",
            any(each is not report.primary for each in exported),
        ),
        ("tables/", "Each table as CSV; list-of-tables.csv gives the numbers, titles and notes.", True),
        ("estimates.csv", "A row for each estimate, at full precision, with ratios as ratios.", True),
        ("report.docx, tables.docx", "The whole report, and its tables alone, editable.", "docx" in formats),
        ("figures/", "Each figure as SVG.", True),
        ("software-versions.txt", "The software that made the results.", True),
        ("checksums.txt", "The SHA-256 of every other file.", True),
    )
    return [(name, meaning) for name, meaning, present in files if present]
