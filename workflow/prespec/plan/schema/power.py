"""The assumptions from which a trial's size, or its power, follows."""

from typing import Annotated, Literal

from pydantic import Field

from prespec.plan.schema.base import PlanSection, Share, Text

Amount = Annotated[float, Field(ge=1e-9, le=1e12)]
Comparison = Literal["difference", "risks", "rates", "hazard_ratio"]

OPTIONS: dict[Comparison, tuple[str, ...]] = {
    "difference": ("sd",),
    "risks": (),
    "rates": ("follow_up", "dispersion"),
    "hazard_ratio": ("event_share", "control_median", "accrual", "follow_up"),
}
"""The key that states each kind of effect, and the others that go with it."""


class PowerCalculation(PlanSection):
    """The size of two arms that gives a power, or the power that a size gives."""

    power: float | None = Field(None, ge=0.5, le=0.9999)
    """The chance of success that is wanted, such as 0.9."""
    per_arm: int | None = Field(None, ge=2, le=10**8)
    """In place of power: the number randomised to the control arm, whose power is then found."""
    analysis: Text = "primary"
    """The id of the analysis whose alpha, sides, margins and interim looks apply."""
    alpha: float | None = Field(None, ge=1e-12, lt=0.5)
    """In place of that analysis's, such as the share that a testing strategy leaves it."""
    ratio: float = Field(1, ge=0.01, le=100)
    """The number treated for each control."""
    dropout: float = Field(0, ge=0, le=0.95)
    """The share of those randomised who will give no outcome."""
    difference: float | None = None
    """For means: the true difference, treated less control."""
    sd: Amount | None = None
    """For means: the standard deviation within an arm, after any adjustment."""
    risks: tuple[Share, Share] | None = None
    """For risks: the true ones, as [treated, control]."""
    rates: tuple[Amount, Amount] | None = None
    """For rates: the true events per unit of time, as [treated, control]."""
    dispersion: float | None = Field(None, ge=0)
    """For rates: k, where a count's variance is its mean + k mean². Without it, counts are Poisson."""
    hazard_ratio: Amount | None = None
    """For hazards: the true ratio, treated over control."""
    event_share: float | None = Field(None, ge=1e-6, le=1)
    """For hazards: the share of all participants who will have the event."""
    control_median: Amount | None = None
    """For hazards, in place of event_share: the controls' median time to the event, taken to be exponential."""
    accrual: float | None = Field(None, ge=0)
    """With control_median: the time over which participants enter, at an even pace."""
    follow_up: Amount | None = None
    """For rates, each participant's time at risk. With control_median, the time after the last has entered."""

    @property
    def comparisons(self) -> list[Comparison]:
        """A checked plan has exactly one."""
        return [key for key in OPTIONS if getattr(self, key) is not None]
