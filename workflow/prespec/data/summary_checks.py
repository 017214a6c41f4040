"""Checks that a summary has participants, each with one value, and that the terms it will print are a dictionary's."""

import re
from collections.abc import Iterator

import numpy as np

from prespec.data.findings import Findings
from prespec.data.records import participants
from prespec.data.spelling import meaning
from prespec.data.summary_rows import event_rows, meeting
from prespec.data.table import DataTable
from prespec.plan.schema.plan import Plan
from prespec.plan.schema.summaries import Summary
from prespec.plan.used_variables import described_variables, summary_filters
from prespec.plan.wording import abridged, quoted

_LONGEST_TERM = 110  # characters; MedDRA's have at most 100, and ATC's classes 110
_MANY_TERMS, _MOSTLY = 100, 0.9
_NUMBER_OR_DATE = re.compile(
    r"\d{5}|\b(19|20)\d\d\b|\d+[-/.]\d+[-/.]\d+|\d(jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)"
)


def check_summaries(plan: Plan, table: DataTable, findings: Findings) -> None:
    for summary in plan.summaries:
        if not meeting(summary.population, table, plan).any():
            findings.violations.append(
                f"No one is in the set of the summary {summary.id}. Compare its filters with the values in the file."
            )
        if changing := _changing(table, plan, summary):
            findings.violations.append(
                f"The summary {summary.id} counts each participant once, but their rows differ in "
                f"{abridged(changing)}. Choose one row for each, such as the first, with the summary's `population`."
            )
        if not (summary.events and summary.records):
            continue
        events, variables = event_rows(table, plan, summary), plan.variables_of(summary.records.source)
        for name in (name for name in summary.events if not variables[name].levels):
            if sign := next(_signs_of_free_text(events, name, table), None):
                findings.violations.append(
                    f"The summary {summary.id} would print the values of {name}, which do not look like coded terms: "
                    f"{sign}. Correct them, or name the dictionary's term. If they are right, declare {name} as "
                    "categorical, with its levels."
                )


def _changing(table: DataTable, plan: Plan, summary: Summary) -> list[str]:
    """The variables that differ between one participant's rows in the set."""
    if table.participant is None or table.records:
        return []
    at = np.flatnonzero(meeting(summary_filters(plan, summary), table, plan) & (table.participant >= 0))
    _, first, whose = np.unique(table.participant[at], return_index=True, return_inverse=True)
    values = {name: table.columns[name][at] for name in described_variables(plan, summary)}
    return [name for name, own in values.items() if not np.array_equal(own, own[first[whose]], equal_nan=True)]


def _signs_of_free_text(events: DataTable, name: str, table: DataTable) -> Iterator[str]:
    coded = ~np.isnan(events.columns[name])
    pairs = np.unique(events.columns[name][coded].astype(np.int64) * len(table) + participants(events)[coded])
    codes, people = np.unique(pairs // len(table), return_counts=True)
    ids, spelt = {each.casefold() for each in (() if table.ids is None else table.ids.tolist())}, dict[str, str]()
    for term in (events.labels[name][code] for code in codes):
        text = term.casefold()
        # A term may hold a small number, as "Type 2 diabetes" does, whoever has that id.
        words = (word for word in re.findall(r"\w+(?:[-/.]\w+)*", text) if len(word) > 3 or not word.isdigit())
        if text in ids or not ids.isdisjoint(word for word in words if re.search(r"\d", word)):
            yield f"{quoted(term)} holds a participant's id"
        if len(term) > _LONGEST_TERM or _NUMBER_OR_DATE.search(text):
            yield f"{quoted(term)} is too long, or holds a date or a long number"
        if (first := spelt.setdefault(meaning(term), term)) != term:
            yield f"{quoted(first)} and {quoted(term)} are one term spelt in two ways"
    if len(codes) >= _MANY_TERMS and np.mean(people == 1) >= _MOSTLY:
        yield f"{np.count_nonzero(people == 1):,} of its {len(codes):,} values belong to one participant each"
