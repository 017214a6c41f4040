"""Who completed and who left: a table, and CONSORT's flow diagram."""

from collections.abc import Callable, Iterator, Mapping

from prespec.plan.schema.summaries import ALL, Disposition
from prespec.report import numbers
from prespec.report.blocks import Block, Figure, Row, Table
from prespec.report.flow_figure import BULLET, tiered_figure
from prespec.report.summary_context import SummaryReport
from prespec.report.words import capitalised, joined, listed
from prespec.results.summaries import DispositionResult, GroupDisposition

_OTHER = "Ongoing or not known"


def method(summary: SummaryReport, stated: Disposition) -> str:
    left = f"those of the rest who meet {stated.discontinued}" if stated.discontinued else "those who fail that"
    why = f", by {summary.label(stated.reason)}" if stated.reason else ""
    sets = listed(_set_name(summary, name) for name in stated.sets or ())
    return joined(
        [
            f"Those who meet {stated.completed} count as completing, and {left} as discontinuing{why}.",
            "Any others count as ongoing or not known.",
            f"It also counts those in each set: {sets}." if sets else "",
            "A flow diagram draws the counts.",
        ]
    )


def blocks(summary: SummaryReport) -> list[Block]:
    assert summary.spec.disposition
    found = summary.result.disposition if summary.result else None
    rows = list(_rows(summary, summary.spec.disposition, found))
    notes = [
        "Each cell is n (% of N).",
        "A reason that no one gave is left out." if summary.spec.disposition.reason else "",
    ]
    if found and (outside := _outside(summary, found)):
        why = "; ".join(_reasons(found.exclusions))
        notes.append(f"The data hold another {summary.report.people(outside)}{f' ({why})' if why else ''}.")
    table = summary.table(["Disposition", *map(summary.column, summary.groups)], rows, notes)
    figure = _diagram(summary, found, table) if found else None
    return [figure, table] if figure else [table]


def _set_name(summary: SummaryReport, name: str) -> str:
    stated = summary.report.plan.sets.get(name)
    return (stated and stated.label) or f"The set {name}"


def _outside(summary: SummaryReport, found: DispositionResult) -> int:
    assert summary.result
    return found.read - summary.result.n[ALL]


def _rows(summary: SummaryReport, stated: Disposition, found: DispositionResult | None) -> Iterator[Row]:
    groups = found.groups if found else {}

    def row(label: str, count: Callable[[GroupDisposition], int], indent: bool = False) -> Row:
        return Row(
            [label, *(summary.share(count(each), name) for name, each in groups.items())], indent, pending=not found
        )

    def entry(label: str, field: str, key: str, indent: bool = False) -> Row:
        return row(label, lambda each: getattr(each, field)[key], indent)

    yield row("Completed", lambda each: each.completed)
    yield row("Discontinued", lambda each: each.discontinued)
    given = (
        [reason for reason, count in groups[ALL].reasons.items() if count] if found else summary.levels(stated.reason)
    )
    yield from (entry(reason, "reasons", reason, indent=True) for reason in given)
    if not found or groups[ALL].other:
        yield row(_OTHER, lambda each: each.other)
    yield from (entry(_set_name(summary, name), "sets", name) for name in stated.sets or ())


def _reasons(counts: Mapping[str, int]) -> list[str]:
    return [f"{reason}: {numbers.count(count)}" for reason, count in counts.items() if count]


def _diagram(summary: SummaryReport, found: DispositionResult, table: Table) -> Figure | None:
    assert summary.result
    n = summary.result.n
    arms = {name: each for name, each in found.groups.items() if name != ALL or not summary.spec.by}
    tiers = [[f"{capitalised(summary.population)}: {_n(n[ALL])}"]]
    if ungrouped := n[ALL] - sum(n[name] for name in arms):
        tiers[0][0] += f"\nIn no group: {numbers.count(ungrouped)}"
    if outside := _outside(summary, found):
        excluded = "\n".join([f"Excluded: {_n(outside)}", *(BULLET + each for each in _reasons(found.exclusions))])
        tiers[:0] = [[f"In the data: {_n(found.read)}"], [excluded]]
    if summary.spec.by:
        tiers.append([f"{summary.heading(name)}: {_n(n[name])}" for name in arms])
    tiers.append(["\n".join(_course(each)) for each in arms.values()])
    if found.groups[ALL].sets:
        tiers.append(
            [
                "\n".join(f"{_set_name(summary, name)}: {_n(c)}" for name, c in each.sets.items())
                for each in arms.values()
            ]
        )
    title = f"Flow of {summary.report.noun} through the study"
    title += ", as registered" if summary.result.original_of else ""
    return tiered_figure(f"{table.key}-diagram", title, tiers, [f"{capitalised(summary.status)}."])


def _course(found: GroupDisposition) -> Iterator[str]:
    yield f"Completed: {_n(found.completed)}"
    if found.other:
        yield f"{_OTHER}: {_n(found.other)}"
    yield f"Discontinued: {_n(found.discontinued)}"
    yield from (BULLET + each for each in _reasons(found.reasons))


def _n(count: int) -> str:
    return f"n = {numbers.count(count)}"
