"""How far the imputed values must depart from missing at random to change the conclusion."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise, takewhile

import numpy as np

from prespec.errors import FitFailure
from prespec.imputation.complete import complete, in_arm
from prespec.plan.schema.missing import Shift, TippingPoint
from prespec.prediction.components import with_scores
from prespec.results.base import Failure
from prespec.results.estimates import Contrast
from prespec.results.sensitivity import FailedShift, ShiftedContrasts, TippingPointResult, TippingShift
from prespec.sensitivity.refits import main_effects
from prespec.strategy.context import Context
from prespec.strategy.imputed import MultipleImputation

HALVINGS = 7  # of a step, to find where within it the conclusion changes

ContrastsAt = Callable[[float], dict[str, Contrast]]


def tipping_point(context: Context, plan: TippingPoint) -> TippingPointResult:
    """Every shift moves the analysis's own imputations, and keeps its terms, so no shift gives the main result."""
    strategy, rng, rows = context.final_strategy, context.generator("fit"), context.rows
    assert isinstance(strategy, MultipleImputation)
    imputations = strategy.impute(rows, rng, None)
    fitted = strategy.fit(imputations, rng, None)
    assert fitted.regression
    design = fitted.regression.design

    @cache
    def contrasts(by: float) -> dict[str, Contrast]:
        stack = complete(imputations, [Shift(variable=plan.variable, arm=plan.arm, by=by)])
        return main_effects(context.analysis, design, with_scores(stack, fitted.components)).contrasts

    grid = tuple(_at(by, contrasts) for by in (np.linspace(0, plan.to, plan.steps + 1) + 0.0).tolist())
    shifts = [point.shift for point in takewhile(lambda point: isinstance(point, ShiftedContrasts), grid)]
    shifted = np.isnan(rows[str(plan.variable)]) & in_arm(plan, rows, context.analysis.model.exposure)
    return TippingPointResult(
        shifted=int(shifted.sum()),
        grid=grid,
        contrasts={name: _search(name, shifts, contrasts) for name in contrasts(0.0)},
    )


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
