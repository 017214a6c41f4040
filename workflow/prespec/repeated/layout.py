"""Whose each row is, at which visit, and under which covariance matrix."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from prespec.arrays import Floats, Index, Mask
from prespec.data.analysis_data import AnalysisData, positions
from prespec.plan.schema.model import Model
from prespec.repeated.patterns import VisitData
from prespec.results.repeated import EVERYONE


@dataclass(frozen=True)
class VisitLayout:
    """Visits that no row has are left out, as in R and SAS."""

    participant: Index  # by row
    visit: Index
    visits: tuple[str, ...]
    arm: Index  # by participant
    arms: tuple[str, ...]  # EVERYONE alone, where the exposure has no levels
    frequency: Floats
    by_arm: bool

    @classmethod
    def of(cls, model: Model, rows: AnalysisData) -> Self:
        assert model.repeated
        participant, first = rows.units(None), rows.first_rows
        visit, visits = _numbered(rows, model.repeated.visit)
        arm, arms = np.zeros(len(rows), dtype=np.intp), tuple[str, ...]([EVERYONE])
        if model.exposure in rows.labels:
            arm, arms = _numbered(rows, str(model.exposure))
        return cls(participant, visit, visits, arm[first], arms, rows.frequency[first], model.repeated.by_arm)

    @property
    def group(self) -> Index:
        """Each participant's covariance matrix."""
        return self.arm if self.by_arm else np.zeros_like(self.arm)

    @property
    def groups(self) -> tuple[str, ...]:
        return self.arms if self.by_arm else (EVERYONE,)

    @cached_property
    def seen(self) -> Mask:
        """Participants by visits."""
        seen = np.zeros((len(self.arm), len(self.visits)), dtype=bool)
        seen[self.participant, self.visit] = True
        return seen

    def data(self, X: Floats, y: Floats) -> VisitData:
        return VisitData.of(X, y, self.participant, self.visit, self.group, self.frequency)


def _numbered(rows: AnalysisData, name: str) -> tuple[Index, tuple[str, ...]]:
    levels, numbers = np.unique(positions(rows[name]), return_inverse=True)
    return numbers, tuple(rows.labels[name][level] for level in levels)
