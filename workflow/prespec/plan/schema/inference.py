"""The rules for testing an effect: alpha, sidedness and any non-inferiority margin."""

from typing import Any, Literal

from pydantic import Field, field_validator

from prespec.families.responses import Measure
from prespec.plan.schema.base import PlanSection, Text
from prespec.plan.schema.effects import Pair


class Margin(PlanSection):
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


class Inference(PlanSection):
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
