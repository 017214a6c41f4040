"""One analysis's fit, as results.json holds it. Imputed rows are a stack, for which estimates are pooled."""

from prespec.decisions import Decision
from prespec.effects.estimate import effect_quantities
from prespec.effects.pooled import pooled_effects
from prespec.effects.quantities import Quantities
from prespec.files import Record
from prespec.imputation.pooled import estimate_pooled
from prespec.imputation.stack import completed
from prespec.models.checks import check_model
from prespec.models.design import Design
from prespec.models.diagnostics.diagnose import diagnose
from prespec.models.estimate import Estimate
from prespec.models.families.bind import bind_family
from prespec.plan.schema.effects import has_inference
from prespec.strategy.context import Context
from prespec.strategy.learnt import Learnt


def fit_analysis(context: Context) -> Record:
    analysis, log = context.analysis, list[Decision]()
    learnt = context.learn(log)
    record = _size(context, learnt) | (_inferred if has_inference(analysis) else _shrunken)(context, learnt)
    checks = record.get("checks", []) + learnt.record.get("checks", [])
    record = learnt.record | record | {"checks": checks, "decisions": [decision.record() for decision in log]}
    if analysis.missing.method == "impute":
        from prespec.analysis.imputed import complete_cases, monte_carlo_checks

        record["imputation"]["complete_cases"] = complete_cases(context, learnt)
        record["checks"] += monte_carlo_checks(record)
    if not has_inference(analysis) or context.plan.intent == "prediction":
        from prespec.prediction.export import export_model

        record["equation"] = export_model(context.plan, analysis, learnt)
    return record


def _size(context: Context, learnt: Learnt) -> Record:
    """Where outcomes are imputed, the events are the mean over the imputations."""
    family = bind_family(context.analysis.model, learnt.rows)
    return {"n": round(float(family.n)), "events": None if family.events is None else round(family.events)}


def _shrunken(context: Context, learnt: Learnt) -> Record:
    """Shrinkage biases coefficients on purpose, so they get no intervals or p-values."""
    if learnt.regression is None:
        return {"coefficients": learnt.record.get("coefficients", {})}
    return {
        "coefficients": {name: {"estimate": value} for name, value in learnt.regression.coefficients.items()},
        "checks": _checks(context, learnt),
    }


def _inferred(context: Context, learnt: Learnt) -> Record:
    assert learnt.regression
    analysis, effects = context.analysis, list[Quantities]()

    def visit(estimate: Estimate) -> None:
        if analysis.effects:
            effects.append(effect_quantities(analysis, estimate))

    estimate = estimate_pooled(analysis, learnt.regression.design, learnt.rows, visit)
    record: Record = estimate.record() | {
        "checks": _checks(context, learnt),
        "diagnostics": diagnose(analysis, estimate, estimate.fit.rows),
    }
    if analysis.selection:
        from prespec.selection.full_model import full_model

        beside = full_model(analysis, _candidates(context, learnt), learnt.rows)
        record["selection"] = learnt.record["selection"] | {"full_model": beside}
    if effects:
        record["effects"] = pooled_effects(analysis, effects)
        record["checks"] += record["effects"].pop("checks")
    return record


def _checks(context: Context, learnt: Learnt) -> list[Record]:
    return check_model(context.analysis, _candidates(context, learnt), next(completed(learnt.rows)))


def _candidates(context: Context, learnt: Learnt) -> Design:
    """Every term that was open to the model: it is these, not the few selected, that the events must support."""
    assert learnt.regression
    return Design.of(context.analysis.model.all_terms, context.variables, learnt.regression.design.shape)
