"""The defaults that depend on other keys."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from prespec.families.responses import CONTINUOUS, COUNT
from prespec.plan.schema.base import PlanSection
from prespec.plan.schema.effects import Effects, Pair
from prespec.plan.schema.missing import DEFAULTS, Departure, Missing, Shift, TippingPoint
from prespec.plan.schema.model import Model
from prespec.plan.schema.multiplicity import Hypothesis, Multiplicity
from prespec.plan.schema.plan import Analysis, Plan
from prespec.plan.schema.prediction import METHOD_OF_OPTION, Averaging, Candidate, Penalty
from prespec.plan.schema.selection import Selection
from prespec.plan.schema.sensitivity import Sensitivity
from prespec.plan.schema.simulation import DEFAULT_NOISE_SD, Scenario, Simulation
from prespec.plan.sub_analyses import candidate_analysis
from prespec.plan.traits import (
    contrast_pairs,
    effect_measures,
    has_binary_outcome,
    has_inference,
    is_tuned_by_folds,
    may_keep_both_errors,
    needs_regression,
    simulated_responses,
)

Resolved = TypeVar("Resolved", bound=PlanSection)


def resolved(section: Resolved, plan: Plan, analysis: Analysis) -> Resolved:
    """The section with its defaults filled in. It must have passed its checks."""
    fill = _DEPENDENT_DEFAULTS.get(type(section))
    return cast(Resolved, fill(section, plan, analysis)) if fill else section


def _model(model: Model, plan: Plan, analysis: Analysis) -> Model:
    defaults = {}
    if "ties" in model.type.options and not model.ties:
        defaults["ties"] = "breslow" if analysis.penalty or model.type.subdistribution else "efron"
    if model.cluster and not model.cluster_errors:
        defaults["cluster_errors"] = "cr2"
    if plan.survey:  # whose design gives the errors
        return model.replace(**defaults)
    needs_robust = model.type.subdistribution or (model.response is COUNT and has_binary_outcome(plan, model))
    if model.is_robust or (needs_robust and "standard_errors" not in model.model_fields_set):
        defaults["standard_errors"] = "robust"
    elif model.dispersion_finding and "standard_errors" not in model.model_fields_set:
        defaults["standard_errors"] = _errors_under_a_dispersion_rule(model, plan, analysis)
    return model.replace(**defaults)


def _errors_under_a_dispersion_rule(model: Model, plan: Plan, analysis: Analysis) -> str:
    if model.random and not model.type.equidispersed:
        return "by_dispersion" if model.exposure and model.small_sample == "corrected" else "model"
    if model.type.least_squares:
        is_used = has_inference(analysis) and needs_regression(analysis) and not model.repeated
        return "by_dispersion" if is_used else "model"
    if not (has_inference(analysis) or model.exposure):
        return "model"
    return "both" if may_keep_both_errors(plan, analysis) else "by_dispersion"


def _effects(effects: Effects, plan: Plan, analysis: Analysis) -> Effects:
    conditional = effects.method == "conditional"
    plain = conditional or plan.survey or analysis.model.cluster_errors == "sandwich"
    return effects.replace(
        interval=effects.interval or ("wald" if plain else "score"),
        subgroup_models=effects.subgroup_models or ("shared" if conditional else "separate"),
        measure=effects.measure or effect_measures(effects, plan, analysis)[0],
        contrasts=contrast_pairs(plan, analysis),
        visit=effects.visit or (plan.variables[analysis.model.visit].labels[-1:] if analysis.model.visit else ()),
    )


def _departure(departure: Departure, plan: Plan, analysis: Analysis) -> Departure:
    return departure.replace(variable=departure.variable or analysis.model.outcome)


def _missing(missing: Missing, plan: Plan, analysis: Analysis) -> Missing:
    if missing.method == "complete_case":
        return missing
    shift = missing.shift and resolved(missing.shift, plan, analysis)
    if analysis.imputes_visits:
        count = (missing.imputations or DEFAULTS["imputations"]) if missing.method == "impute" else None
        return missing.replace(assumption=missing.assumption or "mar", imputations=count, shift=shift)
    counts = {key: getattr(missing, key) or default for key, default in DEFAULTS.items()}
    if not missing.resample_imputations:
        counts["resample_imputations"] = min(counts["resample_imputations"], counts["imputations"])
    has_weights = analysis.effects and analysis.effects.method in ("weighted", "doubly_robust")
    return missing.replace(
        **counts,
        variance=(missing.variance or "corrected") if has_weights else None,
        tuning=(missing.tuning or "charged") if is_tuned_by_folds(analysis) else None,
        predictors=missing.predictors or "compatible",
        outcome=missing.outcome or "residuals",
        new_rows=missing.new_rows or "equations",
        shift=shift,
    )


def _hypothesis(hypothesis: Hypothesis, plan: Plan, analysis: Analysis) -> Hypothesis:
    return hypothesis.replace(
        contrast=tested_contrast(hypothesis, plan, analysis), against=hypothesis.against or "no_effect"
    )


def tested_contrast(hypothesis: Hypothesis, plan: Plan, analysis: Analysis) -> Pair | None:
    if hypothesis.contrast or hypothesis.coefficient or hypothesis.term:
        return hypothesis.contrast
    pairs = contrast_pairs(plan, analysis)
    return pairs[0] if len(pairs) == 1 else None


def _multiplicity(multiplicity: Multiplicity, plan: Plan, analysis: Analysis) -> Multiplicity:
    hypotheses = tuple(resolved(each, plan, plan.analysis(each.analysis)) for each in multiplicity.hypotheses)
    return multiplicity.replace(
        hypotheses=hypotheses, alpha=multiplicity.alpha or analysis_alphas(multiplicity, plan)[0]
    )


def analysis_alphas(multiplicity: Multiplicity, plan: Plan) -> list[float]:
    named = {hypothesis.analysis for hypothesis in multiplicity.hypotheses}
    return sorted({each.inference.alpha for each in plan.analyses if each.id in named})


def _penalty(penalty: Penalty, plan: Plan, analysis: Analysis) -> Penalty:
    return penalty.replace(folds=penalty.folds or 10) if penalty.is_tuned else penalty


def with_method_defaults(candidate: Candidate, analysis: Analysis) -> Candidate:
    leaf = 5 if analysis.model.response is CONTINUOUS else 10
    defaults = {"penalty": Penalty.model_validate({}), "knots": 4, "trees": 200, "leaf": leaf}
    own = {
        key: getattr(candidate, key) or value
        for key, value in defaults.items()
        if METHOD_OF_OPTION[key] == candidate.method
    }
    return candidate.replace(**own)


def _candidate(candidate: Candidate, plan: Plan, analysis: Analysis) -> Candidate:
    filled = with_method_defaults(candidate, analysis)
    alone = candidate_analysis(filled, analysis)
    nested = {key: resolved(section, plan, alone) for key, section in filled if isinstance(section, PlanSection)}
    return filled.replace(**nested)


def _averaging(averaging: Averaging, plan: Plan, analysis: Analysis) -> Averaging:
    candidates = tuple(resolved(candidate, plan, analysis) for candidate in averaging.candidates)
    folds = (averaging.folds or 10) if averaging.weights == "stacking" else None
    return averaging.replace(candidates=candidates, folds=folds)


def _selection(selection: Selection, plan: Plan, analysis: Analysis) -> Selection:
    defaults = {
        key: value for key, value in selection.options(analysis.model).items() if getattr(selection, key) is None
    }
    return selection.replace(**defaults).replace(force=selection.forced_terms(analysis.model))


def _sensitivity(sensitivity: Sensitivity, plan: Plan, analysis: Analysis) -> Sensitivity:
    shifts = sensitivity.tipping_point and resolved(sensitivity.tipping_point, plan, analysis)
    return sensitivity.replace(tipping_point=shifts)


def _scenario(scenario: Scenario, plan: Plan, analysis: Analysis) -> Scenario:
    responses = simulated_responses(plan)
    shares = (each.event_share for each in responses if each.event_share)
    noise_sd = (scenario.noise_sd or DEFAULT_NOISE_SD) if CONTINUOUS in responses else None
    return scenario.replace(noise_sd=noise_sd, event_share=scenario.event_share or next(shares, None))


def _simulation(simulation: Simulation, plan: Plan, analysis: Analysis) -> Simulation:
    return simulation.replace(scenarios=tuple(resolved(each, plan, analysis) for each in simulation.scenarios))


_DEPENDENT_DEFAULTS: dict[type[PlanSection], Callable[[Any, Plan, Analysis], PlanSection]] = {
    Model: _model,
    Effects: _effects,
    Missing: _missing,
    Hypothesis: _hypothesis,
    Multiplicity: _multiplicity,
    Penalty: _penalty,
    Candidate: _candidate,
    Averaging: _averaging,
    Selection: _selection,
    Sensitivity: _sensitivity,
    Scenario: _scenario,
    Simulation: _simulation,
    TippingPoint: _departure,
    Shift: _departure,
}
