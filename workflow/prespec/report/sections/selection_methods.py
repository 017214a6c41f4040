"""A plan's selection rule, in words."""

from prespec.plan.schema.model import Model
from prespec.plan.schema.plan import Analysis
from prespec.plan.schema.selection import MOST_DESIGN_EFFECT, Selection
from prespec.report import numbers
from prespec.report.analysis_context import AnalysisReport
from prespec.report.blocks import Block, Paragraph
from prespec.report.context import Report

CRITERIA = {"aic": "AIC", "bic": "BIC", "cp": "Mallows’ Cp", "adj_r2": "adjusted R²", "predicted_r2": "predicted R²"}
_TESTS = {
    "lr": "Terms are tested by likelihood ratio.",
    "wald": "Terms are tested by Wald’s test.",
    "score_wald": "Terms enter by the score test and leave by Wald’s test.",
}


def methods(report: Report, analysis: AnalysisReport) -> list[Block]:
    """This analysis's method in words, from the plan alone."""
    if not analysis.spec.selection:
        return []
    base = report.base_of(analysis)
    return [Paragraph(described(report, analysis.spec, None if base is analysis else base), lead="Selection.")]


def described(report: Report, spec: Analysis, base: AnalysisReport | None = None) -> str:
    """Without the rule and conventions that it shares with `base`."""
    plan, usual = spec.selection, base and base.spec.selection
    assert plan
    shared = [_rule(usual), *_conventions(usual)] if usual else []
    rule = f"The rule is that of the {base.name}." if base and _rule(plan) in shared else _rule(plan)
    conventions = (text for text in _conventions(plan) if text not in shared)
    return " ".join([rule, *_particulars(report, plan, spec.model), *conventions])


def _particulars(report: Report, plan: Selection, model: Model) -> list[str]:
    sentences = []
    if report.plan.survey:
        sentences.append("Terms are tested by design-based Wald tests, each logged as the χ² with the same p-value.")
    elif plan.allows_for_clusters(model):
        sentences.append(report.say("selection.clustered"))
    elif plan.test:
        sentences.append("Terms are tested by the F test." if model.type.least_squares else _TESTS[plan.test])
    if plan.criterion == "bic" and model.type.partial_likelihood:
        sentences.append("BIC’s sample size is the number of events.")
    if plan.clustered_terms == "robust":
        sentences.append(report.say("selection.design_effects", most=numbers.stated(MOST_DESIGN_EFFECT)))
    elif model.is_robust and not plan.allows_for_clusters(model):
        sentences.append(report.say("selection.not_robust"))
    if model.on_separation == "firth":
        sentences.append(report.say("selection.separated"))
    if plan.exposure == "after":
        sentences.append(f"The terms are chosen without {report.label(str(model.exposure))}, which is then added.")
    exposure = [str(model.exposure)] if plan.exposure == "forced" else []
    if forced := list(dict.fromkeys([*exposure, *plan.force])):
        sentences.append(f"Every model includes {report.terms(forced)}.")
    if plan.probes:
        probes = numbers.counted(plan.probes, "variable")
        sentences.append(f"The candidates include {probes} of pure noise; when one would enter, the search stops.")
    return sentences


def _rule(plan: Selection) -> str:
    enter, stay, screen = map(numbers.stated, (plan.enter, plan.stay, plan.screen))
    if plan.type.steps:
        return _stepwise(plan, enter, stay)
    change, criterion = numbers.level(plan.change or 0), CRITERIA.get(str(plan.criterion))
    return plan.type.description.format(criterion=criterion, enter=enter, stay=stay, screen=screen, change=change)


def _stepwise(plan: Selection, enter: str, stay: str) -> str:
    start = "the full model" if plan.starts_full else "a model with no candidate"
    opening = f"The search is {plan.method}, from {start}."
    if plan.criterion != "p":
        move = " or ".join(plan.type.steps)
        return f"{opening} Each step {move} the term that lowers {CRITERIA[str(plan.criterion)]} most, until none does."
    add, drop = f"the most significant term with p below {enter}", f"the least significant term with p above {stay}"
    if len(plan.type.steps) == 1:
        return f"{opening} Each step {f'adds {add}' if plan.enter else f'drops {drop}'}, until there is none."
    first = f" It first drops, one at a time, {drop}." if plan.start == "full" else ""
    return (
        f"{opening}{first} Each step adds {add}, and then drops, one at a time, {drop}. The search stops when no term "
        "can enter or an earlier model would recur; a drop that recreates one is made, and ends it."
    )


def _conventions(plan: Selection) -> list[str]:
    ties = "the smaller model" if plan.type.all_subsets else "no change, then to drops"
    return [
        "A factor or curve moves whole, and a product is never in the model without its parts.",
        "Who is analysed is fixed once, on all candidates.",
        f"Ties go to {ties}, and then by the plan’s order.",
        _inference(plan),
    ]


def _inference(plan: Selection) -> str:
    if plan.holdout:
        share = numbers.level(plan.holdout)
        return f"A random {share} of the data are kept from the search, and alone estimate and test the model."
    return "The selected model is exploratory: its intervals and p-values ignore the selection."
