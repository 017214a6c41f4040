"""Means and contrasts within subgroups, and what is needed to test whether a contrast is the same in all of them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from prespec.data.analysis_data import AnalysisData, Floats
from prespec.disclosure import FEWEST_UNSOLVABLE
from prespec.effects.arms import Arms, differences_of, effects_of, has_score_intervals, measure_of
from prespec.effects.balance import worst_balance
from prespec.effects.checks import require_errors, without_errors
from prespec.effects.direct.named_tests import with_named_tests
from prespec.effects.estimates import Contents, Estimates, Key, means_and_contrasts
from prespec.effects.horizon import require_horizon
from prespec.effects.methods import estimate_arms, uses_regression
from prespec.effects.observed import count_arms
from prespec.effects.subgroup_models import across_levels, within_level
from prespec.effects.visits import require_arms_at_every_visit
from prespec.errors import FitFailure
from prespec.estimation.checks import labelled, some_of
from prespec.estimation.design import Design
from prespec.estimation.wald import chi_squared_test
from prespec.families.responses import BINARY
from prespec.plan.schema.effects import Pair
from prespec.plan.schema.plan import Analysis
from prespec.results.base import Check, Failure
from prespec.results.effects import ArmCount, Balance
from prespec.results.estimates import JointTest

LEAST_ARM = 5  # an influence function takes an arm's spread from its own rows, and with fewer would miss most of it


@dataclass(frozen=True)
class Interaction:
    """How to test that one contrast is the same at every level."""

    test: Callable[[float], JointTest]  # from a chi-squared statistic, with any allowance for a small sample
    profile: JointTest | None  # after Firth's method, the test itself

    @property
    def df(self) -> float:
        return self.test(1.0).df_residual or math.inf


@dataclass
class SubgroupEstimates:
    """Of one variable. Its mappings are by level, except for `interactions`."""

    estimates: Estimates
    missing: int
    sizes: dict[str, int] = field(default_factory=dict)
    arms: dict[str, dict[str, ArmCount]] = field(default_factory=dict)
    failures: dict[str, Failure] = field(default_factory=dict)
    balance: dict[str, Balance] = field(default_factory=dict)
    interactions: dict[Pair, Interaction] = field(default_factory=dict)
    check: Check | None = None


def estimate_subgroups(analysis: Analysis, design: Design, rows: AnalysisData, name: str) -> SubgroupEstimates:
    """Rows that lack the variable, and levels that can give no estimate, are left out of this fit alone."""
    # The randomisation need not have balanced the strata within a subgroup.
    analysis = analysis.with_effects(randomised_within=())
    effects = effects_of(analysis)
    found, levels = usable_levels(analysis, rows, name)
    if not levels:
        return found
    if effects.method != "conditional" and effects.subgroup_models == "separate":
        arms = _fit_each(analysis, design, name, levels, found)
    else:
        together = rows.take(np.isin(rows[name], [rows.labels[name].index(label) for label in levels]))
        arms = _fit_together(analysis, design, together, name, found)
    if not arms:
        return found
    kept = [label for label in levels if label not in found.failures]
    estimates = means_and_contrasts(analysis, rows, arms, found.estimates.contents, kept)
    found.estimates = with_named_tests(analysis, estimates, {label: levels[label] for label in kept})
    for label in kept:
        of_level = [at for key, at in estimates.position.items() if key.measure and key.level == label]
        if np.isnan(estimates.df[of_level]).all():
            found.failures[label] = Failure.of(without_errors(analysis))
    for pair, difference in zip(effects.contrasts, differences_of(analysis, rows), strict=True):
        estimated = [found.estimates.is_finite(Key(pair, effects.measure, label)) for label in kept]
        if sum(estimated) > 1:
            weights = np.diff(arms.within_groups(difference[None])[estimated, 0], axis=0)
            found.interactions[pair] = Interaction(partial(arms.reference.test, weights), _profile_test(arms, weights))
    return found


def usable_levels(
    analysis: Analysis, rows: AnalysisData, name: str
) -> tuple[SubgroupEstimates, dict[str, AnalysisData]]:
    """Every level's counts, with no estimates yet; and the rows of the levels that can give one."""
    unknown = rows.take(np.isnan(rows[name]))
    found = SubgroupEstimates(Estimates(Contents.of_subgroup(analysis, rows)), missing=unknown.count_participants())
    levels: dict[str, AnalysisData] = {}
    for label, members in rows.by_level(name).items():
        within = rows.take(members)
        found.sizes[label], found.arms[label] = within.count_participants(), count_arms(analysis, within)
        try:
            _require_rows(analysis, within)
            if analysis.model.repeated:
                require_arms_at_every_visit(analysis, rows, within.take(within.complete([str(analysis.model.outcome)])))
            levels[label] = within
        except FitFailure as failure:
            found.failures[label] = Failure.of(failure)
    return found, levels


def _require_rows(analysis: Analysis, rows: AnalysisData) -> None:
    if reason := _why_too_sparse(analysis, rows):
        raise FitFailure("sparse subgroup", reason)
    if effects_of(analysis).horizon:
        require_horizon(analysis, rows)


