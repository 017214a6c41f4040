"""Intercurrent events that an analysis acts on."""

from operator import not_
from typing import Literal

from pydantic import Field

from prespec.plan.schema.base import PlanSection, Text

MAX_EVENTS = 20

EventStrategy = Literal["treatment_policy", "hypothetical", "composite", "while_on_treatment"]


class IntercurrentEvent(PlanSection):
    event: Text
    """Its name, such as Rescue medication."""
    strategy: EventStrategy
    """Outcomes after it are kept; set aside; counted as failures; or not counted."""
    when: Text
    """The variable that dates it, missing for those without it: the first visit after it, a date or a time. With one
    outcome for each participant, it may be a binary variable that says whether the event came first."""
    assessed: Text | None = Field(None, exclude_if=not_)
    """Where `when` is a date or a number, the variable that dates each outcome. A time to an event needs none."""
    failure: Text | None = Field(None, exclude_if=not_)
    """For the composite strategy: the outcome's level, or its value, that stands for failure."""

    @property
    def alters_outcomes(self) -> bool:
        return self.strategy != "treatment_policy"

    @property
    def described(self) -> str:
        """Such as "Rescue medication: hypothetical"."""
        return f"{self.event}: {self.strategy.replace('_', ' ')}"

    def variables_used(self) -> tuple[str, ...]:
        return (self.when, self.assessed) if self.assessed else (self.when,)
