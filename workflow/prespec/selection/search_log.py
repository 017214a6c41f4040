"""The decision log of one search, written as it goes."""

from collections.abc import Sequence

from prespec.estimation.criteria import information_criterion
from prespec.results.selection import CandidateMove, SelectionStep, StepDetails, SubsetFit, Tie
from prespec.selection.pool import TermPool
from prespec.selection.submodel import Submodel


class SearchLog:
    """A step is opened with its rule and candidates, and closed with what was done."""

    def __init__(self, pool: TermPool, criterion: str) -> None:
        self.pool = pool
        self.criterion = "bic" if criterion == "bic" else "aic"
        self.steps: list[SelectionStep] = []
        self.subsets: tuple[SubsetFit, ...] | None = None
        self.every_size: bool | None = None
        self.ended = ""
        self._rule = ""
        self._threshold: float | None = None
        self._candidates: dict[str, CandidateMove] = {}
        self._leader: str | None = None
        self._ties: list[Tie] = []

    def open(
        self, rule: str, threshold: float | None, model: Submodel, candidates: Sequence[CandidateMove] = ()
    ) -> None:
        self._rule, self._threshold, self._leader, self._ties = rule, threshold, None, []
        notes = model.notes([each.term for each in candidates])
        self._candidates = {
            each.term: each.replace(note=note) if note else each for each, note in zip(candidates, notes, strict=True)
        }

    def shifted(self, term: str, coefficient: str, shift: float) -> None:
        """The watched coefficient that dropping the term changes most, and by how much."""
        self._candidates[term] = self._candidates[term].replace(shift=shift, shifted=coefficient)

    def lead(self, term: str) -> None:
        """The candidate that scored best, whether or not it moves."""
        self._leader = term

    def tie(self, terms: list[str], winner: str) -> None:
        self._ties.append(Tie(between=tuple(terms), to=winner))

    def begin(self, model: Submodel) -> None:
        self.open("Start", None, model)
        full = len(model.terms) == len(self.pool.terms)
        self._close("every term" if full else "the forced terms" if model.terms else "the empty model", model)

    def moved(self, moves: list[str], model: Submodel) -> None:
        self._close(", ".join(moves) or "no change", model, moves=moves)

    def held(self, why: str, model: Submodel) -> None:
        if self._candidates:
            self._close("no change", model, why=why)

    def chose(self, rule: str, subsets: tuple[SubsetFit, ...], every_size: bool, model: Submodel) -> None:
        """A choice among whole models."""
        self.subsets, self.every_size = tuple(each for each in subsets if each.terms), every_size
        self.open(rule, None, model)
        self._close(", ".join(self.pool.in_order(model.terms)) or "the empty model", model, subsets=subsets)

    def end(self, why: str, model: Submodel) -> None:
        self.ended = why
        self.open("End", None, model)
        self._close("stop", model, why=why)

    def _close(
        self,
        choice: str,
        model: Submodel,
        moves: Sequence[str] = (),
        why: str | None = None,
        subsets: tuple[SubsetFit, ...] = (),
    ) -> None:
        value = information_criterion(self.criterion, model.candidates.likelihood, model.deviance, model.rank)
        details = StepDetails(
            step=len(self.steps),
            moves=tuple(moves),
            model=tuple(self.pool.in_order(model.terms)),
            leader=self._leader,
            ties=tuple(self._ties),
            why=why,
            **{self.criterion: None if model.candidates.rows.survey else value},  # which has no true likelihood
        )
        self.steps.append(
            SelectionStep(
                topic="selection",
                rule=self._rule,
                choice=choice,
                threshold=self._threshold,
                candidates=subsets or tuple(self._candidates.values()),
                details=details,
            )
        )
        self._candidates = {}
