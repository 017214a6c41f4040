"""The tables that describe an analysis's rows."""

from collections.abc import Iterator, Sequence
from functools import partial

from prespec.disclosure import SMALLEST_GROUP
from prespec.files import Record
from prespec.plan.imputation import imputation_variables
from prespec.report import numbers
from prespec.report.blocks import Block, Paragraph, Row, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.words import capitalised, listed

_MAX_PDF_VARIABLES = 30


def flow_table(report: Report, groups: Sequence[Sequence[AnalysisReport]], key: str) -> Table:
    """Each group of analyses shares its rows."""
    alone = groups[0][0] is report.primary
    rows: list[Row] = []
    for group in groups:
        heading = capitalised(listed(f"{analysis.name} ({analysis.status})" for analysis in group))
        rows += [] if alone else [Row([heading])]
        rows += _flow_rows(group[0].raw["rows"]["flow"], indent=not alone)
    notes = [report.note(report.primary, intervals=False, model=False)] if alone else []
    notes.append("Filters apply in order, so a row is counted at the first step that removes it.")
    title = "Participant flow" if alone else "Participant flow in the other analyses"
    return Table(key, title, ["Step", "Removed", "Remaining"], rows, notes)


def _flow_rows(flow: Record, indent: bool) -> Iterator[Row]:
    count = numbers.count
    yield Row(["Rows read", "", count(flow["read"])], indent)
    for step in flow["filters"]:
        rule = f"{step['reason']} ({step['keep']})" if step["reason"] else step["keep"]
        yield Row([f"Keep: {rule}", count(step["removed"]), count(step["remaining"] + step["missing"])], indent)
        if step["missing"]:
            yield Row(["Its condition is missing", count(step["missing"]), count(step["remaining"])], indent=True)
    yield Row(["Keep: no required value missing", count(flow["incomplete"]), count(flow["analysed"])], indent)
    yield Row(["Analysed", "", count(flow["analysed"])], indent, strong=True)


def missing_blocks(report: Report, analysis: AnalysisReport) -> list[Block]:
    described = analysis.raw["rows"]
    population = numbers.counted(described["flow"]["population"], "row")
    gaps = [entry for entry in described["missing"] if entry["missing"]]
    if not gaps:
        return [Paragraph(f"No variable of the {analysis.name} is missing in the {population} of its population.")]
    imputed = imputation_variables(analysis.spec, report.variables) if analysis.is_imputed else ()
    rows = [
        [
            report.label(entry["variable"]),
            numbers.count_percent(entry["missing"], entry["share"]),
            "Row excluded"
            if entry["drops_row"]
            else "Imputed"
            if entry["variable"] in imputed
            else "Row kept; not in the model",
        ]
        for entry in gaps
    ]
    complete = " The other variables are complete." if len(gaps) < len(described["missing"]) else ""
    notes = [
        report.note(analysis, intervals=False, model=False),
        f"Counts are of the {population} in the population, before any is excluded as incomplete.{complete}",
    ]
    return [Table("missing", "Missing values", ["Variable", "Missing, n (%)", "Handling"], rows, notes, align="lrl")]


def baseline_table(report: Report, analysis: AnalysisReport) -> list[Block]:
    return _by_group(report, analysis, "variables", "baseline", "Baseline characteristics")


def outcome_table(report: Report, analysis: AnalysisReport) -> list[Block]:
    """Where the plan asks for effects, their own table gives the outcome in each arm."""
    if analysis.spec.effects or not analysis.raw["rows"]["baseline"]["by"]:
        return []
    censored = "Times are to the event or to censoring, so their median is not the median survival."
    notes = [censored] if analysis.spec.model.response.is_censored else []
    return _by_group(report, analysis, "outcomes", "outcome", "Outcome", notes)


def _by_group(
    report: Report, analysis: AnalysisReport, entries: str, key: str, subject: str, further_notes: Sequence[str] = ()
) -> list[Block]:
    baseline = analysis.raw["rows"]["baseline"]
    if not baseline.get(entries):
        return []
    by = f" by {report.label(baseline['by'])}" if baseline["by"] else ""
    columns = _headings(report, baseline)
    parts = [list(_baseline_rows(report, entry)) for entry in baseline[entries]]
    notes = [
        report.note(analysis, intervals=False, model=False),
        "Observed values in the rows analysed; percentages are of those not missing. Quartiles are type 2, as in SAS.",
        *further_notes,
    ]
    summaries = (summary for entry in baseline[entries] for summary in entry["summaries"])
    if any("mean" in summary and 0 < summary.get("n", 0) < SMALLEST_GROUP for summary in summaries):
        notes.append(f"Fewer than {SMALLEST_GROUP} values are not summarised, since that could disclose them.")
    title = f"{subject}{by}" + ("" if analysis is report.primary else f": {analysis.name}")
    rows = [row for part in parts for row in part]
    shortened = [row for part in parts[:_MAX_PDF_VARIABLES] for row in part]
    align = "l" + "r" * len(columns)
    return [Table(f"{key}-{analysis.key}", title, ["Characteristic", *columns], rows, notes, align, shortened)]


def _headings(report: Report, baseline: Record) -> list[str]:
    """Levels such as 0 and 1, or No and Yes, say nothing without their variable."""
    levels = [group["level"] for group in baseline["groups"][:-1]]
    terse = all(len(level) <= 3 or level.lower() in ("true", "false") for level in levels)
    names = [*(f"{report.label(baseline['by'])}: {level}" if terse else level for level in levels), "All"]
    return [f"{name}\nn = {numbers.count(group['n'])}" for name, group in zip(names, baseline["groups"], strict=True)]


def _baseline_rows(report: Report, entry: Record) -> Iterator[Row]:
    summaries, label = entry["summaries"], report.label(entry["variable"], unit=True)
    if "levels" in summaries[0]:
        yield Row([f"{label}, n (%)"])
        for levels in zip(*(summary["levels"] for summary in summaries), strict=True):
            cells = (numbers.count_percent(level["n"], level["share"]) for level in levels)
            yield Row([levels[0]["level"], *cells], indent=True)
    else:
        yield Row([label])
        variable = report.variable(entry["variable"])
        yield from _numeric_rows(summaries, is_count=bool(variable and variable.type == "count"))
    if summaries[-1]["missing"]:
        yield Row(["Missing", *(numbers.count(summary["missing"]) for summary in summaries)], indent=True)


def _numeric_rows(summaries: Sequence[Record], is_count: bool) -> Iterator[Row]:
    """With the same decimals in every column: those that suit all the rows together."""
    overall = summaries[-1]
    show = numbers.stated if is_count else partial(numbers.fixed, decimals=numbers.summary_decimals(overall))
    yield Row(["Mean (SD)", *(numbers.mean_and_sd(each, like=overall) for each in summaries)], indent=True)
    quartiles = (f"{show(each['median'])} ({show(each['q1'])}, {show(each['q3'])})" for each in summaries)
    yield Row(["Median (quartiles)", *quartiles], indent=True)
