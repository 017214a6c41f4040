"""The appendix on the data: their sources, and every check."""

from collections.abc import Iterator, Sequence

from prespec.report import numbers
from prespec.report.blocks import Block, Bullets, Facts, Notice, Paragraph, Row, Section, Table
from prespec.report.context import Report
from prespec.report.words import capitalised, listed
from prespec.results.base import Check
from prespec.results.data import FileRead


def appendix(report: Report) -> list[Block]:
    if not report.results.data:
        return []
    return [Section("data-sources", "Sources and checks", [*_sources(report), *_checks(report)])]


def _sources(report: Report) -> list[Block]:
    blocks: list[Block] = []
    for name, data in report.results.data.items():
        role = "external validation" if name in report.plan.external else "analysis"
        if not data.files:
            text = f"{numbers.counted(data.rows, 'row')} of dummy data, drawn from the plan; no file was opened."
            blocks.append(Paragraph(text, lead=f"Data set ‘{name}’ ({role})."))
            continue
        pairs = []
        for file in data.files:
            own = f"{file.records} (records)" if file.records else f"{name} ({role})"
            heading = f"Joined by {file.key}" if file.key else own
            if report.status == "blind" and file.path not in data.hashes:
                pairs.append((heading, "A dummy allocation, drawn at random"))
                continue
            pairs.append((heading, f"{_file(file)}\nSHA-256 {data.hashes[file.path]}"))
            if file.catalogue:
                pairs.append(("Format catalogue", f"{file.catalogue}\nSHA-256 {data.hashes[file.catalogue]}"))
        blocks.append(Facts(pairs))
    if withheld := report.results.withheld:
        blocks.append(Notice(f"Not opened, because not yet locked: {listed(withheld)} (external validation).", "note"))
    return blocks


def _file(file: FileRead) -> str:
    kind = "delimited text" if file.format == "Delimited text" else file.format
    sheet = f", sheet ‘{file.sheet}’" if file.sheet else ""
    return (
        f"{file.path} ({kind}{sheet}; {numbers.counted(file.rows, 'row')}, {numbers.counted(file.columns, 'column')})"
    )


def _checks(report: Report) -> list[Block]:
    data_sets = report.results.data
    rows = [row for name, data in data_sets.items() for row in (Row([f"Data set ‘{name}’"]), *check_rows(data.checks))]
    note = report.say("note.data_checks")
    blocks: list[Block] = [Table("checks", "Checks of the data", ["Check", "Outcome", "Finding"], rows, [note])]
    tolerated = [
        f"{name}: {form}" if len(data_sets) > 1 else form for name, data in data_sets.items() for form in data.tolerated
    ]
    if tolerated:
        blocks += [Paragraph("These forms were accepted in reading the files:"), Bullets(tolerated)]
    return blocks


def check_rows(checks: Sequence[Check], indent: bool = True) -> Iterator[Row]:
    return (Row([check.check, capitalised(check.outcome), check.message], indent) for check in checks)
