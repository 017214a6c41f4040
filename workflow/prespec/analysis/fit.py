"""One analysis's fit, as results.json holds it."""

from prespec.decisions import Decision
from prespec.files import Record
from prespec.models.checks import check_model
from prespec.models.design import Design
from prespec.models.diagnostics.diagnose import diagnose
from prespec.models.estimate import estimate_model
from prespec.models.families.bind import bind_family
from prespec.strategy.context import Context
from prespec.strategy.learnt import Learnt


def fit_analysis(context: Context) -> Record:
    analysis, log = context.analysis, list[Decision]()
    learnt = context.learn(log)
    shrunken = analysis.penalty or analysis.shrinkage or analysis.averaging
    if analysis.missing.method == "impute":
        from prespec.analysis.imputed import report_imputed

        record = report_imputed(context, learnt, log)
    else:
        record = _size(context, learnt) | (_shrunken(context, learnt) if shrunken else _inferred(context, learnt, log))
    checks = record.get("checks", []) + learnt.record.get("checks", [])
    record = learnt.record | record | {"checks": checks, "decisions": [decision.record() for decision in log]}
    if shrunken or context.plan.intent == "prediction":
        from prespec.prediction.export import export_model

        record["equation"] = export_model(context.plan, analysis, learnt)
    return record


def _size(context: Context, learnt: Learnt) -> Record:
    events = bind_family(context.analysis.model, learnt.rows).events
    return {"n": len(learnt.rows), "events": None if events is None else round(events)}


def _shrunken(context: Context, learnt: Learnt) -> Record:
    """Shrinkage biases coefficients on purpose, so they get no intervals or p-values."""
    if learnt.regression is None:
        return {"coefficients": learnt.record.get("coefficients", {})}
    return {
        "coefficients": {name: {"estimate": value} for name, value in learnt.regression.coefficients.items()},
        "checks": check_model(context.analysis, _candidates(context, learnt), learnt.rows),
    }


def _inferred(context: Context, learnt: Learnt, log: list[Decision]) -> Record:
    assert learnt.regression
    analysis, design = context.analysis, learnt.regression.design
    estimate = estimate_model(analysis, design, learnt.rows)
    record = estimate.record() | {
        "checks": check_model(analysis, _candidates(context, learnt), learnt.rows),
        "diagnostics": diagnose(analysis, estimate, learnt.rows),
    }
    if analysis.selection:
        from prespec.selection.full_model import full_model

        beside = full_model(analysis, _candidates(context, learnt), learnt.rows)
        record["selection"] = learnt.record["selection"] | {"full_model": beside}
    if analysis.effects:
        from prespec.effects.estimate import estimate_effects

        record["effects"] = estimate_effects(analysis, estimate)
        record["checks"] += record["effects"].pop("checks")
    return record


def _candidates(context: Context, learnt: Learnt) -> Design:
    """Every term that was open to the model: it is these, not the few selected, that the events must support."""
    assert learnt.regression
    return Design.of(context.analysis.model.all_terms, context.variables, learnt.regression.design.shape)
