"""The propensity model: a logistic regression of the exposure on the other terms, multinomial for several arms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import log_softmax

from prespec.data.analysis_data import AnalysisData, Floats, Index, positions
from prespec.errors import FitFailure
from prespec.estimation.basis import Basis, find_basis
from prespec.estimation.design import Design
from prespec.estimation.newton import MAX_HALVINGS, MAX_ITERATIONS, STILL_MOVING, TOLERANCE
from prespec.kernels.totals import cluster_totals
from prespec.plan.schema.model import parts

MOST_LEVERAGE = 0.75  # Fay and Graubard's (2001) bound, without which one unit could make the variance infinite


@dataclass(frozen=True)
class Propensity:
    exposure: str
    design: Design
    rows: AnalysisData
    columns: Floats  # the intercept and the basis, by rows
    probabilities: Floats  # arms by rows

    @cached_property
    def arm(self) -> Index:
        return positions(self.rows[self.exposure])

    @cached_property
    def received(self) -> Floats:
        """Arms by rows: 1 for the row's own."""
        return (self.arm == np.arange(len(self.probabilities))[:, None]) * 1.0

    @cached_property
    def weights(self) -> Floats:
        """Stabilised: the arm's share of all rows, over the row's chance of being in it."""
        shares = self.received @ self.rows.weights / self.rows.weights.sum()
        return shares[self.arm] / (self.received * self.probabilities).sum(axis=0)

    @cached_property
    def weighted_rows(self) -> AnalysisData:
        return self.rows.weighted_by(self.weights)

    @cached_property
    def scores(self) -> Floats:
        """Parameters by rows, for one copy of each row."""
        return ((self.received - self.probabilities)[1:, None] * self.columns).reshape(-1, len(self.rows))

    @cached_property
    def information(self) -> Floats:
        weighted, others = self.columns * self.rows.weights, list(enumerate(self.probabilities[1:]))
        return np.block(
            [[(weighted * (p * ((one == two) - q))) @ self.columns.T for two, q in others] for one, p in others]
        )

    def allow_for_estimation(self, pulls: Floats, unit: Index | None = None, extent: float = 1.0) -> Floats:
        """Adds, to pulls that take the weights as known, each row's pull through the weights of all the others.

        The plain formula overlooks that a fit draws a rare row's own weight down, and so understates the variance.
        Given each row's independent unit, the model is taken without that unit, to first order, as by a jackknife.
        An `extent` of a half goes half way there, as HC2 does towards HC3.
        """
        by_log_weight, counts = pulls * self.rows.weights, self.received @ self.rows.weights
        moves = np.linalg.solve(self.information, self.scores).astype(float, copy=False)
        through_shares = by_log_weight @ self.received.T @ (self.received / counts[:, None] - 1 / counts.sum())
        if unit is not None:
            totals = cluster_totals(moves, unit)[:, unit]
            stretch = 1 / (1 - self._leverage(totals, unit))
            pulls = pulls * (1 + extent * stretch * np.einsum("ij,ij->j", self.scores, totals))
            moves = moves * (1 + extent * (stretch - 1))
        return pulls - by_log_weight @ self.scores.T @ moves + through_shares

    def _leverage(self, moves: Floats, unit: Index) -> Floats:
        """The share of the information that each row's unit holds, along the direction in which it moves the fit."""
        chances = self.probabilities[1:]
        change = np.einsum("akr,kr->ar", moves.reshape(len(chances), *self.columns.shape), self.columns)
        own = np.bincount(unit, (chances * change**2).sum(axis=0) - (chances * change).sum(axis=0) ** 2)[unit]
        whole = np.einsum("ij,ij->j", moves, self.information @ moves)
        return np.minimum(own / np.maximum(whole, 1e-300), MOST_LEVERAGE)


def fit_propensity(exposure: str, design: Design, rows: AnalysisData) -> Propensity:
    """`design` is the outcome model's; its terms that involve the exposure are set aside."""
    design = design.subset(term for term in design.terms if exposure not in parts(term))
    if absent := [label for level, label in enumerate(rows.labels[exposure]) if level not in rows[exposure]]:
        raise FitFailure("absent level", f"No row has the level {absent[0]} of the exposure {exposure}.")
    if gap := missing_arm(exposure, design.terms, rows):
        raise _no_overlap(gap)
    basis = find_basis(design, rows, orthogonal=True)
    columns, arms = np.vstack([np.ones(len(rows)), basis.columns.T]), len(rows.labels[exposure])
    eta: Floats = np.zeros((arms, len(rows)))
    step: Floats = np.zeros((arms - 1, len(columns)))
    for _ in range(MAX_ITERATIONS):
        here = Propensity(exposure, design, rows, columns, np.exp(log_softmax(eta, axis=0)))
        score = here.scores @ rows.weights
        try:
            step = np.linalg.solve(here.information, score).reshape(arms - 1, -1).astype(float)
        except np.linalg.LinAlgError:
            break
        move = np.vstack([np.zeros(len(rows)), step @ columns])
        if score @ step.ravel() < TOLERANCE:
            if np.abs(move).max() > STILL_MOVING:
                break
            return Propensity(exposure, design, rows, columns, np.exp(log_softmax(eta + move, axis=0)))
        eta = _advance(here, eta, move)
    raise _no_overlap(f"{_separating_term(design, basis, step)} all but determines {exposure} in some rows")


def _advance(here: Propensity, eta: Floats, move: Floats) -> Floats:
    def loglik(eta: Floats) -> float:
        return float((here.received * log_softmax(eta, axis=0)).sum(axis=0) @ here.rows.weights)

    floor = loglik(eta) * (1 + 1e-9)
    trials = (eta + move / 2**halvings for halvings in range(MAX_HALVINGS))
    return next((trial for trial in trials if loglik(trial) >= floor), eta)


def missing_arm(exposure: str, terms: Sequence[str], rows: AnalysisData) -> str | None:
    """In words, the first level of a term that has rows but lacks an arm."""
    arms, arm = rows.labels[exposure], positions(rows[exposure])
    for name in (term for term in terms if term in rows.labels and term != exposure):
        counts = np.zeros((len(rows.labels[name]), len(arms)))
        np.add.at(counts, (positions(rows[name]), arm), 1)
        for level, absent in np.argwhere((counts == 0) & counts.any(axis=1, keepdims=True)):
            return f"no row with {name} = {rows.labels[name][level]} has {exposure} = {arms[absent]}"
    return None


def _separating_term(design: Design, basis: Basis, step: Floats) -> str:
    """The term that moves the log odds most, along the direction in which the fit runs off."""
    assert basis.triangle is not None
    slopes, triangle = basis.to_slopes(step[:, 1:].T), basis.triangle
    return max(design.terms, key=lambda term: np.linalg.norm(triangle[:, (at := design.columns[term])] @ slopes[at]))


def _no_overlap(finding: str) -> FitFailure:
    return FitFailure(
        "positivity",
        f"Positivity fails: {finding}, so no weights can make the arms alike. Restrict the population to where "
        "every arm occurs, or merge levels.",
    )
