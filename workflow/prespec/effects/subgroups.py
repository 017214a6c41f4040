"""Means and contrasts within subgroups, and tests of whether a contrast is the same in all of them."""

from dataclasses import replace
from functools import partial

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.effects.arms import Arms, differences_of, effects_of, has_score_intervals
from prespec.effects.balance import worst_balance
from prespec.effects.checks import require_errors
from prespec.effects.contrasts import contrast_names, count_arms, means_and_contrasts, subgroup_layout
from prespec.effects.horizon import require_horizon
from prespec.effects.methods import arms_from_design, arms_in_groups, uses_regression
from prespec.effects.quantities import Equality, Place, Quantities
from prespec.effects.subgroup_models import across_levels, within_level
from prespec.errors import FitFailure
from prespec.estimation.checks import check, labelled, some_of
from prespec.estimation.design import Design
from prespec.estimation.estimators import estimate_model
from prespec.estimation.wald import chi_squared_test
from prespec.plan.schema.plan import Analysis
from prespec.results.estimates import JointTest

LEAST_ARM = 5  # an influence function takes an arm's spread from its own rows, and with fewer would miss most of it

Facts = dict[Place, object]


def subgroup_quantities(analysis: Analysis, design: Design, rows: AnalysisData, name: str) -> Quantities:
    """Rows that lack the variable, and levels that can give no estimate, are left out of this fit alone."""
    effects, under = effects_of(analysis), ("subgroups", name)
    facts: Facts = {(*under, "missing"): round(rows.weights[np.isnan(rows[name])].sum())}
    places: list[Place] = [(*under, "levels", label) for label in rows.labels[name]]
    levels: dict[Place, AnalysisData] = {}
    for level, place in enumerate(places):
        own = rows.take(rows[name] == level)
        facts |= {(*place, "n"): round(own.weights.sum()), (*place, "arms"): count_arms(analysis, own)}
        try:
            _require_rows(analysis, own)
            levels[place] = own
        except FitFailure as failure:
            facts[*place, "failure"] = failure.record()
    if effects.method != "conditional" and effects.subgroup_models == "separate":
        kept, arms = _fit_each(analysis, design, name, levels, facts)
    else:
        together = rows.take(np.isin(rows[name], [places.index(place) for place in levels]))
        kept, arms = list(levels), _fit_together(analysis, design, together, name, facts) if levels else None
    layout = subgroup_layout(analysis, rows)
    quantities = Quantities.unknown([place for level in places for place in layout.places(level)])
    if arms:
        quantities = quantities.filled(means_and_contrasts(analysis, rows, arms, layout, kept))
    return _with_interactions(analysis, rows, under, replace(quantities, facts=facts), kept, arms)


def _require_rows(analysis: Analysis, rows: AnalysisData) -> None:
    if reason := _why_none(analysis, rows):
        raise FitFailure("sparse subgroup", reason)
    if effects_of(analysis).horizon:
        require_horizon(analysis, rows)


def _why_none(analysis: Analysis, rows: AnalysisData) -> str | None:
    if not len(rows):
        return "No row is in this subgroup."
    effects, model = effects_of(analysis), analysis.model
    # Only Firth's method, or a score interval with no regression, can judge an arm whose outcomes are all alike.
    if effects.method == "conditional":
        needs_events = model.on_separation != "firth"
    else:
        needs_events = uses_regression(analysis, rows) or not has_score_intervals(analysis, rows)
    for arm, count in count_arms(analysis, rows).items():
        if not count["n"]:
            return f"No row is in the arm ‘{arm}’."
        if effects.method != "conditional" and count["n"] < LEAST_ARM:
            return f"Fewer than {LEAST_ARM} rows are in the arm ‘{arm}’: too few for a standard error."
        if needs_events and count.get("events") == 0:
            return f"There is no event in the arm ‘{arm}’."
        if needs_events and model.family == "logistic" and count["events"] == count["n"]:
            return f"Every row in the arm ‘{arm}’ has the event."
    return None


