"""Dummy records: for most participants, as many as each part of the plan expects, and for some none."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from prespec.arrays import Mask
from prespec.data.analysis_data import Index
from prespec.data.assemble import derive_in_records, participant_inputs
from prespec.data.checks import checked_variables
from prespec.data.column import DataColumn
from prespec.data.dummy.aims import aims
from prespec.data.dummy.draws import TRIAL_ROWS, draw, search, sound_rows, uniforms_for, with_gaps
from prespec.data.dummy.marginals import ValuePool
from prespec.data.dummy.visits import held_over_visits
from prespec.data.evaluate import Series, evaluate
from prespec.data.table import DataTable
from prespec.plan.schema.plan import Plan
from prespec.plan.used_variables import DataUse, uses_of

_CANDIDATES = 15  # drawn for each record that is wanted
_WITH_RECORD = 0.9
_WITH_EVENTS, _MOST_EVENTS = 0.6, 3


class _Slot(NamedTuple):
    """A kind of record of which a participant may have only one."""

    keep: str | None
    visit: str | None = None
    level: int = 0

    def holds(self, scope: Mapping[str, Series], size: int) -> Mask:
        met: Mask = evaluate(self.keep, scope, size).numbers() == 1 if self.keep else np.ones(size, dtype=bool)
        return met & (scope[self.visit].values == self.level) if self.visit else met


def dummy_records(
    plan: Plan, name: str, table: DataTable, pool: ValuePool, rng: Generator
) -> tuple[dict[str, DataColumn], Index]:
    """The columns that would be read, and the participants' row for each record."""
    uses, inputs = uses_of(plan, name), participant_inputs(plan, name)
    variables, sample = inputs | checked_variables(plan, name), rng.integers(len(table), size=TRIAL_ROWS)
    given = {key: DataColumn(table.columns[key][sample], table.labels.get(key)) for key in inputs}
    filled = {slot: np.zeros(len(table), dtype=bool) for use in uses for slot in _slots(use)}
    batches, owners = [], []
    # The narrowest filter goes first, since a record that meets it may fill a wider one's only place.
    for keep in sorted(dict.fromkeys(map(_keep, uses)), key=lambda keep: -len(keep or "")) or [None]:
        own = [use for use in uses if _keep(use) == keep]
        slots, goals = list(dict.fromkeys(slot for use in own for slot in _slots(use))), list(aims(variables, own))
        marginals = with_gaps(search(variables, pool, goals, rng, given), plan, own, table.name)
        whose = np.tile(np.arange(len(table)), _CANDIDATES * max(len(slots), 1))
        drawn = draw(marginals, uniforms_for(list(marginals), len(whose), rng, whose))
        scope = derive_in_records(plan, name, table, drawn, whose)[1]
        sound = sound_rows(list(aims(variables, uses)), scope, len(whose))
        fills = {slot: slot.holds(scope, len(whose)) for slot in filled}
        for slot in slots or [_Slot(keep)] * _MOST_EVENTS:
            wanted = rng.random(len(table)) < (_WITH_RECORD if slots else _WITH_EVENTS / _MOST_EVENTS)
            free = sound & wanted[whose] & slot.holds(scope, len(whose))
            for other, taken in filled.items():
                free &= ~(fills[other] & taken[whose])
            at = np.flatnonzero(free)
            at = at[np.unique(whose[at], return_index=True)[1]]
            sound[at] = False
            for other, taken in filled.items():
                taken[whose[at]] |= fills[other][at]
            batches.append({key: column.values[at] for key, column in drawn.items()})
            owners.append(whose[at])
    columns = {key: DataColumn(np.concatenate([batch[key] for batch in batches]), drawn[key].labels) for key in drawn}
    whose = np.concatenate(owners)
    return held_over_visits(plan, columns, whose), whose


def _keep(use: DataUse) -> str | None:
    return use.records.keep if use.records else None


def _slots(use: DataUse) -> list[_Slot]:
    if not use.analysis:
        return [_Slot(_keep(use))] if use.summary and not use.summary.events else []
    model = use.analysis.model
    if model.occasion:
        return [_Slot(_keep(use), model.occasion, level) for level in range(len(use.variables[model.occasion].levels))]
    return [_Slot(_keep(use))]
