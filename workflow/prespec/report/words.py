"""The names of things, so that every section calls them the same."""

import math
from dataclasses import dataclass

from prespec.files import Record
from prespec.plan.wording import listed as listed
from prespec.report import numbers
from prespec.results.estimates import PointEstimate


@dataclass(frozen=True)
class Scale:
    """How a family's coefficients are shown."""

    name: str  # "odds ratio"
    link: str  # what the coefficient itself is: "log odds ratio"
    ratio: bool = True

    @property
    def null(self) -> float:
        return 1 if self.ratio else 0

    def shown(self, coefficient: float | None) -> float | None:
        if coefficient is None or not self.ratio:
            return coefficient
        return math.exp(coefficient) if coefficient < 709 else math.inf

    def limits(self, effect: PointEstimate | Record | None) -> tuple[float | None, float | None, float | None]:
        """The estimate and its limits on this scale, from a record with estimate, ci_low and ci_high."""
        effect = _mapping(effect)
        return self.shown(effect.get("estimate")), self.shown(effect.get("ci_low")), self.shown(effect.get("ci_high"))

    def cells(self, effect: PointEstimate | Record | None) -> tuple[str, str]:
        """Such as ("2.02", "1.08 to 3.78")."""
        return numbers.estimate_and_interval(*self._written(effect), ratio=self.ratio)

    def cell(self, effect: PointEstimate | Record | None) -> str:
        """Such as "2.02 (1.08 to 3.78)"."""
        return numbers.with_interval(*self._written(effect), ratio=self.ratio)

    def point(self, coefficient: float | None) -> str:
        return self.cell(PointEstimate(estimate=coefficient))

    def _written(self, effect: PointEstimate | Record | None) -> tuple[float | None, float | None, float | None]:
        """A score interval's ratio can be 0 or infinite, whose logarithms JSON cannot hold."""
        estimate, low, high = self.limits(effect)
        if not (self.ratio and _mapping(effect).get("score")):
            return estimate, low, high
        if estimate is None and (low is None) != (high is None):
            estimate = 0.0 if low is None else math.inf
        return estimate, 0.0 if low is None else low, math.inf if high is None else high


def _mapping(effect: PointEstimate | Record | None) -> Record:
    return dict(effect or {})


RISK_RATIO = Scale("risk ratio", "log risk ratio")


def capitalised(text: str) -> str:
    """Unlike str.capitalize, leaves the other letters alone; and a word such as eGFR, since EGFR is another thing."""
    return text if text[1:2].isupper() else text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    """With a full stop, unless the writer ended it already."""
    text = text.strip()
    return text if not text or text[-1] in ".?!" else f"{text}."
