"""Models fitted by Newton's method, each started from its neighbour."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from math import inf, isfinite

import numpy as np
from scipy.linalg import solve_triangular

from prespec.data.analysis_data import Floats
from prespec.errors import FitFailure
from prespec.estimation.newton import TOLERANCE, Maximum, maximise
from prespec.estimation.separation import separation
from prespec.plan.wording import abridged
from prespec.selection.candidates import CandidateTerms, Test
from prespec.selection.pool import Terms
from prespec.selection.quadratic import FAR, Quadratic
from prespec.selection.submodel import Limits, Submodel

ROUGH = 0.1  # a score statistic; the bounds allow for what a rough fit leaves, so this affects only the speed


class LikelihoodSubmodel(Submodel):
    """Nothing is fitted until it is asked for, and bounds need only a rough fit."""

    def __init__(self, candidates: CandidateTerms, terms: Terms) -> None:
        self.at = candidates.columns.of(terms)
        self.start: Floats | None = None
        self._basis: Floats | None = None  # for a nearly collinear model, with the triangle that leads back
        if not candidates.columns.regular(terms):
            self._basis, self._triangle, self.at = candidates.columns.orthonormal(terms)
        super().__init__(candidates, terms, len(self.at))
        # A likelihood that is not concave can have two maxima, so it always starts cold, as the reported fit does.
        self._expandable = self._basis is None and candidates.likelihood.concave
        self._nearest: Maximum | None = None
        self._quadratic: Quadratic | None = None
        self._tried: dict[str, LikelihoodSubmodel] = {}

    @property
    def deviance(self) -> float:
        return -2 * self.maximum.loglik

    @property
    def separated(self) -> bool:
        return self.maximum.separated

    @cached_property
    def maximum(self) -> Maximum:
        return self._maximise(TOLERANCE)

    def estimates(self) -> tuple[Floats, Floats]:
        return self._finite().nuisance, self._to_slopes(self.maximum.slopes)

    def moved(self, term: str) -> LikelihoodSubmodel:
        if term in self._tried:
            return self._tried.pop(term)
        neighbour = LikelihoodSubmodel(self.candidates, self.terms ^ {term})
        if self._expandable and neighbour._expandable and self._nearest and self._nearest.decrement < inf:
            if not (self._quadratic and term in self._quadratic.row):
                self._quadratic = Quadratic(self.candidates, self.at, self._nearest, [term])
            neighbour.start = self._quadratic.start(term, neighbour.at)
        return neighbour

    def statistics(self, terms: list[str], test: Test) -> list[float]:
        maximum = self.maximum if test == "lr" else self._finite()
        if self._expandable and not self.separated:
            self._quadratic = Quadratic(self.candidates, self.at, maximum, self._regular_moves(terms))
        return [self._statistic(term, test) for term in terms]

    def notes(self, terms: list[str]) -> list[str | None]:
        limit = "the outcome is separated, so the likelihood is taken at its limit"
        return [
            note or (limit if self.separated or self._separates(term) else None)
            for term, note in zip(terms, super().notes(terms), strict=True)
        ]

    def limits(self, terms: list[str]) -> Limits | None:
        if not self._expandable or self._rough[1] == inf:
            return None
        (rough, bound), regular = self._rough, self._regular_moves(terms)
        self._quadratic = Quadratic(self.candidates, self.at, rough, regular)
        low, high = self._quadratic.limits(bound)
        if len(regular) == len(terms):
            return low, high
        row = self._quadratic.row
        return [low[row[t]] if t in row else 0.0 for t in terms], [high[row[t]] if t in row else inf for t in terms]

    def close_limits(self, terms: list[str]) -> Limits | None:
        if not self._expandable:
            return None
        deviance, error = self._rough_deviance()
        low, high = [], []
        for term in terms:
            self._tried[term] = neighbour = self.moved(term)
            other, other_error = neighbour._rough_deviance()
            low.append(max(abs(other - deviance) - error - other_error, 0.0))
            high.append(abs(other - deviance) + error + other_error)
        return low, high

    def _rough_deviance(self) -> tuple[float, float]:
        """And the most that it can be wrong by; see quadratic.py."""
        rough, bound = self._rough
        if bound == inf:
            return self.deviance, TOLERANCE
        return -2 * rough.loglik - rough.decrement, bound * rough.decrement

    @cached_property
    def _rough(self) -> tuple[Maximum, float]:
        """A fit that is near enough to give bounds, and the curvature bound of its last step; infinite if none is."""
        likelihood = self.candidates.likelihood
        for tolerance in (ROUGH, TOLERANCE):
            near = self._maximise(tolerance)
            bound = float(
                likelihood.curvature_bound(near.origin, near.step[: len(likelihood.nuisance_names)], *near.extremes)
            )
            if bound < 1 - FAR:
                return near, bound
        return near, inf

    def _statistic(self, term: str, test: Test) -> float:
        if test != "lr" and (test == "score" or term in self.terms) and self._quadratic and term in self._quadratic.row:
            statistic = self._quadratic.statistics[self._quadratic.row[term]]
            return statistic if isfinite(statistic) else 0.0  # a singular block holds no information
        self._tried[term] = neighbour = self.moved(term)
        if test == "score":
            return neighbour._score(self)
        if test == "wald":
            return self._wald(neighbour) if term in self.terms else neighbour._wald(self)
        return abs(neighbour.deviance - self.deviance)

    def _wald(self, smaller: LikelihoodSubmodel) -> float:
        maximum, nuisance = self._finite(), len(self.maximum.nuisance)
        covariance = np.linalg.inv(maximum.information)[nuisance:, nuisance:]
        if self._basis is None:
            contrasts = np.eye(self.rank)[~np.isin(self.at, smaller.at)]
        else:
            contrasts = np.linalg.qr(self._basis.T @ smaller._columns(), mode="complete")[0][:, smaller.rank :].T
        values = contrasts @ maximum.slopes
        return float(values @ np.linalg.solve(contrasts @ covariance @ contrasts.T, values))

    def _score(self, smaller: LikelihoodSubmodel) -> float:
        X, there = self._columns(), smaller.maximum.evaluation
        # A dispersion is held at its estimate: with it, the information need not be positive definite.
        free = np.flatnonzero([*self.candidates.likelihood.nuisance_shift, *[1] * self.rank])
        score = np.concatenate([there.nuisance_score, there.eta_score @ X])[free]
        return float(score @ np.linalg.solve(there.information(X)[np.ix_(free, free)], score))

    def _maximise(self, tolerance: float) -> Maximum:
        """A warm start is trusted only if its score statistic vanishes, as it then would from a cold start too."""
        likelihood, X, nearest = self.candidates.likelihood, self._columns(), self._nearest
        if nearest and nearest.decrement < tolerance:
            return nearest
        start, self._nearest = nearest.parameters if nearest else self.start, None
        if start is not None:
            with suppress(FitFailure):
                warm = maximise(likelihood, X, start, tolerance)
                if isfinite(warm.loglik) and (warm.decrement < inf or tolerance == ROUGH):
                    self._nearest = warm
        try:
            self._nearest = self._nearest or maximise(likelihood, X, None, tolerance)
        except FitFailure as failure:
            tried = abridged(self.candidates.design.subset(self.terms).terms) or "no terms"
            raise FitFailure(failure.cause, f"The search could not fit the model with {tried}. {failure}") from None
        return self._nearest

    def _finite(self) -> Maximum:
        if (direction := self.maximum.diverging) is not None:
            candidates = self.candidates
            candidates.require_estimable(self.terms)
            design = candidates.design.subset(self.terms)
            raise separation(candidates.model, design, candidates.rows, self._to_slopes(direction))
        return self.maximum

    def _separates(self, term: str) -> bool:
        neighbour = self._tried.get(term)
        return bool(neighbour and neighbour._nearest and neighbour.separated)

    def _regular_moves(self, terms: list[str]) -> list[str]:
        columns = self.candidates.columns
        if columns.all_regular:
            return terms
        return [term for term in terms if term in self.terms or columns.regular(self.terms | {term})]

    def _columns(self) -> Floats:
        return self.candidates.columns.values.take(self.at, axis=0).T if self._basis is None else self._basis

    def _to_slopes(self, coordinates: Floats) -> Floats:
        coordinates = coordinates if self._basis is None else solve_triangular(self._triangle, coordinates)
        return self.candidates.columns.to_slopes(self.at, coordinates)