def _why_too_sparse(analysis: Analysis, rows: AnalysisData) -> str | None:
    if not len(rows):
        return "No one is in this subgroup."
    effects, model = effects_of(analysis), analysis.model
    # Only Firth's method, or a score interval with no regression, can judge an arm whose outcomes are all alike.
    if effects.method == "conditional":
        needs_events = model.on_separation != "firth"
    elif effects.method == "direct":
        needs_events = effects.measure == "rmst_difference"
    else:
        needs_events = uses_regression(analysis, rows) or not has_score_intervals(analysis, rows)
    for arm, count in count_arms(analysis, rows).items():
        if not count.n:
            return f"No one is in the arm ‘{arm}’."
        if effects.method != "conditional" and count.n < LEAST_ARM:
            return f"Fewer than {LEAST_ARM} are in the arm ‘{arm}’: too few for a standard error."
        if count.n < FEWEST_UNSOLVABLE and model.response is not BINARY:
            return f"Fewer than {FEWEST_UNSOLVABLE} are in the arm ‘{arm}’, whom an estimate would describe."
        if needs_events and count.events == 0:
            return f"There is no event in the arm ‘{arm}’."
        if needs_events and model.response is BINARY and count.events == count.outcomes:
            return f"Everyone in the arm ‘{arm}’ has the event."
    return None


def _fit_each(
    analysis: Analysis, design: Design, name: str, levels: dict[str, AnalysisData], found: SubgroupEstimates
) -> Arms | None:
    """A model for each level, since what confounds the effect in one need not do so alike in another."""
    fits: dict[str, Arms] = {}
    uneven, cautions = [], list[str]()
    for label, rows in levels.items():
        try:
            arms = estimate_arms(analysis, *within_level(analysis, design, rows), diagnose=True)
            require_errors(analysis, rows, arms)
        except FitFailure as failure:
            can_share = uses_regression(analysis, rows) and len(design.terms) > 1
            advice = " A plan with `effects.subgroup_models: shared` asks less of each level." if can_share else ""
            found.failures[label] = Failure(cause=failure.cause, message=failure.message + advice)
            continue
        fits[label] = arms
        if arms.weighting:
            balance = found.balance[label] = worst_balance(arms.weighting)
            if (balance.after or 0) > arms.weighting.imbalance:
                uneven.append(f"‘{label}’")
        else:
            where = f"Where {labelled(name, design)} is ‘{label}’"
            cautions += [f"{where}: {check.message}" for check in arms.checks if check.is_caution]
    if cautions:
        found.check = Check.of("Checks within subgroups", True, " ".join(cautions))
    if uneven:
        message = f"After weighting, the arms still differ where {labelled(name, design)} is {some_of(uneven)}."
        found.check = Check.of("Balance within subgroups", True, message)
    if fits and (survey := levels[next(iter(fits))].survey):
        occupied = np.concatenate([rows.survey.cluster for label in fits if (rows := levels[label]).survey])
        return Arms.in_domains(list(fits.values()), replace(survey, cluster=occupied).df)
    cluster = analysis.model.cluster
    clusters = [np.unique(levels[label][cluster]) for label in fits] if cluster else None
    return Arms.side_by_side(list(fits.values()), clusters) if fits else None


def _fit_together(
    analysis: Analysis, design: Design, rows: AnalysisData, name: str, found: SubgroupEstimates
) -> Arms | None:
    separate_slopes = effects_of(analysis).subgroup_models == "separate"
    try:
        arms = _one_model(analysis, design, rows, name, separate_slopes)
    except FitFailure as failure:
        found.estimates = Estimates(found.estimates.contents, failure=Failure.of(failure))
        return None
    if not separate_slopes and len(design.terms) > 1 and _rests_on_shared_slopes(analysis, design, rows, name, arms):
        message = (
            f"An effect within {labelled(name, design)} moves by over a standard error if each level has its own "
            "slopes for the other terms. These estimates share them, so an interaction may be confounding."
        )
        found.check = Check.of("Slopes within subgroups", True, message)
    return arms


def _one_model(analysis: Analysis, design: Design, rows: AnalysisData, name: str, separate_slopes: bool) -> Arms:
    design, rows = across_levels(analysis, design, rows, name, separate_slopes)
    return estimate_arms(analysis, design, rows, groups=list(rows.by_level(name).values()))


def _rests_on_shared_slopes(analysis: Analysis, design: Design, rows: AnalysisData, name: str, shared: Arms) -> bool:
    try:
        separate = _one_model(analysis, design, rows, name, separate_slopes=True)
    except FitFailure:
        return False
    measure, differences = measure_of(analysis), differences_of(analysis, rows)
    (one, _), (other, root) = (arms.contrasts(measure, differences) for arms in (shared, separate))
    return bool((np.abs(one - other) > np.linalg.norm(root, axis=-1)).any())


def _profile_test(arms: Arms, weights: Floats) -> JointTest | None:
    if not arms.firth:
        return None
    fit = arms.firth.fitted.fit
    assert fit.firth
    deviance = fit.firth.deviance_without(weights @ np.concatenate(arms.firth.weights) @ fit.to_parameters)
    return chi_squared_test(deviance, len(weights)).replace(test="penalised_likelihood_ratio")
