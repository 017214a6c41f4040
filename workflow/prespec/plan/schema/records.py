"""Analysis sets, which choose participants, and the choice of their records."""

from pydantic import Field

from prespec.plan.schema.base import PlanSection, Text


class AnalysisSet(PlanSection):
    keep: Text
    """The condition that a participant must meet."""
    label: Text | None = None
    """How the report names the set."""


class Records(PlanSection):
    source: Text = Field(alias="from")
    """The name of a data set that has `role: records`."""
    keep: Text | None = None
    """The condition that a record must meet. A participant with no such record has missing values."""

    @property
    def described(self) -> str:
        return f"{self.source}, where {self.keep}" if self.keep else self.source
