"""A row for every participant at every visit, and the assumption under which each one's gaps are filled."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from prespec.arrays import Floats, Index, Mask
from prespec.data.analysis_data import AnalysisData, positions
from prespec.data.intercurrent import FIRST_EVENT, FIRST_VISIT_AFTER
from prespec.errors import FitFailure
from prespec.plan.schema.missing import ASSUMPTIONS
from prespec.plan.schema.plan import Analysis


def every_visit(analysis: Analysis, rows: AnalysisData) -> AnalysisData:
    """By participant and then visit, with a missing outcome where there was no row. Raises FitFailure."""
    model = analysis.model
    visit, outcome, whose, first = str(model.visit), str(model.outcome), rows.units(None), rows.first_rows
    at = np.flatnonzero(~np.isnan(rows[visit]))
    levels, first_at_visit, place = np.unique(rows[visit][at], return_index=True, return_inverse=True)
    y = np.full((len(first), len(levels)), np.nan)
    y[whose[at], place] = rows[outcome][at]
    columns = {outcome: y.ravel()}
    for name in dict.fromkeys((visit, *model.predictors)):
        by_visit = rows[name][at][first_at_visit]
        if (rows[name][at] == by_visit[place]).all():
            columns[name] = np.tile(by_visit, len(first))
        elif (rows[name] != rows[name][first][whose]).any():
            raise FitFailure(
                "changing covariate",
                f"{name} changes between a participant’s visits, so it is unknown at a missed one. Use its value at "
                "baseline, or remove it from the terms.",
            )
    full = rows.take(np.repeat(first, len(levels))).replace(columns)
    return replace(full, visit=positions(full[visit]))


@dataclass(frozen=True)
class DropoutGrid:
    """Arrays are by participant, and then by visit."""

    rows: AnalysisData  # from `every_visit`
    visits: tuple[str, ...]
    y: Floats
    arm: Index
    assumption: Index  # among ASSUMPTIONS
    onset: Index  # the visit from which it holds: that after the first event, or else after the last outcome

    @classmethod
    def of(cls, analysis: Analysis, rows: AnalysisData) -> Self:
        model, missing, first = analysis.model, analysis.missing, rows.first_rows
        y = rows[str(model.outcome)].reshape(len(first), -1)
        levels = positions(rows[str(model.visit)][: y.shape[1]])
        onset = (~np.isnan(y) * np.arange(1, len(levels) + 1)).max(axis=1)
        assumption = np.full(len(first), ASSUMPTIONS.index(missing.assumption or "mar"))
        if analysis.intercurrent:
            after_event = np.searchsorted(levels, rows[FIRST_VISIT_AFTER][first])
            # An event after the last visit explains none of the missing ones.
            has_event = (after_event < len(levels)) & ~np.isnan(rows[FIRST_EVENT][first])
            onset = np.where(has_event, after_event, onset)
            for at, event in enumerate(analysis.intercurrent):
                if own := missing.after_event.get(event.event):
                    assumption[has_event & (rows[FIRST_EVENT][first] == at)] = ASSUMPTIONS.index(own)
        assumption[onset == len(levels)] = ASSUMPTIONS.index("mar")
        visits = tuple(rows.labels[str(model.visit)][level] for level in levels)
        return cls(rows, visits, y, positions(rows[str(model.exposure)][first]), assumption, onset)

    @property
    def seen(self) -> Mask:
        return ~np.isnan(self.y)

    @property
    def after_onset(self) -> Mask:
        return np.arange(len(self.visits)) >= self.onset[:, None]

    @property
    def modelled(self) -> Mask:
        """The outcomes to which the imputation model is fitted. As in rbmi, none is under another assumption."""
        return self.seen & ~(self.after_onset & (self.assumption != ASSUMPTIONS.index("mar"))[:, None])

    def shifted(self, arm: str | None, labels: tuple[str, ...]) -> Mask:
        """The imputed values that a shift moves: in this arm or in all, and not in the earlier gaps."""
        in_arm = np.ones(len(self.arm), dtype=bool) if arm is None else self.arm == labels.index(arm)
        return ~self.seen & self.after_onset & in_arm[:, None]
