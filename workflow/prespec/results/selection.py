"""A search among the terms: every step, and why each term is in or out."""

from typing import Literal

from prespec.results.base import Failed, Number, Result
from prespec.results.fit import RegressionResult


class CandidateMove(Result):
    """The evidence for adding or dropping a term. One that could not be tested has no `test`."""

    term: str
    move: Literal["add", "drop"]
    test: Literal["lr", "wald", "score", "f"] | None = None
    statistic: Number = None
    df: int | None = None
    df_residual: int | None = None
    p: Number = None
    log_p: Number = None
    """Finite where p underflows."""
    criterion: Number = None
    """The AIC or BIC after the move."""
    difference: Number = None
    """The change in it."""
    shift: Number = None
    """The greatest relative change that dropping the term makes in a watched coefficient."""
    shifted: str | None = None
    """That coefficient."""
    note: str | None = None


class MoveAtStep(CandidateMove):
    step: int


class SubsetFit(Result):
    """A model that best subsets compared. A linear one has the statistics from `r2` on; others have `loglik`."""

    terms: tuple[str, ...]
    df: int
    chosen: bool
    aic: Number
    bic: Number
    loglik: Number = None
    r2: Number = None
    adj_r2: Number = None
    predicted_r2: Number = None
    cp: Number = None
    sigma: Number = None


class Tie(Result):
    between: tuple[str, ...]
    to: str


class StepDetails(Result):
    step: int
    moves: tuple[str, ...]
    """Such as "+age" or "-race"."""
    model: tuple[str, ...]
    """The terms after the step."""
    aic: Number = None
    bic: Number = None
    """In place of `aic`, where that is the criterion."""
    leader: str | None = None
    """The candidate that scored best, whether or not it moved."""
    ties: tuple[Tie, ...] = ()
    why: str | None = None
    """Why nothing moved."""


class SelectionStep(Result):
    topic: Literal["selection"]
    rule: str
    choice: str
    threshold: Number
    candidates: tuple[CandidateMove, ...] | tuple[SubsetFit, ...]
    details: StepDetails


class TermVerdict(Result):
    included: bool
    reason: str
    moved: MoveAtStep | None
    """The term's last move."""
    tested: MoveAtStep | None
    """Its last test, if that was not the move."""


class HoldoutSizes(Result):
    selected_on: int
    estimated_on: int


class SearchResult(Result):
    selected: tuple[str, ...]
    subsets: tuple[SubsetFit, ...] | None = None
    """For best subsets, the best few of each size."""
    every_size: bool | None = None
    """False where only the sizes near the best could be searched for that table."""
    moves: tuple[str, ...]
    ended: str
    """Why the search stopped."""
    decisions: tuple[SelectionStep, ...]
    verdicts: dict[str, TermVerdict]
    holdout: HoldoutSizes | None = None


class SelectionResult(SearchResult):
    full_model: RegressionResult | Failed | None = None
    """With every candidate. It stands beside a selected model that has intervals."""
