"""How far the imputed values must depart from missing at random to change the conclusion."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np

from prespec.dropout.trial import ImputedTrial
from prespec.effects.intervals import with_intervals
from prespec.effects.pooled import pool_estimates
from prespec.errors import FitFailure
from prespec.imputation.complete import complete, in_arm
from prespec.plan.schema.missing import Shift, TippingPoint
from prespec.prediction.components import with_scores
from prespec.results.base import Failure
from prespec.results.estimates import Contrast
from prespec.results.sensitivity import (
    FailedShift,
    OtherArmShift,
    ShiftedContrasts,
    ShiftSearch,
    TippingPointResult,
    TippingShift,
)
from prespec.sensitivity.refits import main_effects
from prespec.strategy.context import Context
from prespec.strategy.imputed import MultipleImputation

HALVINGS = 7  # of a step, to find where within it the conclusion changes

ContrastsAt = Callable[[float], dict[str, Contrast]]


class _Shiftable(NamedTuple):
    contrasts: Callable[[Sequence[Shift]], dict[str, Contrast]]
    count: Callable[[Shift], int]  # of the imputed values that it moves


def tipping_point(context: Context, plan: TippingPoint) -> TippingPointResult:
    """Every shift moves the analysis's own imputations, and keeps its terms, so no shift gives the main result."""
    imputed = _across_visits(context) if context.analysis.imputes_visits else _by_chained_equations(context)

    def shift(arm: str | None, by: float) -> Shift:
        return Shift(variable=plan.variable, arm=arm, by=by)

    def search(*held: Shift) -> ShiftSearch:
        contrasts = cache(lambda by: imputed.contrasts([shift(plan.arm, by), *held]))
        grid = tuple(_at(by, contrasts) for by in _steps(plan.to, plan.steps))
        shifts = [point.shift for point in takewhile(lambda point: isinstance(point, ShiftedContrasts), grid)]
        return ShiftSearch(grid=grid, contrasts={name: _search(name, shifts, contrasts) for name in contrasts(0.0)})

    alone, count = search(), imputed.count(shift(plan.arm, 0))
    if not (other := plan.other):
        return TippingPointResult.of_parts(alone, shifted=count)
    searches = [
        OtherArmShift.of_parts(search(shift(other.arm, by)) if by else alone, shift=by)
        for by in _steps(other.to, plan.steps)
    ]
    return TippingPointResult.of_parts(alone, shifted=count + imputed.count(shift(other.arm, 0)), other=searches)


def _steps(to: float, count: int) -> list[float]:
    return [float(by) + 0.0 for by in np.linspace(0, to, count + 1)]


def _across_visits(context: Context) -> _Shiftable:
    analysis, trial = context.analysis, ImputedTrial.of(context)
    return _Shiftable(
        lambda shifts: with_intervals(analysis, pool_estimates(trial.estimates(shifts=shifts))).contrasts,
        lambda shift: trial.count_shifted(shift.arm),
    )


def _by_chained_equations(context: Context) -> _Shiftable:
    strategy, rng, rows = context.final_strategy, context.generator("fit"), context.rows
    assert isinstance(strategy, MultipleImputation)
    imputations = strategy.impute(rows, rng, None)
    fitted = strategy.fit(imputations, rng, None)
    assert fitted.regression
    design = fitted.regression.design

    def contrasts(shifts: Sequence[Shift]) -> dict[str, Contrast]:
        stack = complete(imputations, shifts)
        return main_effects(context.analysis, design, with_scores(stack, fitted.components)).contrasts

    def count(shift: Shift) -> int:
        return int((np.isnan(rows[str(shift.variable)]) & in_arm(shift, rows, context.analysis.model.exposure)).sum())

    return _Shiftable(contrasts, count)


def _at(by: float, contrasts: ContrastsAt) -> ShiftedContrasts | FailedShift:
    try:
        return ShiftedContrasts(shift=by, contrasts=contrasts(by))
    except FitFailure as failure:
        return FailedShift(shift=by, failure=Failure.of(failure))


def _conclusion(contrast: Contrast) -> int:
    """0 unless the plan's test rejects. Otherwise its direction, since one step could leap from benefit to harm."""
    if contrast.against_margin:
        return int(bool(contrast.against_margin.rejected))
    return int(np.sign(contrast.statistic or 0)) if contrast.rejected else 0


def _search(name: str, shifts: Sequence[float], contrasts: ContrastsAt) -> TippingShift:
    start = _conclusion(contrasts(0.0)[name])
    for holds, changed in pairwise(shifts):
        if _conclusion(contrasts(changed)[name]) == start:
            continue
        for _ in range(HALVINGS):
            middle = (holds + changed) / 2
            holds, changed = (middle, changed) if _conclusion(contrasts(middle)[name]) == start else (holds, middle)
        return TippingShift(rejected=bool(start), searched=shifts[-1], shift=changed)
    return TippingShift(rejected=bool(start), searched=shifts[-1], shift=None)
