"""Variables, and the filters that define a population."""

from typing import Any, Literal

from pydantic import Field, field_validator

from prespec.plan.schema.base import Section


class Level(Section):
    value: str
    """As the file holds it."""
    label: str


class Variable(Section):
    type: Literal["continuous", "count", "binary", "categorical", "text", "date"]
    label: str | None = None
    """How the report names it."""
    unit: str | None = None
    range: tuple[float, float] | None = None
    """The least and greatest values allowed."""
    reason: str | None = None
    """Why the plan includes it."""
    levels: tuple[Level, ...] = ()
    """A list of values, or a mapping from value to label. The first is the reference; a binary's second is the event."""
    column: str | None = None
    """The file's name for it, where that differs."""
    expression: str | None = Field(None, alias="from")
    """Derives it from other variables."""
    format: str | None = None
    """How a date is spelt, such as DD/MM/YYYY."""

    @field_validator("levels", mode="before")
    @classmethod
    def _levels(cls, stated: Any) -> Any:
        if isinstance(stated, dict):
            return [{"value": value, "label": label} for value, label in stated.items()]
        if isinstance(stated, list):
            return [{"value": level, "label": level} if isinstance(level, str) else level for level in stated]
        return stated

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(level.label for level in self.levels)


class Filter(Section):
    keep: str
    """The condition that a row must meet."""
    reason: str | None = None
