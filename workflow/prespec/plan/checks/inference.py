"""Checks of one-sided tests and margins."""

from collections.abc import Iterator

from prespec.plan.problems import Problem
from prespec.plan.schema.effects import is_ratio, spelt_pair
from prespec.plan.schema.inference import Inference
from prespec.plan.schema.plan import Analysis, Plan
from prespec.plan.traits import contrast_pairs, effect_measures, has_inference
from prespec.plan.wording import listed


def inference_problems(inference: Inference, plan: Plan, analysis: Analysis) -> Iterator[Problem]:
    if inference.sides == "two" and not inference.margin:
        return
    if not has_inference(analysis):
        message = "A penalised, shrunken or averaged model has no tests. Remove `inference`."
        yield Problem((), message, inapplicable=True)
    elif not analysis.effects:
        message = (
            "One-sided tests and margins apply to the contrasts of `effects`, and this analysis has none. Name an "
            "exposure and add `effects: {method: conditional}`, or state `inference: null` for this analysis."
        )
        yield Problem(("margin" if inference.margin else "sides",), message)
    elif inference.margin and (problem := _misplaced(inference, plan, analysis) or _misdirected(inference)):
        yield Problem(("margin",), problem)


def _misplaced(inference: Inference, plan: Plan, analysis: Analysis) -> str | None:
    margin, effects, model = inference.margin, analysis.effects, analysis.model
    assert margin and effects
    measure, pairs = (
        effects.measure or effect_measures(effects, plan, analysis)[0],
        contrast_pairs(effects, plan, analysis),
    )
    otherwise = ", or state `inference: {margin: null}` for it" if plan.base_of(analysis) else ""
    if margin.measure != measure:
        return (
            f"The margin is for the {margin.measure}, but this analysis estimates the {measure}. "
            f"Give it a margin on that scale, or change effects.measure{otherwise}."
        )
    for role in ("outcome", "exposure"):
        meant, own = getattr(margin, role) or getattr(plan.root_of(analysis).model, role), getattr(model, role)
        if meant != own:
            return (
                f"The margin is for the {role} {meant}, but this analysis is of {own}. "
                f"Give it a margin with `{role}: {own}`{otherwise}."
            )
    if pairs and margin.contrast not in pairs:
        return (
            f"The margin is for {spelt_pair(margin.contrast)}, but this analysis compares "
            f"{listed(map(spelt_pair, pairs))}. Order matters: make the margin's contrast one of these{otherwise}."
        )
    if model.on_separation == "firth" and effects.method == "conditional":
        return "Firth's fallback has no test against a margin. State `on_separation: stop`, or remove the margin."
    return None


def _misdirected(inference: Inference) -> str | None:
    assert inference.margin
    value, measure, null = inference.margin.value, inference.margin.measure, int(is_ratio(inference.margin.measure))
    if null and value <= 0:
        return f"A margin for the {measure} is the ratio itself, not its logarithm, so it is above 0."
    if measure == "risk_difference" and abs(value) >= 1:
        return "A margin for a risk difference is a share, between -1 and 1: write 0.1 for ten percentage points."
    if inference.sides == "two":
        return "A margin needs a direction. State `sides: less` if a low outcome is good, or `greater` if a high."
    good, side = ("low", "above") if inference.sides == "less" else ("high", "below")
    if value == null or (value > null) != (inference.sides == "less"):
        return (
            f"`sides: {inference.sides}` says that a {good} outcome is good, so a non-inferiority margin lies {side} "
            f"{null}, but this one is {value:g}. Change the margin or the sides."
        )
    return None
