"""The steps of a search, as they were recorded."""

from collections.abc import Iterator, Sequence

from prespec.report import numbers
from prespec.report.analysis_context import AnalysisReport
from prespec.report.blocks import Column, Columns, Table
from prespec.report.context import Report
from prespec.report.sections.selection_methods import CRITERIA
from prespec.report.words import capitalised, listed, sentence
from prespec.results.selection import CandidateMove, SelectionResult, SelectionStep, SubsetFit, TermVerdict, Tie

PDF_ROWS = 80
_NO_GAIN = "tied with no change, which goes first"
_STATISTICS = {"f": "F", "lr": "likelihood-ratio χ²", "wald": "Wald χ²", "score": "score χ²"}


def steps(report: Report, analysis: AnalysisReport, found: SelectionResult | None) -> Table:
    made = found.decisions[:-1] if found else ()
    rows = [row for step in made for row in _step_rows(report, analysis, step, is_last=step is made[-1])]
    after = Column(f"{_index(analysis)}\nafter", "number")
    columns: Columns = [Column("Step", "count"), "Decision", *_evidence_columns(analysis), after, "Remarks"]
    what, notes = "steps of the selection", [*_statistics_note(analysis, made), report.say("selection.idle_checks")]
    return report.table(analysis, "selection-steps", what, columns, rows, *notes, model=False, pdf_rows=rows[:PDF_ROWS])


def verdicts(report: Report, analysis: AnalysisReport, found: SelectionResult | None) -> Table:
    rows = [
        (report.term(term), "In" if verdict.included else "Out", _why(report, analysis, verdict))
        for term, verdict in (found.verdicts.items() if found else ())
    ]
    shortened = sorted(rows, key=lambda row: row[1])[:PDF_ROWS] if len(rows) > PDF_ROWS else None
    what, columns = "why each term is in or out", ("Term", "Result", "Why")
    return report.table(analysis, "selection-verdicts", what, columns, rows, pdf_rows=shortened)


def whole_log(report: Report, analysis: AnalysisReport, found: SelectionResult) -> Table:
    rules = list(dict.fromkeys(step.rule for step in found.decisions[1:-1]))
    rows = [row for step in found.decisions for row in _log_rows(report, analysis, step, rules)]
    place = (Column("Step", "count"), Column("Rule", "count"))
    notes = [f"Rule {number}: {sentence(rule)}" for number, rule in enumerate(rules, 1)]
    notes += _statistics_note(analysis, found.decisions)
    columns: Columns = [*place, "Candidate", *_evidence_columns(analysis), Column("Threshold", "number"), "Outcome"]
    shortened = [row for row in rows if row[-1]][:PDF_ROWS] if len(rows) > PDF_ROWS / 2 else None
    what = "decision log of the selection"
    return report.table(analysis, "selection-log", what, columns, rows, *notes, model=False, pdf_rows=shortened)


def dropped_by_robust_tests(found: SelectionResult) -> list[str]:
    """After a search by a criterion, whose own moves are by likelihood ratio."""
    moves = (verdict.moved for verdict in found.verdicts.values())
    return [move.term for move in moves if move and move.test == "wald" and move.p is None]


def _index(analysis: AnalysisReport) -> str:
    return "BIC" if analysis.spec.selection and analysis.spec.selection.criterion == "bic" else "AIC"


def _evidence_columns(analysis: AnalysisReport) -> list[Column]:
    plan = analysis.spec.selection
    assert plan
    if plan.criterion == "p":
        evidence = Column("p", "p")
    else:
        name = CRITERIA[str(plan.criterion)]
        evidence = Column(capitalised(name) if plan.method == "best_subsets" else f"Change\nin {name}", "number")
    return [Column("Statistic", "number"), Column("df", "count"), evidence]


def _moves(step: SelectionStep) -> list[CandidateMove]:
    return [each for each in step.candidates if isinstance(each, CandidateMove)]


def _moved(step: SelectionStep) -> list[str]:
    return [move[1:] for move in step.details.moves]


def _statistics_note(analysis: AnalysisReport, made: Sequence[SelectionStep]) -> Iterator[str]:
    used = {(each.test, each.move) for step in made for each in _moves(step) if each.test}
    pooled = ", pooled over the imputations" if analysis.is_imputed else ""
    if len({test for test, _ in used}) > 1:
        is_by_move = len({move for _, move in used}) == len(used)
        each = (_STATISTICS[test] + (f" to {move}" if is_by_move else "") for test, move in sorted(used))
        yield f"Statistics: {listed(list(dict.fromkeys(each)))}{pooled}."
    elif used:
        yield f"Statistic: {_STATISTICS[used.pop()[0]]}{pooled}."


