"""Checks that a summary has participants, and that the terms which it will print are a dictionary's."""

import re
from collections.abc import Iterator

import numpy as np

from prespec.data.findings import Findings
from prespec.data.records import participants
from prespec.data.spelling import meaning
from prespec.data.summary_rows import event_rows, meeting
from prespec.data.table import DataTable
from prespec.plan.schema.plan import Plan
from prespec.plan.wording import quoted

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
