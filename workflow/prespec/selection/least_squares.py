"""Linear models: one matrix of cross-products, swept."""

from __future__ import annotations

from math import log, log1p, pi
from typing import TYPE_CHECKING

import numpy as np
from scipy.linalg import solve_triangular

from prespec.data.analysis_data import Floats
from prespec.estimation.basis import WELL_CONDITIONED
from prespec.selection.pool import Terms
from prespec.selection.submodel import Submodel, Test
from prespec.selection.sweep import explained, run_clear, sweep

if TYPE_CHECKING:
    from prespec.selection.evaluator import Evaluator
    from prespec.selection.rules import Rule

EXACT_FIT = 1e-24  # a residual sum of squares below this share of the total is rounding error


def linear_deviance(rss: float, n: float) -> float:
    return n * (log(2 * pi * rss / n) + 1)


class Swept(Submodel):
    """A well-conditioned model."""

    def __init__(self, evaluator: Evaluator, terms: Terms, rank: int, swept: Floats) -> None:
        self.evaluator, self.terms, self.rank, self.swept = evaluator, terms, rank, swept

    @classmethod
    def of(cls, evaluator: Evaluator, terms: Terms) -> Swept:
        swept, spans = evaluator.columns.gram.copy(), [span for term, span in evaluator.spans.items() if term in terms]
        for span in spans:
            sweep(swept, len(swept), span.start, span.stop, 1.0)
        return cls(evaluator, terms, sum(map(len, spans)), swept)

    @property
    def deviance(self) -> float:
        return linear_deviance(self.swept.item(-1), self.evaluator.n)

    def estimates(self) -> tuple[Floats, Floats]:
        columns = self.evaluator.columns
        at = columns.of(self.terms)
        return columns.centre[-1:], columns.to_slopes(at, self.swept[-1].take(at))

    def moved(self, term: str) -> Submodel:
        evaluator, swept, span = self.evaluator, self.swept.copy(), self.evaluator.spans[term]
        leaving = term in self.terms
        if not (leaving or evaluator.columns.all_regular or self._stays_regular(term)):
            return super().moved(term)
        sign = -1 if leaving else 1
        sweep(swept, len(swept), span.start, span.stop, float(sign))
        return Swept(evaluator, self.terms ^ {term}, self.rank + sign * len(span), swept)

    def statistics(self, terms: list[str], test: Test) -> list[float]:
        rss = self.swept.item(-1)
        return [self._statistic(term, rss) for term in terms]

    def clear_run(self, terms: list[str], rule: Rule) -> tuple[list[str], Submodel]:
        evaluator = self.evaluator
        if not (terms and evaluator.all_estimable) or (criticals := rule.criticals(self, terms)) is None:
            return [], self
        sign, swept, order = -1 if terms[0] in self.terms else 1, self.swept.copy(), np.arange(len(terms))
        spans = np.array([(span.start, span.stop) for span in map(evaluator.spans.__getitem__, terms)])
        length = run_clear(swept, spans, float(sign), evaluator.n, criticals, evaluator.block, order)
        run = [terms[at] for at in order[:length].tolist()]
        return run, Swept(
            evaluator, self.terms.symmetric_difference(run), self.rank + sign * sum(self.degrees(run)), swept
        )

    def _statistic(self, term: str, rss: float) -> float:
        if term in self.terms or self.evaluator.columns.all_regular or self._stays_regular(term):
            return self.evaluator.n * abs(log1p(-self._explained(term) / rss))
        return abs(self.deviance - self.moved(term).deviance)

    def _explained(self, term: str) -> float:
        """The fall in the residual sum of squares; negative for a term that leaves."""
        span = self.evaluator.spans[term]
        return explained(self.swept, self.swept[-1], span.start, span.stop, self.evaluator.block)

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
