"""The estimand, the effects that estimate it, and the rules for testing them."""

from typing import Literal

from prespec.plan.schema.base import Identifier, Section, Share


class Estimand(Section):
    """The five attributes of ICH E9(R1)."""

    population: str
    treatment: str
    variable: str
    intercurrent_events: str
    summary: str


class Inference(Section):
    alpha: Share = 0.05
    sides: Literal["two", "less", "greater"] = "two"
    margin: float | None = None

    @property
    def level(self) -> float:
        """The coverage of two-sided intervals; a one-sided test at alpha agrees with an interval at 1 - 2 alpha."""
        return 1 - self.alpha * (1 if self.sides == "two" else 2)


class Effects(Section):
    method: Literal["conditional", "standardised", "weighted"] = "conditional"
    contrasts: tuple[tuple[str, str], ...] = ()
    subgroups: tuple[str, ...] = ()

    def variables_used(self) -> tuple[str, ...]:
        return self.subgroups


class Hypothesis(Section):
    id: Identifier
    analysis: str = "primary"


class Multiplicity(Section):
    method: Literal["holm", "bonferroni", "fixed_sequence"]
    hypotheses: tuple[Hypothesis, ...]
