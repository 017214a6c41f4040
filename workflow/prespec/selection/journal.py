"""The decision log of one search, written as it goes."""

from prespec.estimation.criteria import information_criterion
from prespec.files import Record
from prespec.results.decisions import Decision
from prespec.selection.pool import Pool
from prespec.selection.submodel import Submodel


class Journal:
    """A step is opened with its rule and candidates, and closed with what was done."""

    def __init__(self, pool: Pool, criterion: str) -> None:
        self.pool = pool
        self.criterion = "bic" if criterion == "bic" else "aic"
        self.decisions: list[Decision] = []
        self._rule, self._details = "", Record()
        self._threshold: float | None = None
        self._candidates: dict[str, Record] = {}

    def open(self, rule: str, threshold: float | None, model: Submodel, evidence: dict[str, Record]) -> None:
        self._rule, self._threshold, self._details = rule, threshold, {}
        self._candidates = {
            term: {"term": term, "move": "drop" if term in model.terms else "add", **found}
            | ({"note": note} if note else {})
            for (term, found), note in zip(evidence.items(), model.notes(list(evidence)), strict=True)
        }

    def note(self, term: str, evidence: Record) -> None:
        self._candidates[term] |= evidence

    def lead(self, term: str) -> None:
        """The candidate that scored best, whether or not it moves."""
        self._details["leader"] = term

    def tie(self, terms: list[str], winner: str) -> None:
        self._details.setdefault("ties", []).append({"between": terms, "to": winner})

    def begin(self, model: Submodel) -> None:
        self.open("Start", None, model, {})
        full = len(model.terms) == len(self.pool.terms)
        self._close("every term" if full else "the forced terms" if model.terms else "the empty model", [], model)

    def moved(self, moves: list[str], model: Submodel) -> None:
        self._close(", ".join(moves) or "no change", moves, model)

    def held(self, why: str, model: Submodel) -> None:
        if self._candidates:
            self._details["why"] = why
            self._close("no change", [], model)

    def chose(self, rule: str, models: list[Record], model: Submodel) -> None:
        """A choice among whole models."""
        self.open(rule, None, model, {})
        self._candidates = {str(found["terms"]): found for found in models}
        self._close(", ".join(self.pool.in_order(model.terms)) or "the empty model", [], model)

    def end(self, why: str, model: Submodel) -> None:
        self.open("End", None, model, {})
        self._details["why"] = why
        self._close("stop", [], model)

    def _close(self, choice: str, moves: list[str], model: Submodel) -> None:
        after = {
            "step": len(self.decisions),
            "moves": moves,
            "model": self.pool.in_order(model.terms),
            self.criterion: information_criterion(self.criterion, model.candidates.family, model.deviance, model.rank),
        }
        candidates = list(self._candidates.values())
        self.decisions.append(
            Decision.of("selection", self._rule, choice, self._threshold, candidates, after | self._details)
        )
        self._candidates = {}