def _fit_each(
    analysis: Analysis, design: Design, name: str, levels: dict[Place, AnalysisData], facts: Facts
) -> tuple[list[Place], Arms | None]:
    """A model for each level, since what confounds the effect in one need not do so alike in another."""
    fits: dict[Place, Arms] = {}
    uneven = []
    for place, rows in levels.items():
        try:
            arms = arms_from_design(analysis, *within_level(analysis, design, rows), diagnose=True)
            require_errors(analysis, rows, arms)
        except FitFailure as failure:
            can_share = uses_regression(analysis, rows) and len(design.terms) > 1
            advice = " A plan with `effects.subgroup_models: shared` asks less of each level." if can_share else ""
            facts[*place, "failure"] = failure.record() | {"message": failure.message + advice}
            continue
        fits[place] = arms
        if arms.diagnostics:
            balance = facts[*place, "balance"] = worst_balance(arms.diagnostics)
            if balance["after"] > arms.diagnostics["imbalance"]:
                uneven.append(f"‘{place[-1]}’")
    if uneven:
        message = f"After weighting, the arms still differ where {labelled(name, design)} is {some_of(uneven)}."
        facts["subgroups", name, "check"] = check("Balance within subgroups", True, message)
    cluster = analysis.model.cluster
    clusters = [np.unique(levels[place][cluster]) for place in fits] if cluster else None
    return list(fits), Arms.side_by_side(list(fits.values()), clusters) if fits else None


def _fit_together(analysis: Analysis, design: Design, rows: AnalysisData, name: str, facts: Facts) -> Arms | None:
    own_slopes = effects_of(analysis).subgroup_models == "separate"
    try:
        arms = _one_model(analysis, design, rows, name, own_slopes)
    except FitFailure as failure:
        facts["subgroups", name, "failure"] = failure.record()
        return None
    if not own_slopes and len(design.terms) > 1 and _rests_on_shared_slopes(analysis, design, rows, name, arms):
        message = (
            f"An effect within {labelled(name, design)} moves by over a standard error if each level has its own "
            "slopes for the other terms. These estimates share them, so an interaction may be confounding."
        )
        facts["subgroups", name, "check"] = check("Slopes within subgroups", True, message)
    return arms


def _one_model(analysis: Analysis, design: Design, rows: AnalysisData, name: str, own_slopes: bool) -> Arms:
    design, rows = across_levels(analysis, design, rows, name, own_slopes)
    groups = [rows[name] == level for level in range(len(rows.labels[name]))]
    return arms_in_groups(analysis, estimate_model(analysis, design, rows), groups)


def _rests_on_shared_slopes(analysis: Analysis, design: Design, rows: AnalysisData, name: str, shared: Arms) -> bool:
    try:
        separate = _one_model(analysis, design, rows, name, own_slopes=True)
    except FitFailure:
        return False
    measure, differences = str(effects_of(analysis).measure), differences_of(analysis, rows)
    (one, _), (other, root) = (arms.contrasts(measure, differences) for arms in (shared, separate))
    return bool((np.abs(one - other) > np.linalg.norm(root, axis=-1)).any())


def _with_interactions(
    analysis: Analysis, rows: AnalysisData, under: Place, quantities: Quantities, kept: list[Place], arms: Arms | None
) -> Quantities:
    joint, exact = {}, dict(quantities.exact)
    for contrast, difference in zip(contrast_names(analysis), differences_of(analysis, rows), strict=True):
        test, places = (*under, "interaction", contrast), [(*level, "contrasts", contrast) for level in kept]
        estimated = [np.isfinite(quantities.values[quantities.position[place]]) for place in places]
        if not arms or sum(estimated) < 2:
            joint[test] = Equality((), partial(chi_squared_test, df=1))
            continue
        weights = np.diff(arms.within_groups(difference[None])[estimated, 0], axis=0)
        joint[test] = Equality(tuple(places), partial(arms.reference.test, weights))
        if profile := _profile_test(arms, weights):
            exact[test] = profile
    return replace(quantities, joint=joint, exact=exact)


def _profile_test(arms: Arms, weights: Floats) -> JointTest | None:
    if not arms.source or not (firth := arms.source[0].fit.firth):
        return None
    estimate, on_parameters = arms.source
    deviance = firth.deviance_without(weights @ np.concatenate(on_parameters) @ estimate.fit.to_parameters)
    return chi_squared_test(deviance, len(weights)).replace(test="penalised_likelihood_ratio")
