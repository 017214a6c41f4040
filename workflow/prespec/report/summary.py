"""The primary result in plain sentences, for the end of a run and for the synopsis."""

from prespec.files import Record
from prespec.plan.schema.model import parts
from prespec.plan.traits import is_weighted
from prespec.report import numbers
from prespec.report.context import AnalysisReport, Report
from prespec.report.declared import (
    declared_contrasts,
    declared_scale,
    family_test,
    is_plain_proportions,
    non_inferiority,
    sided,
)
from prespec.report.model_words import exposure_effects
from prespec.report.rewording import relabelled
from prespec.report.words import Scale, listed, sentence

_MOST_NAMED = 6


def primary_result(results: Record) -> str:
    report = Report(results)
    if not report.primary.raw:
        from prespec.report.sections import simulation

        return "\n".join([simulated(report), *simulation.synopsis(report)])
    return "\n".join(f"{label} {text}".strip() for label, text in primary_findings(report))


def simulated(report: Report) -> str:
    """For a plan that only simulates."""
    scenarios = numbers.counted(len(report.raw.get("simulation") or ()), "scenario")
    return f"No data were analysed: the plan was simulated in {scenarios}."


def primary_findings(report: Report) -> list[tuple[str, str]]:
    """With a label where one is needed: an amended primary analysis never appears without its registered form."""
    forms = report.with_role("primary")
    if len(forms) == 1:
        return [("", _finding(report, forms[0]))]
    return [
        (f"As {'registered' if each.is_original else 'amended'} ({each.status}):", _finding(report, each))
        for each in reversed(forms)
    ]


def _finding(report: Report, analysis: AnalysisReport) -> str:
    if analysis.failure:
        return f"The primary analysis gave no estimate. {sentence(analysis.failure.message)}"
    if analysis.spec.model.exposure and (effect := _effect(report, analysis, analysis.spec.model.exposure)):
        relabelling = relabelled(report.raw, analysis.spec.variables_used())
        return f"{effect} {_adjustment(report, analysis)} {relabelling}".strip()
    model = f"The final model is a {report.model(analysis)} ({analysis.size}).{_chosen(analysis)}"
    return f"{model} {_performance(analysis)}".strip()


def _chosen(analysis: AnalysisReport) -> str:
    return " The data chose the terms, so this inference is exploratory." if analysis.is_exploratory else ""


def _effect(report: Report, analysis: AnalysisReport, exposure: str) -> str | None:
    model, scale = analysis.spec.model, declared_scale(report, analysis)
    subject = f"{report.label(exposure)} and {report.label(model.outcome or '', unit=True)}"
    if contrasts := declared_contrasts(analysis):
        estimates = {f"for {comparison}": each for comparison, each in contrasts.items()}
        return f"{_estimates(subject, scale, estimates, analysis)} {non_inferiority(report, analysis)}".strip()
    estimates = {}
    for name, effect in exposure_effects(report, analysis).items():
        comparison = name.removeprefix(report.label(exposure, unit=True)).removeprefix(report.label(exposure))
        estimates[f"for{comparison[1:]}" if comparison[0] == ":" else comparison[2:]] = effect
    if not (joint := analysis.raw.get("exposure")):
        return _estimates(subject, scale, estimates, analysis)
    overall = f"The test of all its terms together gives {numbers.p_statement(joint['test']['p'])}."
    return f"{_estimates(subject, scale, estimates, analysis)} No one number gives the whole effect. {overall}"


def _estimates(subject: str, scale: Scale, estimates: dict[str, Record], analysis: AnalysisReport) -> str | None:
    shown = [_estimate(scale, each, comparison, analysis) for comparison, each in estimates.items()]
    more = f" The report gives {len(shown) - _MOST_NAMED} more." if len(shown) > _MOST_NAMED else ""
    return f"{subject}: the {scale.name} was {listed(shown[:_MOST_NAMED])}.{more}" if shown else None


def _estimate(scale: Scale, effect: Record, comparison: str, analysis: AnalysisReport) -> str:
    estimate, limits = scale.cells(effect)
    details = [f"{analysis.level} CI {limits}"] if limits != numbers.DASH else []
    if effect.get("p") is not None:
        details.append(sided(analysis) + numbers.p_statement(effect["p"]))
    if "hypothesis" in effect:
        details.append(family_test(effect))
    if estimate == numbers.DASH:
        estimate = "not estimable"
    return f"{estimate} {comparison}" + (f" ({'; '.join(details)})" if details else "")


def _adjustment(report: Report, analysis: AnalysisReport) -> str:
    model = analysis.spec.model
    others = [term for term in analysis.terms if model.exposure not in parts(term)]
    named = report.terms(others) if len(others) <= _MOST_NAMED else numbers.counted(len(others), "term")
    if others:
        method = "inverse-probability weighting" if is_weighted(analysis.spec) else f"{analysis.regression}, adjusted"
        method += f" for {named}"
    elif is_weighted(analysis.spec) or (analysis.spec.effects and is_plain_proportions(report, analysis)):
        method = "the arms as observed, with no adjustment"
    else:
        method = f"{analysis.regression} with no other term"
    strata = f", stratified by {report.terms(model.strata)}" if model.strata else ""
    imputed = ", with missing values imputed" if analysis.is_imputed else ""
    return f"This is from {method}{strata}{imputed} ({analysis.size}).{_chosen(analysis)}"


def _performance(analysis: AnalysisReport) -> str:
    validation = analysis.raw.get("validation") or {}
    schemes = (
        (validation.get("bootstrap"), "corrected", "Corrected for optimism"),
        (validation.get("cross_validation"), "estimate", "In cross-validation"),
        *(
            (found, "estimate", f"In the external data ‘{name}’")
            for name, found in validation.get("external", {}).items()
        ),
    )
    metric = analysis.spec.model.response.headline_metric
    name = {"r2": "R²", "c_index": "the C statistic"}[metric]
    for found, key, words in schemes:
        if (value := (found or {}).get(metric, {}).get(key)) is not None:
            return f"{words}, {name} was {numbers.fixed(value, 3)}."
    r2 = analysis.raw.get("fit", {}).get("r2")
    return "" if r2 is None else f"In the rows that it was fitted to, R² was {numbers.fixed(r2, 3)}."
