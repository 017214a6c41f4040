"""Events by class and term, such as adverse events: who had them, and their rates."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from prespec.disclosure import SMALLEST_GROUP
from prespec.plan.schema.summaries import ALL
from prespec.report import numbers
from prespec.report.blocks import Column, Columns, Row, Table
from prespec.report.summary_context import SummaryReport
from prespec.report.words import joined
from prespec.results.estimates import IntervalEstimate
from prespec.results.summaries import EventCount, EventTerm

_Cells = Callable[[EventTerm], list[str]]
_RATE_DECIMALS = 2


def method(summary: SummaryReport) -> str:
    spec = summary.spec
    terms = ", and within that by ".join(map(summary.label, spec.events))
    rates = f"Rates are {_rate_name(summary)}." if spec.time else ""
    return joined([f"Each record is an event, and is counted by {terms}.", *_rules(summary), rates])


def tables(summary: SummaryReport) -> list[Table]:
    return [_risks(summary), _rates(summary)] if summary.spec.time else [_risks(summary)]


def _arms(summary: SummaryReport) -> list[str]:
    """The total is left to results.json, to keep the table on one page."""
    return summary.groups[:-1] or [ALL]


def _compared(summary: SummaryReport) -> list[str]:
    return _arms(summary)[1:] if summary.spec.differences else []


def _rules(summary: SummaryReport) -> Iterator[str]:
    spec = summary.spec
    yield f"A {summary.report.presentation.participants[0]} counts once in each row, and percentages are of the group."
    if _compared(summary):
        yield (
            f"Risk differences are in percentage points, with Miettinen and Nurminen’s {numbers.level(spec.level)} "
            "score intervals, which are not adjusted for multiplicity."
        )
    if spec.at_least:
        yield _threshold(summary)


def _threshold(summary: SummaryReport) -> str:
    share = summary.spec.at_least
    return (
        f"A term is shown if at least {numbers.level(share)} of some group had it; totals count all." if share else ""
    )


def _risks(summary: SummaryReport) -> Table:
    arms, compared = _arms(summary), _compared(summary)

    def cells(term: EventTerm) -> list[str]:
        counts = (_with_events(summary, term.groups[arm], arm) for arm in arms)
        return [*counts, *(_difference(term.differences[arm]) for arm in compared)]

    level = numbers.level(summary.spec.level)
    columns: Columns = [
        _stub(summary),
        *(replace(summary.column(arm, "\nn (%) [events]"), kind="count_percent_events") for arm in arms),
        *(Column(f"{arm} less\n{arms[0]}\n({level} CI)", "estimate", 1) for arm in compared),
    ]
    return summary.table(columns, _rows(summary, cells), list(_rules(summary)))


def _with_events(summary: SummaryReport, count: EventCount, group: str) -> str:
    return f"{summary.share(count.participants, group)} [{numbers.count(count.events)}]" if count.events else "0"


def _difference(found: IntervalEstimate) -> str:
    estimate, low, high = (
        None if each is None else 100 * each for each in (found.estimate, found.ci_low, found.ci_high)
    )
    return numbers.with_interval(estimate, low, high, decimals=1)


def _rate_name(summary: SummaryReport) -> str:
    time = str(summary.spec.time)
    variable = summary.variable(time)
    unit = (variable and variable.unit) or "units"
    return f"events per {numbers.stated(summary.spec.per)} {unit} of {summary.label(time)}, repeats included"


def _rates(summary: SummaryReport) -> Table:
    arms, found = _arms(summary), summary.result
    decimals = summary.report.presentation.decimals.get(summary.spec.id, _RATE_DECIMALS)
    columns: list[Column | str] = [_stub(summary)]
    for arm in arms:
        columns.append(Column(f"{summary.heading(arm)}\nevents", "count"))
        columns.append(Column(f"{summary.heading(arm)}\nrate", "number", decimals))

    def cells(term: EventTerm) -> list[str]:
        counts = (term.groups[arm] for arm in arms)
        return [cell for each in counts for cell in (numbers.count(each.events), numbers.fixed(each.rate, decimals))]

    notes = [f"Rates are {_rate_name(summary)}.", _threshold(summary)]
    if found:
        totals = "; ".join(f"{summary.heading(arm)}, {numbers.fixed(found.time[arm], 1)}" for arm in arms)
        notes.append(f"Total time: {totals}.")
        if any(found.time[arm] is None for arm in arms):
            notes.append(f"The time of fewer than {SMALLEST_GROUP} {summary.report.noun} is withheld.")
    return summary.table(columns, _rows(summary, cells), notes, part="rates")


def _stub(summary: SummaryReport) -> str:
    return "\n".join(map(summary.label, summary.spec.events))


def _rows(summary: SummaryReport, cells: _Cells) -> list[Row]:
    names = summary.spec.events
    if not (found := summary.result):
        blank = (_row(summary, f"Each {summary.label(name)}", [], depth) for depth, name in enumerate(names))
        return [Row(["Any event"], strong=True, pending=True), *blank]

    def is_shown(term: EventTerm) -> bool:
        least = summary.spec.at_least or 0
        return any(term.groups[g].participants / n >= least for g, n in found.n.items() if n)

    def within(terms: Mapping[str, EventTerm], depth: int) -> Iterator[Row]:
        for label, term in terms.items():
            if is_shown(term):
                yield _row(summary, label, cells(term), depth)
                yield from within(term.events, depth + 1)

    whole = EventTerm(groups=found.any, differences=found.differences)
    return [Row(["Any event", *cells(whole)], strong=True), *within(found.events, 0)]


def _row(summary: SummaryReport, label: str, cells: list[str], depth: int) -> Row:
    """A term that has narrower ones is in bold, and the narrowest are indented."""
    is_narrowest = depth == len(summary.spec.events) - 1
    return Row([label, *cells], indent=depth > 0, strong=not is_narrowest, pending=not cells)
