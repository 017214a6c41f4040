"""A trial whose missed visits are imputed, and the arms' means in it."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
from numpy.random import Generator

from prespec.arrays import Floats
from prespec.data.analysis_data import AnalysisData
from prespec.dropout.grid import DropoutGrid, every_visit
from prespec.dropout.imputer import VisitImputer
from prespec.dropout.regression import ColumnMeans, ImputedMeans, JackknifeMeans, VisitRegression
from prespec.effects.arms import Arms, effects_of
from prespec.effects.estimates import Contents, Estimates, means_and_contrasts
from prespec.effects.visits import visit_settings
from prespec.estimation.design import Design
from prespec.plan.schema.missing import Shift
from prespec.plan.schema.plan import Analysis
from prespec.results.decisions import Log
from prespec.strategy.context import Context

Seeds = Callable[[str, int], Generator]
"""From a purpose and a replicate's number."""


class ImputedTrial:
    """`rows` are from `every_visit`. Raises FitFailure."""

    def __init__(
        self, analysis: Analysis, design: Design, rows: AnalysisData, seeds: Seeds, subgroup: str | None = None
    ) -> None:
        visit_settings(analysis, design, rows)  # refuses a planned visit that nobody has
        self.analysis, self.grid = analysis, DropoutGrid.of(analysis, rows)
        imputer = VisitImputer(analysis, design, self.grid)
        self.model, self._arms = imputer.model, rows.labels[str(analysis.model.exposure)]
        means, main = imputer.conditional_means(), self._averaging(effects_of(analysis).visit)
        regression = VisitRegression(
            analysis, design, rows.replace({str(analysis.model.outcome): means.ravel()}), subgroup
        )
        unit_shifts = np.column_stack([self.grid.shifted(arm, self._arms) @ main for arm in self._arms])

        def columns(completed: Floats) -> Floats:
            return np.hstack([completed, unit_shifts])

        self._means: ColumnMeans
        if count := analysis.missing.imputations:
            self._means = ImputedMeans(regression, lambda at: columns(imputer.draw(seeds("imputation", at))), count)
        else:
            self._means = JackknifeMeans(regression, columns(means), map(columns, imputer.without_each()))

    @classmethod
    def of(cls, context: Context, log: Log = None) -> Self:
        """Its seeds are keyed, so every stage that asks gets the same imputations."""
        model, rows = context.analysis.model, every_visit(context.analysis, context.rows)
        design = Design.of(model.all_terms, context.variables, model.shape).placed(rows, log)
        return cls(context.analysis, design, rows, context.generator)

    def count_shifted(self, arm: str | None) -> int:
        """The imputed values that a shift in this arm moves, at the visits of the plan's effect."""
        return int(self.grid.shifted(arm, self._arms)[:, self._averaging(effects_of(self.analysis).visit) > 0].sum())

    def _averaging(self, visits: Sequence[str]) -> Floats:
        return np.array([visit in visits for visit in self.grid.visits]) / len(visits)

    def arms(self, visits: Sequence[str] = (), shifts: Sequence[Shift] = ()) -> list[Arms]:
        """Averaged over these visits; or else at the plan's, where further shifts may be added."""
        assert not (visits and shifts)
        by_arm = [sum(shift.by for shift in shifts if shift.arm in (None, arm)) for arm in self._arms]
        return self._means.arms(np.append(self._averaging(visits or effects_of(self.analysis).visit), by_arm))

    def estimates(self, visits: Sequence[str] = (), shifts: Sequence[Shift] = ()) -> list[Estimates]:
        """One, or one from each imputation."""
        analysis, rows = self.analysis, self.grid.rows
        contents = Contents.full(analysis, rows)
        return [means_and_contrasts(analysis, rows, arms, contents) for arms in self.arms(visits, shifts)]
