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
    if analysis.missing.method == "impute":
        from prespec.analysis.imputed import fit_imputed

        record = fit_imputed(context, log)
    else:
        record = fit_complete(context, log)
    return record | {"decisions": [decision.record() for decision in log]}


def fit_complete(context: Context, log: list[Decision]) -> Record:
    analysis = context.analysis
    learnt = context.learn(log)
    events = bind_family(analysis.model, learnt.rows).events
    record = {"n": len(learnt.rows), "events": events and round(events)}
    if analysis.penalty or analysis.shrinkage or analysis.averaging:
        record |= _shrunken(learnt)
    else:
        record |= _inferred(context, learnt, log)
    if analysis.selection:
        from prespec.selection.full_model import full_model

        learnt.record["selection"]["full_model"] = full_model(analysis, _candidates(context, learnt), learnt.rows)
    return record | learnt.record


def _shrunken(learnt: Learnt) -> Record:
    """Shrinkage biases coefficients on purpose, so they get no intervals or p-values."""
    coefficients = learnt.regression.coefficients if learnt.regression else {}
    return {"coefficients": {name: {"estimate": value} for name, value in coefficients.items()}}


def _inferred(context: Context, learnt: Learnt, log: list[Decision]) -> Record:
    assert learnt.regression
    analysis, design = context.analysis, learnt.regression.design
    estimate = estimate_model(analysis, design, learnt.rows)
    record = estimate.record() | {
        "checks": check_model(analysis, design, learnt.rows),
        "diagnostics": diagnose(analysis, estimate, learnt.rows),
    }
    if analysis.effects:
        from prespec.effects.estimate import estimate_effects

        record["effects"] = estimate_effects(analysis, estimate, learnt.rows, log)
    return record


def _candidates(context: Context, learnt: Learnt) -> Design:
    assert learnt.regression
    return Design.of(context.analysis.model.all_terms, context.variables, learnt.regression.design.shape)
