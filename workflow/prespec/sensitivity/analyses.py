"""The sensitivity analyses that take one line of plan. Each concerns the analysis's main contrasts."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from prespec.data.analysis_data import Floats
from prespec.effects.arms import effects_of
from prespec.effects.estimate import with_effects
from prespec.errors import FitFailure
from prespec.estimation.estimate import FittedRegression
from prespec.estimation.estimators import estimate_model
from prespec.estimation.exposure import terms_with
from prespec.files import Record
from prespec.plan.schema.sensitivity import Influential, Specifications
from prespec.plan.schema.validation import MAX_CENTRES
from prespec.plan.sub_analyses import analysis_with_terms
from prespec.results.decisions import Decision
from prespec.sensitivity.e_value import e_values
from prespec.sensitivity.refits import main_effects, ranges, refit, within, without_centre
from prespec.strategy.context import Context


def sensitivity_analyses(context: Context, fit: Record) -> Record:
    planned, log = context.analysis.sensitivity, list[Decision]()
    assert planned
    context = replace(context, analysis=with_effects(context.analysis, context.rows))
    analysis, effects = context.analysis, fit.get("effects") or main_effects(context)
    record: Record = {
        "measure": effects["measure"],
        "pairs": [list(pair) for pair in effects_of(analysis).contrasts],
        "contrasts": effects["contrasts"],
    }
    if planned.e_value:
        record["e_value"] = e_values(planned.e_value, analysis, context.rows, effects, log)
    if planned.influential:
        record["influential"] = without_influential(context, planned.influential, log)
    if centre := planned.leave_out:
        record["leave_out"] = _attempt(lambda: without_each_centre(context, centre))
    if planned.specifications:
        record["specifications"] = specification_curve(context, planned.specifications)
    if shifts := planned.tipping_point:
        from prespec.sensitivity.tipping_point import tipping_point

        record["tipping_point"] = _attempt(lambda: tipping_point(context, shifts))
    return record | {"decisions": [decision.to_json() for decision in log]}


def _attempt(work: Callable[[], Record]) -> Record:
    """One analysis's failure leaves the others standing."""
    try:
        return work()
    except FitFailure as failure:
        return {"failure": failure.record()}


def without_influential(context: Context, rule: Influential, log: list[Decision]) -> Record:
    """Rows are judged once, in the final model."""
    fitted, count = context.fit(), len(context.rows)
    assert fitted.regression
    estimate = estimate_model(context.analysis, fitted.regression.design, fitted.rows)
    if rule.measure == "cooks_distance":
        name, threshold, influence = "Cook’s distance", rule.above or 4 / count, estimate.influence.cooks_distance()
    else:
        name, threshold, influence = "|DFBETAS|", rule.above or 2 / math.sqrt(count), _exposure_dfbetas(estimate)
    kept = influence <= threshold
    left_out = count - int(kept.sum())
    words = f"In a sensitivity analysis, leave out each row whose {name} is above the threshold"
    choice = f"{left_out:,} of {count:,} rows left out"
    log.append(Decision.of("influential rows", words, choice, threshold, details={"left_out": left_out}))
    return {"measure": rule.measure, "threshold": threshold, "left_out": left_out} | refit(within(context, kept))


def _exposure_dfbetas(estimate: FittedRegression) -> Floats:
    fit = estimate.fit
    at = len(fit.own) + fit.design.positions(terms_with(str(fit.model.exposure), fit.design))
    errors = estimate.se(np.eye(len(estimate.names))[at])
    return np.max(np.abs(estimate.influence.dfbeta()[at]) / errors[:, None], axis=0)


def without_each_centre(context: Context, name: str) -> Record:
    """Rows whose centre is missing stay in every refit."""
    rows, unknown = context.rows, np.isnan(context.rows[name])
    centres, sizes = np.unique(rows[name][~unknown], return_counts=True)
    if not 2 <= len(centres) <= min(MAX_CENTRES, sizes.sum() / 2):
        raise FitFailure(
            "number of centres",
            f"Leaving out each centre needs from 2 to {MAX_CENTRES} centres of several rows, but {name} has "
            f"{len(centres):,} in {sizes.sum():,} rows.",
        )
    refits = [
        {"centre": rows.label(name, centre), "left_out": size} | refit(without_centre(context, name, centre))
        for centre, size in zip(centres.tolist(), sizes.tolist(), strict=True)
    ]
    return {"no_centre": int(unknown.sum()), "refits": refits, "ranges": ranges(refits)}


def specification_curve(context: Context, curve: Specifications) -> Record:
    """Every set is fitted to the same rows, so that only the terms differ. `planned` has the analysis's own terms."""
    declared = [name for name in curve.variables_used() if name in context.rows.position]
    shared = within(context, context.rows.complete(declared))
    refits = [
        {"terms": list(terms)} | refit(replace(shared, analysis=analysis_with_terms(terms, context.analysis)))
        for terms in curve.all_sets()
    ]
    left_out = len(context.rows) - len(shared.rows)
    return {"left_out": left_out, "planned": refit(shared), "refits": refits, "ranges": ranges(refits)}
