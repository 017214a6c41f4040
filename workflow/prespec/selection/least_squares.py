"""Linear models: one matrix of cross-products, swept."""

from __future__ import annotations

from collections.abc import Callable
from math import inf, log, log1p, pi
from typing import TYPE_CHECKING

import numpy as np
from scipy.linalg import solve_triangular

from prespec.data.rows import Floats
from prespec.models.basis import WELL_CONDITIONED
from prespec.selection.pool import Terms
from prespec.selection.submodel import Submodel, Test
from prespec.selection.sweep import solve_block, sweep, sweep_leading

if TYPE_CHECKING:
    from prespec.selection.evaluator import Evaluator

CLEAR = 1e-4  # in a likelihood-ratio statistic: far more than a tie
EXACT_FIT = 1e-24  # a residual sum of squares below this share of the total is rounding error


def linear_deviance(rss: float, n: float) -> float:
    return n * (log(2 * pi * rss / n) + 1)


class Swept(Submodel):
    """A well-conditioned model."""

    def __init__(self, evaluator: Evaluator, terms: Terms, rank: int, swept: Floats) -> None:
        self.evaluator, self.terms, self.rank, self.swept = evaluator, terms, rank, swept

    @classmethod
    def of(cls, evaluator: Evaluator, terms: Terms) -> Swept:
        at, swept = evaluator.columns.of(terms), evaluator.columns.gram
        leading = len(at) if at and at[-1] == len(at) - 1 else 0
        swept = sweep_leading(swept, leading)
        for column in at[leading:]:
            swept = sweep(swept, column)
        return cls(evaluator, terms, len(at), swept)

    @property
    def deviance(self) -> float:
        return linear_deviance(self.swept.item(-1), self.evaluator.n)

    def estimates(self) -> tuple[Floats, Floats]:
        columns = self.evaluator.columns
        at = columns.of(self.terms)
        return columns.centre[-1:], columns.to_slopes(at, self.swept[-1].take(at))

    def moved(self, term: str) -> Submodel:
        evaluator, swept, span = self.evaluator, self.swept, self.evaluator.spans[term]
        leaving = term in self.terms
        if not (leaving or evaluator.columns.all_regular or self._stays_regular(term)):
            return super().moved(term)
        for column in span:
            swept = sweep(swept, column)
        return Swept(evaluator, self.terms ^ {term}, self.rank + (-len(span) if leaving else len(span)), swept)

    def statistics(self, terms: list[str], test: Test) -> list[float]:
        evaluator, n, rss = self.evaluator, self.evaluator.n, self.swept.item(-1)
        if evaluator.all_single and evaluator.columns.all_regular:
            cross, first, scale = self.swept[-1], evaluator.first, -1 / rss
            explained = (cross * cross / self.swept.diagonal()).tolist()
            return [n * abs(log1p(scale * explained[first[term]])) for term in terms]
        return [self._statistic(term, rss) for term in terms]

    def clear_run(self, terms: list[str], critical: Callable[[int], float]) -> tuple[list[str], Submodel]:
        evaluator, swept, n = self.evaluator, self.swept, self.evaluator.n
        if not (terms and evaluator.all_single and evaluator.all_estimable):
            return [], self
        direction, run = -1 if terms[0] in self.terms else 1, list[str]()
        open_columns = [evaluator.first[term] for term in terms]
        while open_columns:
            cross = swept[-1]
            explained = (cross * cross / swept.diagonal()).tolist()
            open_columns.sort(key=explained.__getitem__)
            best, rss = explained[column := open_columns.pop()], explained[-1]
            lead = n * (best - explained[open_columns[-1]]) / rss if open_columns else inf
            margin = -n * log1p(-best / rss) - direction * critical(self.rank + direction * len(run))
            if lead < CLEAR or margin < CLEAR:
                break
            swept = sweep(swept, column)
            run.append(evaluator.design.terms[column])
        return run, Swept(evaluator, self.terms.symmetric_difference(run), self.rank + direction * len(run), swept)

    def _statistic(self, term: str, rss: float) -> float:
        if term in self.terms or self.evaluator.columns.all_regular or self._stays_regular(term):
            return self.evaluator.n * abs(log1p(-self._explained(term) / rss))
        return abs(self.deviance - self.moved(term).deviance)

    def _explained(self, term: str) -> float:
        """The fall in the residual sum of squares; negative for a term that leaves."""
        span, cross = self.evaluator.spans[term], self.swept[-1]
        if len(span) == 1:
            return cross.item(span[0]) ** 2 / self.swept.item(span[0], span[0])
        return float(solve_block(self.swept, cross, span) @ cross[span.start : span.stop])

    def _stays_regular(self, term: str) -> bool:
        span, gram, share = self.evaluator.spans[term], self.evaluator.columns.gram, WELL_CONDITIONED**2
        if len(span) > 1:
            return self.evaluator.columns.regular(self.terms | {term})
        if not self.swept.item(span[0], span[0]) > share * gram.item(span[0], span[0]):
            return False
        return self.swept.item(-1) - self._explained(term) > share * gram.item(-1)

    def _gained(self, term: str) -> int:
        width = self.evaluator.widths[term]
        fits = self.rank + width <= self.evaluator.room and self._stays_regular(term)
        return width if fits else super()._gained(term)


class Projected(Submodel):
    """A nearly collinear or nearly exact model, whose cross-products would lose too many digits."""

    def __init__(self, evaluator: Evaluator, terms: Terms) -> None:
        columns = evaluator.columns
        basis, self._triangle, self._at = columns.orthonormal(terms)
        super().__init__(evaluator, terms, len(self._at))
        weighted, outcome = basis.T * columns.weights, columns.values[-1]
        self._coordinates = np.linalg.solve(weighted @ basis, weighted @ outcome)
        residual = outcome - basis @ self._coordinates
        self._rss = max(float(columns.weights @ residual**2), EXACT_FIT * columns.gram.item(-1))

    @property
    def deviance(self) -> float:
        return linear_deviance(self._rss, self.evaluator.n)

    def estimates(self) -> tuple[Floats, Floats]:
        columns = self.evaluator.columns
        return columns.centre[-1:], columns.to_slopes(self._at, solve_triangular(self._triangle, self._coordinates))
