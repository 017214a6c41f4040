"""How moves compete. A rule scores each; the least score wins, if it is under the rule's limit."""

from abc import ABC, abstractmethod
from math import exp, log

import numpy as np
from scipy.special import stdtrit

from prespec.data.analysis_data import Floats
from prespec.estimation.criteria import information_criterion
from prespec.results.selection import CandidateMove
from prespec.selection.candidates import Test
from prespec.selection.significance import log_p_chi_squared, log_p_f
from prespec.selection.submodel import Submodel

NOTHING = 1e-9  # a statistic this small is rounding error, which the steep foot of a p-value would magnify


class Rule(ABC):
    words: str
    threshold: float
    limit: float
    test: Test = "lr"

    @abstractmethod
    def scores(self, model: Submodel, terms: list[str], statistics: list[float], degrees: list[int]) -> list[float]:
        """Each is monotone in its statistic, so that bounds on the one are bounds on the other."""

    @abstractmethod
    def critical_values(self, model: Submodel, terms: list[str]) -> Floats | None:
        """For a linear model, the likelihood-ratio statistic for each slope at which successive moves meet the limit.

        None where the moves do not rank by how far they pass it.
        """

    @abstractmethod
    def describe(self, model: Submodel, term: str, statistic: float, df: int, score: float) -> CandidateMove:
        """A move's evidence, for the log."""


class Criterion(Rule):
    """The change in AIC or BIC."""

    threshold = limit = 0.0

    def __init__(self, name: str, penalty: float) -> None:
        self.name, self.penalty = name, penalty
        self.words = f"Make the move that lowers {name.upper()} most"

    def scores(self, model: Submodel, terms: list[str], statistics: list[float], degrees: list[int]) -> list[float]:
        inside, penalty = model.terms, self.penalty
        return [
            statistic - penalty * df if term in inside else penalty * df - statistic
            for term, statistic, df in zip(terms, statistics, degrees, strict=True)
        ]

    def critical_values(self, model: Submodel, terms: list[str]) -> Floats | None:
        return np.full(len(terms), self.penalty)

    def describe(self, model: Submodel, term: str, statistic: float, df: int, score: float) -> CandidateMove:
        criterion = information_criterion(self.name, model.candidates.likelihood, model.deviance, model.rank) + score
        move = model.direction(term)
        return CandidateMove(
            term=term, move=move, test="lr", statistic=statistic, df=df, criterion=criterion, difference=score
        )


class Significance(Rule):
    """Log p for terms that would enter, and minus log p for terms that would leave."""

    def __init__(self, words: str, level: float, test: str, entering: bool) -> None:
        self.words, self.threshold, self.sign = words, level, 1 if entering else -1
        self.limit = self.sign * log(level)
        self.test = "lr" if test == "lr" else "score" if test == "score_wald" and entering else "wald"

    def scores(self, model: Submodel, terms: list[str], statistics: list[float], degrees: list[int]) -> list[float]:
        chi_squared, df = np.array(statistics), np.array(degrees, dtype=float)
        chi_squared[chi_squared < NOTHING] = 0
        if model.candidates.only_test or not model.candidates.least_squares:
            return (self.sign * log_p_chi_squared(chi_squared, df)).tolist()
        statistic, df_residual = self._f(model, chi_squared, df)
        return (self.sign * log_p_f(statistic, df, df_residual)).tolist()

    def critical_values(self, model: Submodel, terms: list[str]) -> Floats | None:
        if max(model.degrees(terms)) > 1:
            return None
        n = model.candidates.n
        df_residual = n - 1 - model.rank - self.sign * np.arange(len(terms)) - (self.sign > 0)
        return n * np.log1p(stdtrit(df_residual, self.threshold / 2) ** 2 / df_residual)

    def describe(self, model: Submodel, term: str, statistic: float, df: int, score: float) -> CandidateMove:
        test, log_p = model.candidates.only_test or self.test, self.sign * score
        move = CandidateMove(
            term=term, move=model.direction(term), test=test, statistic=statistic, df=df, p=exp(log_p), log_p=log_p
        )
        if model.candidates.only_test or not model.candidates.least_squares:
            return move
        f, df_residual = self._f(model, np.array(statistic), np.array(df))
        return move.replace(test="f", statistic=float(f), df_residual=round(float(df_residual)))

    def _f(self, model: Submodel, likelihood_ratio: Floats, df: Floats) -> tuple[Floats, Floats]:
        n = model.candidates.n
        df_residual = n - 1 - model.rank - df * (self.sign > 0)
        return np.expm1(likelihood_ratio / n) * df_residual / df, df_residual


def entering(level: float, test: str, words: str = "Add the most significant term below the level") -> Significance:
    return Significance(words, level, test, entering=True)


def leaving(level: float, test: str, words: str = "Drop the least significant term above the level") -> Significance:
    return Significance(words, level, test, entering=False)
