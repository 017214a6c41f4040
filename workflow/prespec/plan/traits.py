"""What follows from several sections of an analysis together."""

import math
from collections.abc import Mapping

from prespec.families.responses import COUNT, RISK_MEASURES, Measure, ResponseType
from prespec.plan.schema.effects import Effects, Pair, is_ratio
from prespec.plan.schema.inference import Equivalence, Margin
from prespec.plan.schema.model import Model
from prespec.plan.schema.plan import Analysis, Plan
from prespec.plan.schema.power import PowerCalculation
from prespec.plan.schema.prediction import Penalty
from prespec.plan.schema.simulation import Scenario
from prespec.plan.schema.variables import Variable


def has_inference(analysis: Analysis) -> bool:
    return not (analysis.penalty or analysis.shrinkage or analysis.averaging or analysis.model.keeps_published)


def may_keep_both_errors(plan: Plan, analysis: Analysis) -> bool:
    """Only a plain table of a Poisson model's coefficients does: nothing is pooled, or decided from its tests."""
    model, hypotheses = analysis.model, plan.multiplicity.hypotheses if plan.multiplicity else ()
    is_tested = any(each.analysis == analysis.id for each in hypotheses)
    is_plain = not (model.exposure or model.random or is_tested or analysis.missing.method == "impute")
    return model.type.equidispersed and is_plain


def is_adjusted(analysis: Analysis) -> bool:
    return len(analysis.model.all_terms) > 1 or bool(analysis.model.strata)


def has_crude_effects(analysis: Analysis) -> bool:
    """Repeated measures show the observed means at each visit instead."""
    return is_adjusted(analysis) and not analysis.model.repeated


def participant_groupings(analysis: Analysis, variables: Mapping[str, Variable]) -> dict[str, str]:
    """The variables that must be the same at all of a participant's visits, each with what it then gives them."""
    model, groupings = analysis.model, dict.fromkeys(analysis.effects.subgroups if analysis.effects else (), "subgroup")
    groupings |= dict.fromkeys(model.pool_below, "site or stratum")
    if model.grouping:
        groupings[model.grouping] = "cluster"
    if analysis.sensitivity and analysis.sensitivity.leave_out:
        groupings[analysis.sensitivity.leave_out] = "centre"
    if model.exposure and variables[model.exposure].labels:
        groupings[model.exposure] = "arm"
    return groupings


def is_weighted(analysis: Analysis) -> bool:
    return bool(analysis.effects and analysis.effects.method == "weighted")


def is_direct(analysis: Analysis) -> bool:
    return bool(analysis.effects and analysis.effects.method == "direct")


def describes_survival(analysis: Analysis) -> bool:
    """Whether the effects have each arm's quartiles and landmark rates."""
    effects = analysis.effects
    if effects and analysis.model.competing:  # which has no quartiles
        return bool(effects.landmarks)
    return bool(effects and analysis.model.follow_up and (is_direct(analysis) or effects.test or effects.landmarks))


def is_corrected(analysis: Analysis) -> bool:
    """Whether the effects' influence-function errors allow for a small number of rows or clusters."""
    if analysis.model.cluster:
        return analysis.model.cluster_errors != "sandwich"
    return bool(analysis.effects and analysis.effects.interval == "score")


def compares_proportions(analysis: Analysis) -> bool:
    """Whether the effects are those of the arms' observed proportions, with no adjustment."""
    effects = analysis.effects
    if not effects or effects.interval != "score" or is_adjusted(analysis):
        return False
    if effects.randomised_within or effects.loss_weights:
        return False
    return effects.measure in RISK_MEASURES and not (effects.horizon or analysis.model.is_gee)


def needs_regression(analysis: Analysis) -> bool:
    """Whether the effects rest on a regression of the outcome."""
    return not (is_weighted(analysis) or is_direct(analysis) or compares_proportions(analysis))


def has_wald_contrasts(analysis: Analysis) -> bool:
    """Whether each contrast's test and interval follow from its standard error. Its effects are resolved."""
    effects = analysis.effects
    if not effects or effects.test or is_direct(analysis) or effects.scores(exposure_has_levels=True):
        return False
    return not has_profile_intervals(analysis)


def has_profile_intervals(analysis: Analysis) -> bool:
    """Whether the contrasts may come from Firth's fallback."""
    is_conditional = bool(analysis.effects and analysis.effects.method == "conditional")
    return is_conditional and analysis.model.on_separation == "firth"


