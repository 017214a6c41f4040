"""The estimand, and the effects that estimate it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field

from prespec.families.responses import COUNT, RATE_MEASURES, RISK_MEASURES, Measure
from prespec.plan.derivation import deciding_variables, lineage, tie_to_exposure
from prespec.plan.schema.base import Fault, Section, Text
from prespec.plan.wording import listed, quoted, suggestion

if TYPE_CHECKING:
    from prespec.plan.schema.plan import Analysis, Plan

MAX_LEVELS = 50  # of an exposure or a subgroup variable
MAX_CONTRASTS = 100
MAX_SUBGROUP_ESTIMATES = 500

Pair = tuple[str, str]
"""The first level less, or over, the second."""

SCORE_MEASURES: tuple[Measure, ...] = (*RISK_MEASURES, *RATE_MEASURES)


def is_ratio(measure: str | None) -> bool:
    """Ratios are estimated, and stored, as logarithms."""
    return str(measure).endswith("_ratio")


def contrast_name(pair: Pair) -> str:
    return " - ".join(pair)


def spelt_pair(pair: Pair) -> str:
    return f"[{pair[0]}, {pair[1]}]"


def has_inference(analysis: Analysis) -> bool:
    return not (analysis.penalty or analysis.shrinkage or analysis.averaging)


def is_adjusted(analysis: Analysis) -> bool:
    return len(analysis.model.all_terms) > 1 or bool(analysis.model.strata)


def is_weighted(analysis: Analysis) -> bool:
    return bool(analysis.effects and analysis.effects.method == "weighted")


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
    return effects.measure in RISK_MEASURES and not effects.horizon


def needs_regression(analysis: Analysis) -> bool:
    """Whether the effects rest on a regression of the outcome."""
    return not (is_weighted(analysis) or compares_proportions(analysis))


class Estimand(Section):
    """The five attributes of ICH E9(R1)."""

    population: Text
    """The patients whom the question is about."""
    treatment: Text
    """The conditions that are compared."""
    variable: Text
    """The endpoint obtained for each patient."""
    intercurrent_events: Text
    """Each event that affects the endpoint's meaning or existence, with the strategy for it."""
    summary: Text
    """The population-level summary that compares the conditions."""


