"""The rules for testing an effect: alpha, sidedness and any non-inferiority margin."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, field_validator

from prespec.families.responses import Measure
from prespec.plan.schema.base import Fault, Section, Text
from prespec.plan.schema.effects import Pair, has_inference, is_ratio, spelt_pair
from prespec.plan.wording import listed

if TYPE_CHECKING:
    from prespec.plan.schema.plan import Analysis, Plan


class Margin(Section):
    """The worst effect that still counts as non-inferior. It names what it is for, so that it cannot stray."""

    value: float
    """As the report shows the measure: 1.3 for a ratio, not its logarithm; 0.1 for ten percentage points of risk."""
    measure: Measure
    """The scale of the value, which must be the analysis's own."""
    contrast: Pair
    """As [new treatment, comparator]."""
    outcome: Text | None = None
    """The outcome that the margin is for. The default is that of the analysis that this one descends from."""
    exposure: Text | None = None
    """The exposure that the margin is for. The default is that of the analysis that this one descends from."""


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
