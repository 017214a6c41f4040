"""The one way in which every method evaluates adding or dropping a term."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal

from prespec.data.analysis_data import Floats
from prespec.selection.candidates import CandidateTerms, Test
from prespec.selection.pool import Terms

Limits = tuple[list[float], list[float]]
CriticalValues = Callable[["Submodel", list[str]], Floats | None]


class Submodel(ABC):
    """One model. A term that it has is tested for leaving, and one that it lacks for entering.

    These methods refit. Subclasses give the same answers by shorter ways.
    """

    def __init__(self, candidates: CandidateTerms, terms: Terms, rank: int) -> None:
        self.candidates, self.terms = candidates, terms
        self.rank = rank  # the slopes that can be estimated

    @property
    @abstractmethod
    def deviance(self) -> float:
        """Minus twice the log-likelihood; under separation, its limit."""

    @abstractmethod
    def estimates(self) -> tuple[Floats, Floats]:
        """The nuisance parameters at the columns' means, and the slopes. Raises FitFailure under separation."""

    @property
    def separated(self) -> bool:
        return False

    @abstractmethod
    def moved(self, term: str) -> Submodel:
        """The model without this term if it has it, and otherwise with it."""

    def direction(self, term: str) -> Literal["add", "drop"]:
        return "drop" if term in self.terms else "add"

    def degrees(self, terms: list[str]) -> list[int]:
        """Each term's degrees of freedom: fewer than its columns where some are aliased, 0 where it cannot enter."""
        candidates, widths = self.candidates, self.candidates.widths
        if candidates.all_estimable:
            return [widths[term] for term in terms]
        return [widths[term] if term in self.terms else self._gained(term) for term in terms]

    def statistics(self, terms: list[str], test: Test) -> list[float]:
        """Chi-squared statistics. A linear model's F follows from its likelihood ratio, whatever the test."""
        return [abs(self.moved(term).deviance - self.deviance) for term in terms]

    def notes(self, terms: list[str]) -> list[str | None]:
        """What the log should say of each move whose statistic has been computed."""
        return [self._note(term, df) for term, df in zip(terms, self.degrees(terms), strict=True)]

    def clear_moves(self, terms: list[str], critical_values: CriticalValues) -> tuple[list[str], Submodel]:
        """The first moves of a one-way search, for as long as each wins beyond doubt, and the model that they reach."""
        return [], self

    def limits(self, terms: list[str]) -> Limits | None:
        """Bounds that certainly hold each likelihood-ratio statistic, where they cost less than the statistics do."""
        return None

    def close_limits(self, terms: list[str]) -> Limits | None:
        """Narrower and dearer bounds, for the moves that the first leave in doubt."""
        return None

    def _note(self, term: str, df: int) -> str | None:
        width = self.candidates.widths[term]
        if df == width:
            return None
        if self.rank + width > self.candidates.max_slopes:
            return "there are too few rows to estimate it"
        if df:
            return f"only {df} of its {width} coefficients can be estimated: a level is absent or aliased"
        return "it is constant, or determined by the terms in the model"

    def _gained(self, term: str) -> int:
        if self.rank + self.candidates.widths[term] > self.candidates.max_slopes:
            return 0
        return self.candidates.rank(self.terms | {term}) - self.rank