def margin_values(margin: Margin | Equivalence) -> tuple[float, ...]:
    """The margins on the scale of the estimates: logarithms, for a ratio."""
    return tuple(map(math.log, margin.values)) if is_ratio(margin.measure) else margin.values


def assumed_effect(size: PowerCalculation, measure: Measure) -> float:
    """The true effect behind a sample size, on this measure; a ratio as its logarithm."""
    if size.difference is not None:
        return size.difference
    treated, control = size.risks or size.rates or (size.hazard_ratio or 1, 1)
    if measure == "odds_ratio":
        treated, control = treated / (1 - treated), control / (1 - control)
    return math.log(treated / control) if is_ratio(measure) else treated - control


def contrast_pairs(plan: Plan, analysis: Analysis) -> tuple[Pair, ...]:
    """Those that the effects state, or else each level against the first. None without effects."""
    if not analysis.effects:
        return ()
    labels = exposure_labels(plan, analysis)
    return analysis.effects.contrasts or tuple((label, labels[0]) for label in labels[1:])


def has_binary_outcome(plan: Plan, model: Model) -> bool:
    outcome = plan.variables.get(model.outcome or "")
    return outcome is not None and outcome.type == "binary"


def effect_measures(effects: Effects, plan: Plan, analysis: Analysis) -> tuple[Measure, ...]:
    """The measures that the method can give, the default first."""
    return measures_for_outcome(effects, analysis, has_binary_outcome(plan, analysis.model))


def measures_for_outcome(effects: Effects, analysis: Analysis, binary_outcome: bool) -> tuple[Measure, ...]:
    model = analysis.model
    if effects.method == "direct":
        is_risk_or_rate = model.response is COUNT and (binary_outcome or model.time)
        return () if is_risk_or_rate else model.response.direct_measures
    own, marginal = model.type.measure, model.response.marginal_measures
    if model.response is COUNT and binary_outcome and not model.time:
        own, marginal = "risk_ratio", RISK_MEASURES
    lacks_horizon = model.response.is_censored and (effects.method, effects.horizon) == ("weighted", None)
    if effects.method == "conditional" or lacks_horizon or not marginal:
        return (own,) if own else ()
    return marginal


def reported_measures(analysis: Analysis, binary_outcome: bool) -> tuple[Measure, ...]:
    """All that the method gives; but a risk and a restricted mean compare different things, so only one of those."""
    effects = analysis.effects
    assert effects and effects.measure
    if is_direct(analysis) and effects.horizon:
        return (effects.measure,)
    return measures_for_outcome(effects, analysis, binary_outcome)


def exposure_labels(plan: Plan, analysis: Analysis) -> tuple[str, ...]:
    variable = plan.variables.get(analysis.model.exposure or "")
    return variable.labels if variable else ()


def unpenalised_terms(penalty: Penalty, analysis: Analysis) -> tuple[str, ...]:
    return tuple(term for term in analysis.model.all_terms if term in (*penalty.force, analysis.model.exposure))


def stand_in_predictors(scenario: Scenario, analysis: Analysis) -> dict[str, str]:
    """The predictor that stands for the exposure, and for each forced term: its namesake, or the first free."""
    named = dict.fromkeys(kept_terms(analysis))
    free = (name for name in scenario.names if name not in named)
    return {term: term if term in scenario.names else next(free) for term in named}


def kept_terms(analysis: Analysis) -> list[str]:
    forced = (term for section in (analysis.selection, analysis.penalty) if section for term in section.force)
    return [term for term in (analysis.model.exposure, *forced) if term]


def simulated_responses(plan: Plan) -> list[ResponseType]:
    return list(dict.fromkeys(each.model.response for each in plan.analyses if each.model.type.simulation))


def has_forest(analysis: Analysis) -> bool:
    return bool(analysis.averaging and any(each.method == "forest" for each in analysis.averaging.candidates))


def is_tuned_by_folds(analysis: Analysis) -> bool:
    """Whether cross-validation chooses a penalty, or an average's weights."""
    if averaging := analysis.averaging:
        penalties = (each.penalty or Penalty() for each in averaging.candidates if each.method == "penalised")
        return averaging.weights == "stacking" or any(each.is_tuned for each in penalties)
    return bool(analysis.penalty and analysis.penalty.is_tuned)


def recalibrates_r2(analysis: Analysis) -> bool:
    """Whether the bootstrap takes Nagelkerke's R² as rms::validate does. That would undo any planned shrinkage."""
    return analysis.model.response.predicts_probabilities and has_inference(analysis)