class Effects(Section):
    method: Literal["conditional", "standardised", "weighted"] = "conditional"
    """Least-squares means of the model; its predictions averaged over all rows; or inverse-probability weighting."""
    measure: Measure | None = None
    """The scale of the contrasts. The default is the model's own if conditional, and otherwise a difference."""
    contrasts: tuple[Pair, ...] = Field((), max_length=MAX_CONTRASTS)
    """Pairs of the exposure's labels or values, as [treated, control]. The default is each level against the first."""
    horizon: float | None = Field(None, gt=0)
    """For standardised and weighted Cox models: the time by which risks are compared, in the unit of model.time."""
    subgroups: tuple[str, ...] = Field((), max_length=50)
    """Binary or categorical variables. The contrasts are estimated at each level, with a test of interaction."""
    subgroup_models: Literal["separate", "shared"] | None = None
    """Whether each subgroup has its own slopes for the other terms. The default is shared only if conditional."""
    interval: Literal["score", "wald"] | None = None
    """For standardised and weighted effects: score, the default, which allows for small samples; or plain Wald."""

    def variables_used(self) -> tuple[str, ...]:
        return self.subgroups

    def resolved(self, plan: Plan, analysis: Analysis) -> Self:
        conditional = self.method == "conditional"
        plain = conditional or analysis.model.cluster_errors == "sandwich"
        defaults = {
            "interval": self.interval or ("wald" if plain else "score"),
            "subgroup_models": self.subgroup_models or ("shared" if conditional else "separate"),
            "measure": self.measure or self.measures(plan, analysis)[0],
            "contrasts": self.pairs(plan, analysis),
        }
        return self.model_copy(update=defaults)

    def scores(self, exposure_has_levels: bool) -> bool:
        """Whether the intervals are score intervals, which are for the marginal risks and rates of levels."""
        return self.interval == "score" and self.measure in SCORE_MEASURES and exposure_has_levels

    def pairs(self, plan: Plan, analysis: Analysis) -> tuple[Pair, ...]:
        labels = _exposure_labels(plan, analysis)
        return self.contrasts or tuple((label, labels[0]) for label in labels[1:])

    def measures(self, plan: Plan, analysis: Analysis) -> tuple[Measure, ...]:
        """Those that the method can give, the default first."""
        outcome = plan.variables.get(analysis.model.outcome or "")
        return self.measures_for(analysis, binary_outcome=bool(outcome and outcome.type == "binary"))

    def measures_for(self, analysis: Analysis, binary_outcome: bool) -> tuple[Measure, ...]:
        model = analysis.model
        own, marginal = model.type.measure, model.response.marginal_measures
        if model.response is COUNT and binary_outcome and not model.time:
            own, marginal = "risk_ratio", RISK_MEASURES
        lacks_horizon = model.response.is_censored and (self.method, self.horizon) == ("weighted", None)
        if self.method == "conditional" or lacks_horizon or not marginal:
            return (own,) if own else ()
        return marginal

    def faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        if reason := self._why_none(plan, analysis):
            yield Fault((), reason, inapplicable=True)
            return
        yield from self._method_faults(plan, analysis)
        yield from self._contrast_faults(plan, analysis)
        yield from self._subgroup_faults(plan, analysis)
        if self.measure and self.measure not in (measures := self.measures(plan, analysis)):
            message = (
                f"The {self.method} effects of this {analysis.model.family} model give {listed(measures, 'or')}, "
                f"not {self.measure}. Change the measure or the method."
            )
            yield Fault(("measure",), message, inapplicable=True)

    def _why_none(self, plan: Plan, analysis: Analysis) -> str | None:
        exposure = analysis.model.exposure
        if not exposure or not plan.data:
            return "Effects compare the levels of an exposure in a data set. Name model.exposure, or remove `effects`."
        if not has_inference(analysis):
            return "A penalised, shrunken or averaged model has no valid intervals, so no effects. Remove `effects`."
        if not self.measures(plan, analysis):
            return f"This {analysis.model.family} model has no {self.method} effects. Change `effects.method`."
        labels = _exposure_labels(plan, analysis)
        if not labels and not self.contrasts:
            return (
                f"{exposure} is numeric, so it has no levels to compare. State the values to be compared, as in "
                "`contrasts: [[60, 50]]`, or remove `effects` and read its coefficient."
            )
        if len(labels) > MAX_LEVELS:
            return f"{exposure} has {len(labels)} levels, and effects are limited to {MAX_LEVELS}. Merge some."
        return None

    def _method_faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        model, problem = analysis.model, None
        if self.horizon and (not model.response.is_censored or self.method == "conditional"):
            message = "A horizon applies only to the standardised or weighted effects of a Cox model. Remove it."
            yield Fault(("horizon",), message, inapplicable=True)
        if (self.method, self.interval) == ("conditional", "score"):
            message = "Score intervals are for standardised and weighted effects. Remove it, or change the method."
            yield Fault(("interval",), message, inapplicable=True)
        if (self.method, self.subgroup_models) == ("weighted", "shared"):
            message = "Weights from one shared model do not balance the arms within a subgroup. Remove it."
            yield Fault(("subgroup_models",), message, inapplicable=True)
        if self.method == "standardised":
            if not model.response.marginal_measures:
                problem = "An ordinal outcome has no mean or risk to standardise. Use conditional or weighted."
            elif model.response.is_censored and not self.horizon:
                label = model.type.words.label
                problem = f"A {label} model's standardised risks need `horizon`: a time, in the unit of {model.time}."
            elif model.on_separation == "firth":
                problem = (
                    "Firth's method draws predicted risks towards a half, which would bias their average. State "
                    "`on_separation: stop` for this analysis, or use conditional or weighted effects."
                )
        elif self.method == "weighted":
            if not _exposure_labels(plan, analysis):
                problem = f"Weighting needs an exposure with levels, and {model.exposure} is numeric. Use standardised."
            elif model.strata:
                problem = (
                    "Weights come from the model's terms alone, so they would not adjust for the strata. "
                    f"Move {listed(model.strata)} from model.strata to model.terms."
                )
        if problem:
            yield Fault(("method",), problem)

    def _contrast_faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        exposure, labels = str(analysis.model.exposure), _exposure_labels(plan, analysis)
        sides = [side for pair in self.contrasts for side in pair]
        if unknown := [side for side in sides if (side not in labels if labels else not _is_number(side))]:
            hint = suggestion(unknown[0], labels, "Its labels are") if labels else " It is numeric: state numbers."
            message = f"{quoted(unknown[0])} is not a level of {exposure}.{hint}"
            # A variation with an exposure of its own takes that exposure's default contrasts.
            yield Fault(
                ("contrasts",), message, inapplicable=exposure != (plan.base_of(analysis) or analysis).model.exposure
            )
            return
        names = [contrast_name(pair) for pair in self.contrasts]
        for at, (first, second) in enumerate(self.contrasts):
            if first == second or (not labels and float(first) == float(second)):
                yield Fault(("contrasts", at), f"This compares {quoted(first)} with itself. Name two different levels.")
            elif names[at] in names[:at]:
                yield Fault(("contrasts", at), f"The contrast {quoted(names[at])} is listed twice. Keep one.")

    def _subgroup_faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        model = analysis.model
        for at, name in enumerate(self.subgroups):
            variable = plan.variables.get(name)
            if name in (model.exposure, model.outcome, model.time):
                message = f"{name} is the exposure or part of the outcome, so it cannot define subgroups. Remove it."
                yield Fault(("subgroups", at), message)
            elif tie := _tie(name, plan, analysis):
                yield Fault(("subgroups", at), f"{tie}, so it cannot define subgroups. Remove it.")
            elif name in self.subgroups[:at]:
                yield Fault(("subgroups", at), f"{name} is listed twice. Keep one.")
            elif not variable or not 2 <= len(variable.levels) <= MAX_LEVELS:
                message = (
                    f"A subgroup variable is binary or categorical, with at most {MAX_LEVELS} levels, and {name} is "
                    f"not. Derive one, as in `older: {{type: binary, from: age >= 65}}`."
                )
                yield Fault(("subgroups", at), message)
        levels = sum(len(plan.variables[name].levels) for name in self.subgroups if name in plan.variables)
        if (count := levels * len(self.pairs(plan, analysis))) > MAX_SUBGROUP_ESTIMATES:
            message = f"These subgroups need {count:,} estimates, and the limit is {MAX_SUBGROUP_ESTIMATES}."
            yield Fault(("subgroups",), f"{message} List fewer subgroups or contrasts.")


def _tie(subgroup: str, plan: Plan, analysis: Analysis) -> str | None:
    """In words, how a subgroup variable follows from the exposure or the outcome, or decides the exposure."""
    model, exposure = analysis.model, str(analysis.model.exposure)
    if model.outcome in lineage(subgroup, plan.variables):
        return f"{subgroup} is derived from the outcome {model.outcome}"
    if deciding_variables(exposure, [subgroup], plan.variables):
        return f"The exposure {exposure} is derived wholly from {subgroup}"
    return tie_to_exposure(subgroup, exposure, plan.variables)


def _exposure_labels(plan: Plan, analysis: Analysis) -> tuple[str, ...]:
    variable = plan.variables.get(analysis.model.exposure or "")
    return variable.labels if variable else ()


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
