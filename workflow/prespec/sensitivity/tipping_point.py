"""How far the imputed values must depart from missing at random to change the conclusion."""

from collections.abc import Callable
from functools import cache
from itertools import pairwise, takewhile

import numpy as np

from prespec.effects.estimate import main_quantities, with_effects
from prespec.effects.pooled import pooled_effects
from prespec.errors import FitFailure
from prespec.estimation.estimators import estimate_model
from prespec.files import Record
from prespec.imputation.complete import complete, in_arm
from prespec.imputation.stack import in_each
from prespec.plan.schema.missing import Shift, TippingPoint
from prespec.prediction.components import with_scores
from prespec.strategy.context import Context
from prespec.strategy.imputed import MultipleImputation

HALVINGS = 7  # of a step, to find where within it the conclusion changes


def tipping_point(context: Context, plan: TippingPoint) -> Record:
    """Every shift moves the analysis's own imputations, and keeps its terms, so no shift gives the main result."""
    strategy, rng = context.final_strategy, context.generator("fit")
    assert isinstance(strategy, MultipleImputation)
    imputations = strategy.impute(context.rows, rng, None)
    fitted, analysis = strategy.fit(imputations, rng, None), with_effects(context.analysis, context.rows)
    assert fitted.regression
    design = fitted.regression.design

    @cache
    def contrasts(by: float) -> Record:
        stack = with_scores(
            complete(imputations, [Shift(variable=plan.variable, arm=plan.arm, by=by)]), fitted.components
        )
        each = in_each(stack, lambda rows: main_quantities(analysis, estimate_model(analysis, design, rows)))
        return pooled_effects(analysis, list(each))["contrasts"]

    grid = [_at(by, contrasts) for by in (np.linspace(0, plan.to, plan.steps + 1) + 0.0).tolist()]
    return {
        "shifted": _count_shifted(context, plan),
        "grid": grid,
        "contrasts": {name: _search(name, grid, contrasts) for name in contrasts(0.0)},
    }


def _at(by: float, contrasts: Callable[[float], Record]) -> Record:
    try:
        return {"shift": by, "contrasts": contrasts(by)}
    except FitFailure as failure:
        return {"shift": by, "failure": failure.record()}


def _conclusion(contrast: Record) -> int:
    """0 unless the plan's test rejects. Otherwise its direction, since one step could leap from benefit to harm."""
    if "non_inferiority" in contrast:
        return int(contrast["non_inferiority"]["rejected"])
    return int(np.sign(contrast["estimate"])) if contrast.get("rejected") else 0


def _search(name: str, grid: list[Record], contrasts: Callable[[float], Record]) -> Record:
    """`shift` is None where the conclusion holds as far as `searched`: the grid's end, or its first failure."""
    start = _conclusion(grid[0]["contrasts"][name])
    shifts = [point["shift"] for point in takewhile(lambda point: "failure" not in point, grid)]
    record = {"rejected": bool(start), "searched": shifts[-1], "shift": None}
    for holds, changed in pairwise(shifts):
        if _conclusion(contrasts(changed)[name]) == start:
            continue
        for _ in range(HALVINGS):
            middle = (holds + changed) / 2
            holds, changed = (middle, changed) if _conclusion(contrasts(middle)[name]) == start else (holds, middle)
        return record | {"shift": changed}
    return record


def _count_shifted(context: Context, plan: TippingPoint) -> int:
    """Of the rows whose arm is known."""
    rows = context.rows
    return int(
        np.count_nonzero(np.isnan(rows[str(plan.variable)]) & in_arm(plan, rows, context.analysis.model.exposure))
    )
