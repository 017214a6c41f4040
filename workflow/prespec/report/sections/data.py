"""Sources, checks, participant flow, missing values and baseline characteristics."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from prespec.files import Record
from prespec.report import numbers
from prespec.report.blocks import Block, Bullets, Facts, Notice, Paragraph, Ref, Row, Section, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.sections.participants import baseline_table, flow_table, missing_blocks, outcome_table
from prespec.report.words import capitalised, listed

_OUTCOMES = {"passed": "Passed", "caution": "Caution"}


def section(report: Report) -> list[Block]:
    """The body of the section."""
    if not report.raw.get("data"):
        return []
    blocks: list[Block] = [
        Section("data-sources", "Sources", _sources(report)),
        Section("data-checks", "Checks", _checks(report)),
    ]
    if (primary := report.primary).raw.get("rows"):
        blocks += [
            Section("participant-flow", "Participant flow", _flow(report)),
            Section("missing-values", "Missing values", missing_blocks(report, primary)),
            Section("baseline", "Baseline characteristics", baseline_table(report, primary)),
            Section("outcome", "Outcome", outcome_table(report, primary)),
        ]
    return blocks


def appendix(report: Report) -> list[Block]:
    """Sections for the appendix of further results."""
    others = _with_other_rows(report)
    blocks: list[Block] = [flow_table(report, others, "flow-other-analyses")] if others else []
    for analysis, *_ in others:
        if analysis.spec.role == "secondary":
            blocks += baseline_table(report, analysis)
    return [Section("other-populations", "Rows of the other analyses", blocks)]


def _with_other_rows(report: Report) -> list[list[AnalysisReport]]:
    """The analyses whose rows are not the primary's, grouped where they share theirs."""
    groups: dict[str, list[AnalysisReport]] = defaultdict(list)
    for analysis in report.having("rows"):
        rows = analysis.raw["rows"]
        gaps = sorted(entry["variable"] for entry in rows["missing"] if entry["missing"] and entry["drops_row"])
        groups[repr((rows["flow"], gaps))].append(analysis)
    return [group for group in groups.values() if group[0] is not report.primary]


def _sources(report: Report) -> list[Block]:
    blocks: list[Block] = []
    for name, data in report.raw["data"].items():
        role = "external validation" if name in report.plan.external else "analysis"
        if not data["files"]:
            text = f"{numbers.counted(data['rows'], 'row')} of dummy data, drawn from the plan; no file was opened."
            blocks.append(Paragraph(text, lead=f"Data set ‘{name}’ ({role})."))
            continue
        pairs = [("Data set", f"{name} ({role})")]
        for file in data["files"]:
            pairs.append((f"Joined by {file['key']}" if file["key"] else "File", _file(file)))
            pairs.append(("SHA-256", data["hashes"][file["path"]]))
            if file["catalogue"]:
                pairs += [("Format catalogue", file["catalogue"]), ("SHA-256", data["hashes"][file["catalogue"]])]
        blocks.append(Facts(pairs))
    if withheld := report.raw.get("withheld"):
        blocks.append(Notice(f"Not opened, because not yet locked: {listed(withheld)} (external validation).", "note"))
    return blocks


def _file(file: Record) -> str:
    kind = "delimited text" if file["format"] == "Delimited text" else file["format"]
    sheet = f", sheet ‘{file['sheet']}’" if file["sheet"] else ""
    size = f"{numbers.counted(file['rows'], 'row')}, {numbers.counted(file['columns'], 'column')}"
    return f"{file['path']} ({kind}{sheet}; {size})"


def _checks(report: Report) -> list[Block]:
    data_sets = report.raw["data"]
    groups = {f"Data set ‘{name}’": data["checks"] for name, data in data_sets.items()}
    groups[report.primary.title] = report.primary.raw.get("checks") or []
    groups["Other analyses"] = list(_other_checks(report))
    rows = [row for heading, checks in groups.items() if checks for row in _check_rows(heading, checks)]
    cautions = sum(check["outcome"] == "caution" for checks in groups.values() for check in checks)
    verdict = f"they raised {numbers.counted(cautions, 'caution')}" if cautions else "all passed"
    note = "A violation of the plan stops the run, so none appears here. A caution changes no number."
    blocks: list[Block] = [
        Paragraph(
            [
                f"The data were checked against the plan, and each model against its rows; {verdict} (",
                Ref("checks"),
                "). Checks of the fit itself are with the diagnostics and any validation.",
            ]
        ),
        Table("checks", "Checks and their outcomes", ["Check", "Outcome", "Finding"], rows, [note], align="lll"),
    ]
    tolerated = [
        f"{name}: {form}" if len(data_sets) > 1 else form
        for name, data in data_sets.items()
        for form in data["tolerated"]
    ]
    if tolerated:
        blocks += [Paragraph("These forms were accepted in reading the files:"), Bullets(tolerated)]
    return blocks


def _check_rows(heading: str, checks: Sequence[Record]) -> list[Row]:
    rows = (Row([check["check"], _OUTCOMES[check["outcome"]], check["message"]], indent=True) for check in checks)
    return [Row([heading]), *rows]


def _other_checks(report: Report) -> Iterator[Record]:
    """Each caution once, with the analyses that raised it; and each check once, with those that passed it."""
    found: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for analysis in report.having("checks"):
        for check in analysis.raw["checks"] if analysis is not report.primary else ():
            caution = check["outcome"] == "caution"
            repeated = check in (report.primary.raw.get("checks") or ())
            message = "" if not caution else "as in the primary analysis." if repeated else check["message"]
            found[check["check"], check["outcome"], message].append(f"‘{analysis.key}’")
    for (title, outcome, message), names in sorted(found.items()):
        where = f"in {listed(names)}"
        yield {
            "check": title,
            "outcome": outcome,
            "message": capitalised(f"{where}: {message}" if message else f"{where}."),
        }


def _flow(report: Report) -> list[Block]:
    flow = report.primary.raw["rows"]["flow"]
    read, analysed = numbers.counted(flow["read"], "row"), numbers.count(flow["analysed"])
    others = _with_other_rows(report)
    elsewhere: list[str | Ref] = (
        [" Other analyses use other rows (", Ref("flow-other-analyses"), ")."] if others else []
    )
    if flow["read"] == flow["analysed"] and not flow["filters"]:
        return [Paragraph([f"The primary analysis uses all {read}; the plan excludes none.", *elsewhere])]
    return [
        Paragraph([f"Of {read} read, the primary analysis uses {analysed} (", Ref("flow"), ").", *elsewhere]),
        flow_table(report, [[report.primary]], "flow"),
    ]
