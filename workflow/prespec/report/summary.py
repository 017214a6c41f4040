"""The primary result in plain sentences, for the end of a run and for the synopsis."""

from prespec.files import Record
from prespec.plan.schema.model import parts
from prespec.plan.terms import coefficient_names
from prespec.report import numbers
from prespec.report.context import Report, Reported
from prespec.report.words import MODELS, Scale, capitalised, listed, sentence

_MOST_NAMED = 6
_DIFFERENCES = {"linear": "mean", "logistic": "risk", "poisson": "rate", "negative_binomial": "rate"}


def primary_result(results: Record) -> str:
    return primary_sentences(Report(results))


def primary_sentences(report: Report) -> str:
    analysis = report.primary
    if not analysis.results:
        scenarios = numbers.counted(len(report.results.get("simulation") or ()), "scenario")
        return f"The plan’s strategy was simulated in {scenarios}; no data were analysed."
    if analysis.failure:
        return f"The primary analysis gave no estimate. {sentence(analysis.failure['message'])}"
    if analysis.spec.model.exposure and (effect := _effect(report, analysis)):
        return f"{effect} {_adjustment(report, analysis)}"
    fitted = "An average of models was fitted" if analysis.spec.averaging else f"Fitted: {report.model(analysis)}"
    return " ".join(filter(None, [f"{fitted} ({analysis.size}).", _performance(analysis)]))


def _effect(report: Report, analysis: Reported) -> str | None:
    model = analysis.spec.model
    exposure, outcome = model.exposure or "", report.label(model.outcome or "", unit=True)
    scale, effects = analysis.scale, analysis.spec.effects
    if effects and (contrasts := (analysis.results.get("effects") or {}).get("contrasts")):
        if effects.method != "conditional":
            name = f"{effects.method} {_DIFFERENCES.get(model.family, 'mean')} difference"
            scale = Scale(name, name, ratio=False)
        estimates = {f"{report.label(exposure)}: {name}": each for name, each in contrasts.items()}
        return _estimates(
            outcome, scale, {name.replace(" - ", " vs "): each for name, each in estimates.items()}, analysis
        )
    products = [term for term in analysis.terms if term != exposure and exposure in parts(term)]
    if products:
        # Beside a product, the exposure's own coefficient is its effect at zero of the other variable.
        others = report.terms(
            list(dict.fromkeys(name for term in products for name in parts(term) if name != exposure))
        )
        return (
            f"The model lets the {scale.name} for {report.label(exposure)} vary with {others}: no one number gives it."
        )
    if exposure in model.shape:
        test = analysis.results.get("tests", {}).get(exposure)
        overall = f" (test of the whole curve: {numbers.p_statement(test['p'])})" if test else ""
        return f"{capitalised(report.label(exposure))} is related to {outcome} by a fitted curve{overall}."
    coefficients = analysis.results.get("coefficients", {})
    names = [name for name in coefficient_names(exposure, report.variables, {}) if name in coefficients]
    return _estimates(outcome, scale, {report.coefficient(name): coefficients[name] for name in names}, analysis)


def _estimates(outcome: str, scale: Scale, estimates: dict[str, Record], analysis: Reported) -> str | None:
    shown = [f"{_estimate(scale, each, analysis)} for {name}" for name, each in estimates.items()]
    if len(shown) > _MOST_NAMED:
        shown[_MOST_NAMED - 1 :] = [f"as the report gives it for {len(shown) - _MOST_NAMED + 1} more comparisons"]
    return f"{capitalised(outcome)}: the {scale.name} was {listed(shown)}." if shown else None


def _estimate(scale: Scale, effect: Record, analysis: Reported) -> str:
    estimate, limits = scale.cells(effect)
    details = [f"{analysis.level} CI {limits}"] if limits != numbers.DASH else []
    details += [numbers.p_statement(effect["p"])] if effect.get("p") is not None else []
    return f"{estimate} ({'; '.join(details)})" if details else estimate


def _adjustment(report: Report, analysis: Reported) -> str:
    model = analysis.spec.model
    others = [term for term in analysis.terms if model.exposure not in parts(term)]
    named = report.terms(others) if len(others) <= _MOST_NAMED else numbers.counted(len(others), "term")
    adjusted = f"adjusted for {named}" if others else "unadjusted"
    chosen = (
        " The data chose the terms, so the interval and p-value are exploratory." if analysis.is_exploratory else ""
    )
    return f"{capitalised(MODELS[model.family])}, {adjusted}; {analysis.size}.{chosen}"


def _performance(analysis: Reported) -> str:
    validation = analysis.results.get("validation") or {}
    schemes = (
        ("bootstrap", "corrected", "Corrected for optimism"),
        ("cross_validation", "estimate", "In cross-validation"),
    )
    for scheme, key, words in schemes:
        for metric, name in (("auc", "the AUC"), ("c_index", "the C-index"), ("r2", "R²")):
            if (value := (validation.get(scheme) or {}).get(metric, {}).get(key)) is not None:
                return f"{words}, {name} was {numbers.fixed(value, 3)}."
    r2 = analysis.results.get("fit", {}).get("r2") if analysis.spec.model.family == "linear" else None
    return "" if r2 is None else f"In these rows R² was {numbers.fixed(r2, 3)}."
