"""Hypotheses that are tested together."""

from typing import Literal

from pydantic import Field

from prespec.plan.schema.base import Identifier, PlanSection, Text
from prespec.plan.schema.effects import Pair


class Hypothesis(PlanSection):
    id: Identifier
    """Names the hypothesis in the report and in results.json."""
    analysis: Text = "primary"
    """The id of the analysis that tests it."""
    contrast: Pair | None = None
    """One of that analysis's contrasts. Where it has only one, that is the default."""
    coefficient: Text | None = None
    """In place of a contrast: a coefficient, by name, tested against zero on both sides."""
    term: Text | None = None
    """In place of a contrast: a whole term, tested given the others."""
    against: Literal["no_effect", "margin"] | None = None
    """What a contrast is tested against. It must be stated for a contrast that has a margin."""


class Multiplicity(PlanSection):
    method: Literal["holm", "bonferroni", "fixed_sequence"]
    """A fixed sequence tests the hypotheses in the order listed, and stops at the first that is not rejected."""
    hypotheses: tuple[Hypothesis, ...] = Field(min_length=2, max_length=200)
    """The family."""
    alpha: float | None = Field(None, gt=0, lt=0.5)
    """The family-wise error rate. The default is the alpha that the hypotheses' analyses share."""
