"""One analysis's fit, as results.json holds it. Imputed rows are a stack, for which estimates are pooled."""

from prespec.data.analysis_data import AnalysisData
from prespec.effects.analyse import EffectEstimates, estimate_effects
from prespec.effects.pooled import effects_result
from prespec.errors import FitFailure
from prespec.estimation.bind import outcome_of
from prespec.estimation.checks import check, check_model
from prespec.estimation.design import Design
from prespec.estimation.diagnostics.diagnose import diagnose
from prespec.estimation.estimate import FittedRegression
from prespec.estimation.levels import empty_level_decisions, require_exposure_levels
from prespec.estimation.strata import require_variation_within_strata
from prespec.files import Record, plain
from prespec.imputation.pooled import estimate_pooled
from prespec.imputation.stack import completed
from prespec.plan.schema.plan import Analysis
from prespec.plan.traits import has_inference, is_weighted, needs_regression
from prespec.results.decisions import Decision
from prespec.strategy.context import Context
from prespec.strategy.fitted import FittedModel


def fit_analysis(context: Context) -> Record:
    analysis = context.analysis
    empty = list(empty_level_decisions(analysis.model, context.rows, context.empty_levels))
    record = _fit(context, list(empty))
    if empty:
        record["empty_levels"] = {each.details["variable"]: each.details["levels"] for each in empty}
        record["terms"] = list(analysis.model.all_terms)  # without any that had one level left
    return record


def _fit(context: Context, log: list[Decision]) -> Record:
    analysis = context.analysis
    if has_inference(analysis):
        require_exposure_levels(analysis.model, context.rows)
    if has_inference(analysis) and not analysis.selection:
        require_variation_within_strata(analysis.model, context.rows)
    try:
        fitted = context.fit(log)
    except FitFailure as failure:
        if failure.cause not in ("separation", "no variation in the outcome") or not _needs_no_regression(analysis):
            raise
        return _effects_alone(context, failure, log)
    record = _size(context, fitted.rows)
    record |= _inferred(context, fitted, log) if has_inference(analysis) else _shrunken(context, fitted)
    details = plain({key: value for key, value in vars(fitted.details).items() if value})
    checks = record.get("checks", []) + details.get("checks", [])
    record = details | record | {"checks": checks, "decisions": [decision.to_json() for decision in log]}
    if analysis.missing.method == "impute":
        from prespec.analysis.imputed import complete_cases, monte_carlo_checks

        record["imputation"]["complete_cases"] = complete_cases(context, fitted)
        record["checks"] += monte_carlo_checks(record)
    if not has_inference(analysis) or context.plan.intent == "prediction":
        from prespec.strategy.export import export_model

        record["equation"] = export_model(context.plan, analysis, fitted).to_json()
    return record


def _needs_no_regression(analysis: Analysis) -> bool:
    learns = analysis.selection or analysis.components or analysis.validation or analysis.missing.method == "impute"
    return not needs_regression(analysis) and not learns


def _effects_alone(context: Context, failure: FitFailure, log: list[Decision]) -> Record:
    """Where the outcome regression only stands beside the effects, they do not fail with it."""
    analysis, rows = context.analysis, context.rows
    design = Design.of(analysis.model.all_terms, context.variables, analysis.model.shape).placed(rows)
    estimates = estimate_effects(analysis, design, rows)
    effects = effects_result(analysis, [estimates])
    if any(contrast.p is None for contrast in effects.contrasts.values()):
        raise failure
    message = f"It has no estimates, and the effects do not need it. {failure.message}"
    checks = [*estimates.checks, check("Outcome regression", True, message)]
    record = {"coefficients": {}, "effects": effects, "checks": checks, "decisions": [each.to_json() for each in log]}
    return _size(context, rows) | plain(record)


def _size(context: Context, rows: AnalysisData) -> Record:
    """Where outcomes are imputed, the events are the mean over the imputations."""
    model = context.analysis.model
    events = round(float(rows.weights @ outcome_of(model, rows))) if model.has_events else None
    return {"n": round(float(rows.weights.sum())), "events": events}


def _shrunken(context: Context, fitted: FittedModel) -> Record:
    """Shrinkage biases coefficients on purpose, so they get no intervals or p-values."""
    if fitted.regression is None:
        return {"coefficients": {}}
    return {
        "coefficients": {name: {"estimate": value} for name, value in fitted.regression.coefficients.items()},
        "checks": _checks(context, fitted),
    }


def _inferred(context: Context, fitted: FittedModel, log: list[Decision]) -> Record:
    assert fitted.regression
    analysis, effects = context.analysis, list[EffectEstimates]()

    def visit(estimate: FittedRegression) -> None:
        if analysis.effects:
            effects.append(estimate_effects(analysis, estimate.design, estimate.rows, estimate))

    estimate = estimate_pooled(analysis, fitted.regression.design, fitted.rows, visit)
    record: Record = estimate.result().to_json()
    diagnostics = diagnose(analysis, estimate).to_json()
    if cut_points := estimate.cut_points():
        record["cut_points"] = plain(cut_points)
    if exposure := estimate.exposure_effect():
        record["exposure"] = exposure.to_json()
    if needs_regression(analysis):
        log += estimate.decisions()
    if is_weighted(analysis):
        # The effects bring the checks of the analysis that is used. The regression's would mislead.
        shown = {key: diagnostics[key] for key in ("signs", "kaplan_meier") if key in diagnostics}
        record |= {"checks": [], "diagnostics": shown | {"checks": []}}
    else:
        record |= {"checks": _checks(context, fitted), "diagnostics": diagnostics}
    if analysis.selection:
        from prespec.selection.full_model import full_model

        beside = full_model(analysis, _candidates(context, fitted), fitted.rows)
        record["selection"] = plain(fitted.details.selection) | {"full_model": beside}
    if effects:
        record["effects"] = effects_result(analysis, effects).to_json()
        record["checks"] += plain(effects[0].checks)
    return record


def _checks(context: Context, fitted: FittedModel) -> list[Record]:
    return plain(check_model(context.analysis, _candidates(context, fitted), next(completed(fitted.rows))))


def _candidates(context: Context, fitted: FittedModel) -> Design:
    """Every term that was open to the model: it is these, not the few selected, that the events must support."""
    assert fitted.regression
    return Design.of(context.analysis.model.all_terms, context.variables, fitted.regression.design.shape)
