"""The steps of a search, as they were recorded."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from prespec.files import Record
from prespec.report import numbers, plots
from prespec.report.blocks import Block, Figure, Table
from prespec.report.context import AnalysisReport, Report
from prespec.report.sections.selection_methods import CRITERIA
from prespec.report.words import capitalised, listed, sentence

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

PDF_ROWS = 40
_NO_GAIN = "tied with no change, which goes first"
_LABELLED = 30  # the most moves that the plot of the path names
_STATISTICS = {"f": "F", "lr": "likelihood-ratio χ²", "wald": "Wald χ²", "score": "score χ²"}


def log_key(analysis: AnalysisReport) -> str:
    return f"selection-log-{analysis.key}"


def path(report: Report, analysis: AnalysisReport) -> list[Block]:
    decisions, name = analysis.raw["selection"]["decisions"], _index(analysis)
    rows = [row for decision in decisions[:-1] for row in _step_rows(report, decision, decisions, name)]
    columns = ("Step", "Decision", "Statistic", "df", _evidence_heading(analysis), f"{name}\nafter", "Remarks")
    notes = [
        report.note(analysis, intervals=False, model=False),
        f"{_statistics_note(analysis, decisions)} Checks that changed nothing are shown only where they end the "
        "search.".strip(),
    ]
    title = f"Steps of the selection: {analysis.name}"
    table = Table(f"selection-steps-{analysis.key}", title, columns, rows, notes, "rlrrrrl", rows[: 2 * PDF_ROWS])
    moves = [decision for decision in decisions[1:] if decision["details"]["moves"]]
    return [table, _path_figure(report, analysis, [decisions[0], *moves])] if moves else [table]


def verdicts(report: Report, analysis: AnalysisReport) -> Table:
    rows = [
        (report.term(term), "In" if verdict["included"] else "Out", _why(report, analysis, verdict))
        for term, verdict in analysis.raw["selection"]["verdicts"].items()
    ]
    title, notes = f"Why each term is in or out: {analysis.name}", [report.note(analysis, intervals=False)]
    summary = sorted(rows, key=lambda row: row[1])[: 2 * PDF_ROWS] if len(rows) > 2 * PDF_ROWS else None
    return Table(f"selection-verdicts-{analysis.key}", title, ("Term", "Result", "Why"), rows, notes, "lll", summary)


def whole_log(report: Report, analysis: AnalysisReport) -> Table:
    decisions = analysis.raw["selection"]["decisions"]
    rules = list(dict.fromkeys(decision["rule"] for decision in decisions[1:-1]))
    rows = [row for decision in decisions for row in _log_rows(report, analysis, decision, rules)]
    columns = ("Step", "Rule", "Candidate", "Statistic", "df", _evidence_heading(analysis), "Threshold", "Outcome")
    notes = [
        report.note(analysis, intervals=False, model=False),
        " ".join(f"Rule {number}: {sentence(rule)}" for number, rule in enumerate(rules, 1)),
        _statistics_note(analysis, decisions),
    ]
    summary = [row for row in rows if row[-1]][: 2 * PDF_ROWS] if len(rows) > PDF_ROWS else None
    title = f"Decision log of the selection: {analysis.name}"
    return Table(log_key(analysis), title, columns, rows, list(filter(None, notes)), "rrlrrrrl", summary)


def _index(analysis: AnalysisReport) -> str:
    return "BIC" if analysis.spec.selection and analysis.spec.selection.criterion == "bic" else "AIC"


def _evidence_heading(analysis: AnalysisReport) -> str:
    plan = analysis.spec.selection
    assert plan
    if plan.criterion == "p":
        return "p"
    name = CRITERIA[str(plan.criterion)]
    return capitalised(name) if plan.method == "best_subsets" else f"Change\nin {name}"


def _statistics_note(analysis: AnalysisReport, decisions: list[Record]) -> str:
    used = {(each["test"], each["move"]) for step in decisions for each in step["candidates"] if "test" in each}
    pooled = ", pooled over the imputations" * (analysis.is_imputed)
    if len({test for test, _ in used}) > 1:
        return f"Statistics: {listed(f'{_STATISTICS[test]} to {move}' for test, move in sorted(used))}{pooled}."
    return f"Statistic: {_STATISTICS[used.pop()[0]]}{pooled}." if used else ""


def _cells(found: Record, exact: bool = False) -> tuple[str, str, str]:
    """The statistic, its degrees of freedom, and the p-value or the change in the criterion."""
    if "statistic" not in found:
        return "", "", ""
    if "p" not in found:
        evidence = numbers.fixed(found["difference"], 4 if exact else 2)
    else:
        evidence = numbers.number(found["p"], 4) if exact and found["p"] else numbers.p_value(found["p"])
    return numbers.fixed(found["statistic"], 4 if exact else 2), numbers.count(found["df"]), evidence


def _move(report: Report, found: Record) -> str:
    return f"{found['move'].capitalize()} {report.term(found['term'])}"


def _remarks(report: Report, decision: Record, found: Record) -> Iterator[str]:
    if "shift" in found:
        yield f"dropping it moves ‘{report.coefficient(found['shifted'])}’ by {numbers.percent(found['shift'])}"
    if "note" in found:
        yield found["note"]
    if found.get("p") == 0 and found["log_p"] is not None:
        yield f"ranked on log p = {numbers.fixed(found['log_p'], 1)}"
    for tie in decision.get("details", {}).get("ties", ()):
        if found["term"] in tie["between"]:
            others = [term for term in tie["between"] if term != found["term"]]
            yield f"tied with {report.terms(others)}: drops go first, then the plan’s order" if others else _NO_GAIN


def _prose(*clauses: str) -> str:
    return " ".join(capitalised(sentence(clause)) for clause in clauses if clause)


def _step_rows(report: Report, decision: Record, decisions: list[Record], index: str) -> Iterator[tuple[str, ...]]:
    details = decision["details"]
    step, after = str(details["step"]), numbers.fixed(details[index.lower()])
    if not details["step"]:
        yield step, f"Start with {decision['choice']}", "", "", "", after, ""
    moved, last = [move[1:] for move in details["moves"]], decision is decisions[-2]
    for found in decision["candidates"]:
        remarks = _remarks(report, decision, found)
        if found["term"] in moved:
            shown = after if found["term"] == moved[-1] else ""
            yield step, _move(report, found), *_cells(found), shown, _prose(*remarks)
        elif "shift" in found:
            yield step, f"Keep {report.term(found['term'])}", *_cells(found), "", _prose(*remarks)
        elif not moved and last and found["term"] == details.get("leader"):
            nearest = f"the nearest move was to {found['move']} {report.term(found['term'])}"
            yield step, "No change", *_cells(found), after, _prose(nearest, *remarks)


def _log_rows(
    report: Report, analysis: AnalysisReport, decision: Record, rules: list[str]
) -> Iterator[tuple[str, ...]]:
    details, criterion = decision["details"], analysis.spec.selection and analysis.spec.selection.criterion
    step, moved = str(details["step"]), [move[1:] for move in details["moves"]]
    if decision["rule"] not in rules:
        yield step, "", decision["rule"], "", "", "", "", _prose(details.get("why") or decision["choice"])
        return
    rule = str(rules.index(decision["rule"]) + 1)
    threshold = "" if decision["threshold"] is None else numbers.stated(decision["threshold"])
    for found in decision["candidates"]:
        if "terms" in found:
            value, outcome = numbers.fixed(found[criterion], 4), "Chosen." if found["chosen"] else ""
            yield step, rule, report.terms(found["terms"], "None"), "", str(found["df"]), value, "", outcome
            continue
        leads = found["term"] == details.get("leader", found["term"])
        held = f"no change: {details['why']}" if leads and "why" in details else ""
        remarks = _prose("chosen" if found["term"] in moved else held, *_remarks(report, decision, found))
        yield step, rule, _move(report, found), *_cells(found, exact=True), threshold, remarks


def _why(report: Report, analysis: AnalysisReport, verdict: Record) -> str:
    reason, moved, tested = verdict["reason"], verdict["moved"], verdict["tested"]
    if moved and reason in ("entered", "dropped"):
        evidence = _evidence(analysis, moved)
        reason += f" at step {moved['step']}" + (f" ({evidence})" if evidence else "")
    last = tested or moved or {}
    later = ""
    if tested and (evidence := _evidence(analysis, tested)):
        later = f"last tested at step {tested['step']}, to {tested['move']} it: {evidence}"
    return _prose(reason, later, *(_remarks(report, {}, last) if last else ()))


def _evidence(analysis: AnalysisReport, found: Record) -> str:
    if "p" in found:
        return numbers.p_statement(found["p"])
    if "difference" not in found:
        return ""
    return f"{_index(analysis)} {'down' if found['difference'] < 0 else 'up'} {numbers.fixed(abs(found['difference']))}"


def _path_figure(report: Report, analysis: AnalysisReport, decisions: list[Record]) -> Figure:
    name = _index(analysis)
    values = [decision["details"][name.lower()] for decision in decisions]
    labels = ["Start", *(_path_label(report, decision["details"]["moves"]) for decision in decisions[1:])]
    named = len(values) <= _LABELLED

    def draw(canvas: Canvas) -> None:
        axes = canvas.add_subplot()
        axes.plot(values, range(len(values)), marker="o" if named else "", markersize=4, **plots.line(0))
        axes.set(xlabel=f"{name} after the move (lower is better)", ylim=(len(values) - 0.5, -0.5))
        axes.ticklabel_format(axis="x", useOffset=False)
        if named:
            axes.set_yticks(range(len(values)), labels)
        else:
            axes.set_ylabel("Moves made")

    title, notes = f"Path of the selection: {analysis.name}", [report.note(analysis, intervals=False)]
    return Figure(f"selection-path-{analysis.key}", title, draw, notes, 0.9 + 0.2 * len(values) if named else 3.5)


def _path_label(report: Report, moves: list[str]) -> str:
    what = report.term(moves[0][1:]) if len(moves) == 1 else numbers.counted(len(moves), "term")
    return plots.wrapped(f"{'Add' if moves[0][0] == '+' else 'Drop'} {what}", 44, 1)
