"""Neutral names for values that the plan does not declare, any of which may identify someone."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from prespec.data.table import DataTable
from prespec.disclosure import SMALLEST_GROUP
from prespec.plan.schema.plan import Plan

NEUTRAL = "Unnamed"


def undeclared_values(plan: Plan, table: DataTable) -> dict[str, list[str]]:
    """Of the variables that name centres and strata: any text, and numbers that stand for people rather than places."""
    found: dict[str, list[str]] = {}
    for part in (table, *table.records.values()):
        for name, values in _undeclared_in(plan, part).items():
            found[name] = list(dict.fromkeys((*found.get(name, ()), *values)))
    return found


def _undeclared_in(plan: Plan, table: DataTable) -> dict[str, list[str]]:
    variables, found = plan.variables_of(table.name), {}
    subjects = {plan.data[table.name].id, *(each.model.grouping for each in plan.analyses)}
    naming: set[str | None] = {name for each in plan.analyses for name in each.model.strata}
    naming |= {part.leave_out for each in plan.analyses for part in (each.sensitivity, each.validation) if part}
    for name, column in table.columns.items():
        if name not in naming or variables[name].levels:
            continue
        values, sizes = np.unique(column[~np.isnan(column)], return_counts=True)
        if name in table.labels:
            found[name] = list(table.labels[name])
        elif len(values) and (name in subjects or np.median(sizes) < SMALLEST_GROUP):
            found[name] = [f"{value:.15g}" for value in values]
    return found


@dataclass(frozen=True)
class Names:
    key: Mapping[str, Mapping[str, str]]  # by variable, each value's published name

    @classmethod
    def of(cls, data_sets: Iterable[Mapping[str, list[str]]]) -> "Names":
        """A value has the same name in every data set."""
        key: dict[str, dict[str, str]] = {}
        for data_set in data_sets:
            for variable, values in data_set.items():
                own = key.setdefault(variable, {})
                for value in values:
                    own.setdefault(value, f"{NEUTRAL} {len(own) + 1}")
        return cls(key)

    def shown(self, variable: str | None, value: str) -> str:
        return self.key.get(str(variable), {}).get(value, value)

    def in_sentence(self, text: str) -> str:
        """Messages name a value as "site = Leeds" or "site is Leeds"."""
        for variable, own in self.key.items():
            for mention in reversed(list(re.finditer(rf"(?<!\w){re.escape(variable)} (?:=|is) ['‘]?", text))):
                before, rest = text[: mention.end()], text[mention.end() :]
                whole = (value for value in own if rest.startswith(value) and not rest[len(value) :][:1].isalnum())
                if value := max(whole, key=len, default=None):
                    text = before + own[value] + rest[len(value) :]
        return text
