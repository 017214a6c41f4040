"""The names of things, so that every section calls them the same."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from prespec.plan.wording import listed as listed
from prespec.report import numbers
from prespec.report.blocks import Block, Paragraph
from prespec.results.estimates import Contrast, IntervalEstimate, PointEstimate

_PLURAL_UNITS = "years months weeks days hours minutes grams pounds points visits nodes units"


@dataclass(frozen=True)
class Scale:
    """How estimates are shown."""

    name: str  # "odds ratio"
    link: str  # what the estimate itself is: "log odds ratio"
    ratio: bool = True
    decimals: int | None = None  # by default, those that suit each estimate
    per: float = 1  # the units of a variable for which its slope is shown

    @property
    def null(self) -> float:
        return 1 if self.ratio else 0

    def shown(self, coefficient: float | None) -> float | None:
        if coefficient is None:
            return None
        value = coefficient * self.per
        return value if not self.ratio else math.exp(value) if value < 709 else math.inf

    def limits(self, effect: PointEstimate | None) -> numbers.Limits:
        """The estimate and its limits on this scale."""
        if not isinstance(effect, IntervalEstimate):
            return self.shown(effect.estimate if effect else None), None, None
        estimate, low, high = map(self.shown, effect.limits)
        if not (self.ratio and isinstance(effect, Contrast) and effect.score):
            return estimate, low, high
        # A score interval's ratio can be 0 or infinite, whose logarithms JSON cannot hold.
        if estimate is None and (low is None) != (high is None):
            estimate = 0.0 if low is None else math.inf
        return estimate, 0.0 if low is None else low, math.inf if high is None else high

    def cells(self, effect: PointEstimate | None) -> tuple[str, str]:
        """Such as ("2.02", "1.08 to 3.78")."""
        estimate, limits = numbers.estimate_and_interval(*self.limits(effect), self.ratio, self.decimals)
        return _if_rounded(effect) + estimate, limits

    def cell(self, effect: PointEstimate | None) -> str:
        """Such as "2.02 (1.08 to 3.78)"."""
        return _if_rounded(effect) + numbers.with_interval(*self.limits(effect), self.ratio, self.decimals)

    def standard_error(self, se: float | None) -> str:
        """Of a difference, with a decimal more than its estimate."""
        se = self.shown(se)
        return numbers.number(se) if self.decimals is None else numbers.fixed(se, self.decimals + 1)

    def point(self, coefficient: float | None) -> str:
        return self.cell(PointEstimate(estimate=coefficient))

    def for_column(self, effects: Iterable[PointEstimate | None]) -> Self:
        """With one precision for all these, unless the plan has set it."""
        if self.decimals is not None:
            return self
        return replace(self, decimals=numbers.shared_decimals(map(self.limits, effects), self.ratio))


def _if_rounded(effect: PointEstimate | None) -> str:
    """Lest an estimate that was rounded to hide a participant pass for an exact one."""
    return "≈" if effect and effect.estimate is not None and getattr(effect, "rounded_to", None) else ""


RISK_RATIO = Scale("risk ratio", "log risk ratio")


def capitalised(text: str) -> str:
    """Unlike str.capitalize, leaves the other letters alone; and a word such as eGFR, since EGFR is another thing."""
    return text if text[1:2].isupper() else text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    """With a full stop, unless the writer ended it already."""
    text = text.strip()
    return text if not text or text[-1] in ".?!" else f"{text}."


def joined(sentences: Iterable[str | None]) -> str:
    """Those that there are, as one text."""
    return " ".join(filter(None, sentences))


def paragraphs(by_lead: Mapping[str, Iterable[str]], omit: Collection[str] = ()) -> list[Block]:
    """A paragraph for each run-in heading that has any sentence besides those to omit."""
    texts = {lead: joined(text for text in own if text not in omit) for lead, own in by_lead.items()}
    return [Paragraph(text, lead) for lead, text in texts.items() if text]


def singular(unit: str) -> str:
    """What follows "per": units of time and the like are declared in the plural."""
    return unit[:-1] if unit in _PLURAL_UNITS.split() else unit