def _cells(move: CandidateMove, exact: bool = False) -> tuple[str, str, str]:
    """The statistic, its degrees of freedom, and the p-value or the change in the criterion."""
    if not move.test:
        return "", "", ""
    if move.p is None:
        evidence = numbers.fixed(move.difference, 4 if exact else 2)
    else:
        evidence = numbers.number(move.p, 4) if exact and move.p else numbers.p_value(move.p)
    return numbers.fixed(move.statistic, 4 if exact else 2), numbers.count(move.df), evidence


def _named(report: Report, move: CandidateMove) -> str:
    return f"{move.move.capitalize()} {report.term(move.term)}"


def _remarks(report: Report, analysis: AnalysisReport, move: CandidateMove, ties: Sequence[Tie] = ()) -> Iterator[str]:
    if move.shifted:
        yield f"dropping it moves ‘{report.coefficient(move.shifted, analysis)}’ by {numbers.percent(move.shift)}"
    if move.note:
        yield move.note
    if move.p == 0 and move.log_p is not None:
        yield f"ranked on log p = {numbers.fixed(move.log_p, 1)}"
    for tie in ties:
        if move.term in tie.between:
            others = [term for term in tie.between if term != move.term]
            yield f"tied with {report.terms(others)}: drops go first, then the plan’s order" if others else _NO_GAIN


def _prose(*clauses: str) -> str:
    return " ".join(capitalised(sentence(clause)) for clause in clauses if clause)


def _step_rows(
    report: Report, analysis: AnalysisReport, step: SelectionStep, is_last: bool
) -> Iterator[tuple[str, ...]]:
    details, moved = step.details, _moved(step)
    number, after = str(details.step), numbers.fixed(details.bic if _index(analysis) == "BIC" else details.aic)
    if not details.step:
        yield number, f"Start with {step.choice}", "", "", "", after, ""
    for move in _moves(step):
        remarks = _remarks(report, analysis, move, details.ties)
        if move.term in moved:
            yield number, _named(report, move), *_cells(move), after if move.term == moved[-1] else "", _prose(*remarks)
        elif move.shifted:
            yield number, f"Keep {report.term(move.term)}", *_cells(move), "", _prose(*remarks)
        elif not moved and is_last and move.term == details.leader:
            nearest = f"the nearest move was to {move.move} {report.term(move.term)}"
            yield number, "No change", *_cells(move), after, _prose(nearest, *remarks)


def _log_rows(
    report: Report, analysis: AnalysisReport, step: SelectionStep, rules: list[str]
) -> Iterator[tuple[str, ...]]:
    assert analysis.spec.selection
    details, number = step.details, str(step.details.step)
    if step.rule not in rules:
        yield number, "", step.rule, "", "", "", "", _prose(details.why or step.choice)
        return
    rule, threshold = str(rules.index(step.rule) + 1), "" if step.threshold is None else numbers.stated(step.threshold)
    for each in step.candidates:
        if isinstance(each, SubsetFit):
            value = numbers.fixed(getattr(each, str(analysis.spec.selection.criterion)), 4)
            outcome = "Chosen." if each.chosen else ""
            yield number, rule, report.terms(each.terms, "None"), "", str(each.df), value, "", outcome
            continue
        held = f"no change: {details.why}" if details.why and details.leader in (None, each.term) else ""
        outcome = "chosen" if each.term in _moved(step) else held
        remarks = _prose(outcome, *_remarks(report, analysis, each, details.ties))
        yield number, rule, _named(report, each), *_cells(each, exact=True), threshold, remarks


def _why(report: Report, analysis: AnalysisReport, verdict: TermVerdict) -> str:
    reason, moved, tested = verdict.reason, verdict.moved, verdict.tested
    if moved and reason in ("entered", "dropped"):
        evidence = _evidence(analysis, moved)
        reason += f" at step {moved.step}" + (f" ({evidence})" if evidence else "")
    last, later = tested or moved, ""
    if tested and (evidence := _evidence(analysis, tested)):
        later = f"last tested at step {tested.step}, to {tested.move} it: {evidence}"
    return _prose(reason, later, *(_remarks(report, analysis, last) if last else ()))


def _evidence(analysis: AnalysisReport, move: CandidateMove) -> str:
    if move.p is not None:
        return numbers.p_statement(move.p)
    if move.difference is None:
        return ""
    return f"{_index(analysis)} {'down' if move.difference < 0 else 'up'} {numbers.fixed(abs(move.difference))}"
