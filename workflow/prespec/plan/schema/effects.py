"""The estimand, the effects that estimate it, and the rules for testing them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, field_validator

from prespec.plan.schema.base import Fault, Section, Text
from prespec.plan.wording import listed, quoted, suggestion

if TYPE_CHECKING:
    from prespec.plan.schema.plan import Analysis, Plan

MAX_LEVELS = 50  # of an exposure or a subgroup variable
MAX_CONTRASTS = 100
MAX_SUBGROUP_ESTIMATES = 500

Pair = tuple[str, str]
"""The first level less, or over, the second."""

Measure = Literal[
    "mean_difference",
    "risk_difference",
    "risk_ratio",
    "odds_ratio",
    "rate_difference",
    "rate_ratio",
    "hazard_ratio",
    "common_odds_ratio",
]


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

    def variables_used(self) -> tuple[str, ...]:
        return self.subgroups

    def resolved(self, plan: Plan, analysis: Analysis) -> Self:
        defaults = {
            "measure": self.measure or self.measures(plan, analysis)[0],
            "contrasts": self.pairs(plan, analysis),
        }
        return self.model_copy(update=defaults)

    def pairs(self, plan: Plan, analysis: Analysis) -> tuple[Pair, ...]:
        labels = _exposure_labels(plan, analysis)
        return self.contrasts or tuple((label, labels[0]) for label in labels[1:])

    def measures(self, plan: Plan, analysis: Analysis) -> tuple[Measure, ...]:
        """Those that the method can give, the default first."""
        outcome = plan.variables.get(analysis.model.outcome or "")
        return self.measures_for(analysis, binary_outcome=bool(outcome and outcome.type == "binary"))

    def measures_for(self, analysis: Analysis, binary_outcome: bool) -> tuple[Measure, ...]:
        family, conditional = analysis.model.family, self.method == "conditional"
        risks: tuple[Measure, ...] = ("risk_difference", "risk_ratio", "odds_ratio")
        match family:
            case "linear":
                return ("mean_difference",)
            case "ordinal":
                return ("common_odds_ratio",)
            case "logistic":
                return ("odds_ratio",) if conditional else risks
            case "cox":
                return ("hazard_ratio",) if conditional or (self.method, self.horizon) == ("weighted", None) else risks
        if binary_outcome and not analysis.model.time:
            return ("risk_ratio",) if conditional else risks
        return ("rate_ratio",) if conditional else ("rate_difference", "rate_ratio")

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
        if self.horizon and (model.family != "cox" or self.method == "conditional"):
            message = "A horizon applies only to the standardised or weighted effects of a Cox model. Remove it."
            yield Fault(("horizon",), message, inapplicable=True)
        if self.method == "standardised":
            if model.family == "ordinal":
                problem = "An ordinal outcome has no mean or risk to standardise. Use conditional or weighted."
            elif model.family == "cox" and not self.horizon:
                problem = f"A Cox model's standardised risks need `horizon`: a time, in the unit of {model.time}."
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
            yield Fault(("contrasts",), message, inapplicable=exposure != plan.primary.model.exposure)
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


def _exposure_labels(plan: Plan, analysis: Analysis) -> tuple[str, ...]:
    variable = plan.variables.get(analysis.model.exposure or "")
    return variable.labels if variable else ()


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False


class Margin(Section):
    """The worst effect that still counts as non-inferior. It names what it is for, so that it cannot stray."""

    value: float
    """As the report shows the measure: 1.3 for a ratio, not its logarithm; 0.1 for ten percentage points of risk."""
    measure: Measure
    """The scale of the value, which must be the analysis's own."""
    contrast: Pair
    """As [new treatment, comparator]."""
    outcome: Text | None = None
    """The outcome that the margin is for. The default is the primary analysis's."""
    exposure: Text | None = None
    """The exposure that the margin is for. The default is the primary analysis's."""


class Inference(Section):
    alpha: float = Field(0.05, ge=1e-12, lt=0.5)
    """The significance level. Intervals cover 1 - alpha, or 1 - 2 alpha beside a one-sided test."""
    sides: Literal["two", "less", "greater"] = "two"
    """What a contrast's test sets out to show: that its first level gives a different, lower or higher outcome."""
    margin: Margin | None = None
    """For non-inferiority. It needs `sides`: less if a low outcome is good, greater if a high one is."""

    @field_validator("margin", mode="before")
    @classmethod
    def _whole_margin(cls, stated: Any) -> Any:
        if isinstance(stated, str | int | float):
            raise ValueError(
                "A margin says what it is for, as in `margin: {value: 1.3, measure: hazard_ratio, contrast: "
                "[New, Standard]}`."
            )
        return stated

    @property
    def level(self) -> float:
        """The coverage of two-sided intervals; a one-sided test at alpha agrees with an interval at 1 - 2 alpha."""
        return 1 - self.alpha * (1 if self.sides == "two" else 2)

    def faults(self, plan: Plan, analysis: Analysis) -> Iterator[Fault]:
        if self.sides == "two" and not self.margin:
            return
        if not has_inference(analysis):
            message = "A penalised, shrunken or averaged model has no tests. Remove `inference`."
            yield Fault((), message, inapplicable=True)
        elif not analysis.effects:
            message = (
                "One-sided tests and margins apply to the contrasts of `effects`, and this analysis has none. Name an "
                "exposure and add `effects: {method: conditional}`, or state `inference: null` for this analysis."
            )
            yield Fault(("margin" if self.margin else "sides",), message)
        elif self.margin and (problem := self._misplaced(plan, analysis) or self._misdirected()):
            yield Fault(("margin",), problem)

    def _misplaced(self, plan: Plan, analysis: Analysis) -> str | None:
        margin, effects, model = self.margin, analysis.effects, analysis.model
        assert margin and effects
        measure, pairs = effects.measure or effects.measures(plan, analysis)[0], effects.pairs(plan, analysis)
        otherwise = "" if analysis.role == "primary" else ", or state `inference: {margin: null}` for it"
        if margin.measure != measure:
            return (
                f"The margin is for the {margin.measure}, but this analysis estimates the {measure}. "
                f"Give it a margin on that scale, or change effects.measure{otherwise}."
            )
        for role in ("outcome", "exposure"):
            meant, own = getattr(margin, role) or getattr(plan.primary.model, role), getattr(model, role)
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

    def _misdirected(self) -> str | None:
        assert self.margin
        value, measure, null = self.margin.value, self.margin.measure, int(is_ratio(self.margin.measure))
        if null and value <= 0:
            return f"A margin for the {measure} is the ratio itself, not its logarithm, so it is above 0."
        if measure == "risk_difference" and abs(value) >= 1:
            return "A margin for a risk difference is a share, between -1 and 1: write 0.1 for ten percentage points."
        if self.sides == "two":
            return "A margin needs a direction. State `sides: less` if a low outcome is good, or `greater` if a high."
        good, side = ("low", "above") if self.sides == "less" else ("high", "below")
        if value == null or (value > null) != (self.sides == "less"):
            return (
                f"`sides: {self.sides}` says that a {good} outcome is good, so a non-inferiority margin lies {side} "
                f"{null}, but this one is {value:g}. Change the margin or the sides."
            )
        return None
