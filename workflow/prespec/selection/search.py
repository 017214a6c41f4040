"""A search in progress: the current model, and the few things that a method can do to it."""

from collections.abc import Collection, Iterator
from math import inf

from prespec.results.selection import CandidateMove
from prespec.selection.evaluator import Evaluator
from prespec.selection.pool import TermPool, Terms
from prespec.selection.rules import Rule
from prespec.selection.search_log import SearchLog

TIE = 1e-7  # scores this close are equal but for rounding; R's step allows the same


class Search:
    def __init__(
        self, evaluator: Evaluator, pool: TermPool, start: Terms, log: SearchLog | None, probes: Collection[str]
    ) -> None:
        self.probes = probes  # the noise variables among the terms
        self.evaluator, self.pool, self.log = evaluator, pool, log
        evaluator.require_estimable(start)
        self.model = evaluator.submodel(start)
        self.moves: list[str] = []
        if log:
            log.begin(self.model)

    def addable(self) -> list[str]:
        return self.pool.addable(self.model.terms)

    def droppable(self, among: Collection[str] | None = None) -> list[str]:
        terms = self.pool.droppable(self.model.terms)
        return terms if among is None else [term for term in terms if term in among]

    def best(self, terms: list[str], rule: Rule) -> str | None:
        """The winning move, if any. Ties go to no change, and then to the first listed."""
        if not self.log and rule.test == "lr" and not self.evaluator.least_squares:
            terms, certain = self._contenders(terms, rule)
            if certain:
                return terms[0]
        return self._winner(terms, self._scores(terms, rule), rule)

    def make_clear_moves(self, terms: list[str], rule: Rule) -> None:
        """Makes at once the moves among these drops, or these adds, that need no record and admit no doubt."""
        if not self.log and self.pool.flat:
            sign = "-" if self.model.terms.issuperset(terms) else "+"
            run, self.model = self.model.clear_moves(terms, rule.critical_values)
            self.moves += [sign + term for term in run]

    def ranked(self, terms: list[str], rule: Rule) -> Iterator[str]:
        """Every move that is under the rule's limit, best first."""
        scores = self._scores(terms, rule)
        while term := self._winner(terms, scores, rule):
            scores[terms.index(term)] = inf
            yield term

    def passing(self, terms: list[str], rule: Rule) -> list[str]:
        """Every move that is under the rule's limit, as listed."""
        return [term for term, score in zip(terms, self._scores(terms, rule), strict=True) if score < rule.limit - TIE]

    def move(self, *terms: str) -> None:
        """Drops each term that the model has, and adds each that it lacks."""
        moves = [("-" if term in self.model.terms else "+") + term for term in terms]
        if not self.evaluator.all_estimable:
            self.evaluator.require_estimable(self.model.terms.symmetric_difference(terms))
        for term in terms:
            self.model = self.model.moved(term)
        self.moves += moves
        if self.log:
            self.log.moved(moves, self.model)

    def hold(self, why: str) -> None:
        """Records that a step changed nothing."""
        if self.log:
            self.log.held(why, self.model)

    def announce(self, rule: str, terms: list[str]) -> None:
        """Opens a step whose rule compares nothing."""
        if self.log:
            self.log.open(rule, None, self.model, list(map(self._untested, terms)))

    def _untested(self, term: str) -> CandidateMove:
        return CandidateMove(term=term, move=self.model.direction(term))

    def _winner(self, terms: list[str], scores: list[float], rule: Rule) -> str | None:
        least = min(scores, default=inf)
        if least >= rule.limit - TIE:
            if self.log and least <= rule.limit + TIE:
                self.log.tie([terms[scores.index(least)]], "no change")
            return None
        tied = [term for term, score in zip(terms, scores, strict=True) if score <= least + TIE]
        if self.log and len(tied) > 1:
            self.log.tie(tied, tied[0])
        return tied[0]

    def _scores(self, terms: list[str], rule: Rule) -> list[float]:
        """Exact scores. A term that cannot be estimated scores infinity."""
        model = self.model
        usable, degrees = self._usable(terms)
        statistics = model.statistics(usable, rule.test) if usable else []
        scores = rule.scores(model, usable, statistics, degrees)
        if self.log:
            moves = zip(usable, statistics, degrees, scores, strict=True)
            found = {term: rule.describe(model, term, statistic, df, score) for term, statistic, df, score in moves}
            candidates = [found.get(term) or self._untested(term) for term in terms]
            self.log.open(rule.words, rule.threshold, model, candidates)
            if usable:
                self.log.lead(usable[scores.index(min(scores))])
        if len(usable) == len(terms):
            return scores
        score_of = dict(zip(usable, scores, strict=True))
        return [score_of.get(term, inf) for term in terms]

    def _contenders(self, terms: list[str], rule: Rule) -> tuple[list[str], bool]:
        """The moves that the bounds cannot rule out, and whether they prove that the only one wins."""
        for bounds in (self.model.limits, self.model.close_limits):
            terms, degrees = self._usable(terms)
            if not (limits := terms and bounds(terms)):
                break
            ends = [rule.scores(self.model, terms, bound, degrees) for bound in limits]
            assured = min(map(max, *ends))
            cut = min(assured, rule.limit) + 2 * TIE
            terms = [term for term, one, other in zip(terms, *ends, strict=True) if one <= cut or other <= cut]
            if len(terms) == 1 and assured < rule.limit - 2 * TIE:
                return terms, True
        return terms, False

    def _usable(self, terms: list[str]) -> tuple[list[str], list[int]]:
        degrees = self.model.degrees(terms)
        if all(degrees):
            return terms, degrees
        return [term for term, df in zip(terms, degrees, strict=True) if df], [df for df in degrees if df]
