"""The likelihood's quadratic approximation at one model: where each neighbour's maximum is, and how wrong that can be.

Along a step d of reach M <= 1 (see Family.reach), the deviance is within c(M) d'Hd of the quadratic, where
c(M) = M(1 + 2M)/3. Evaluating at the step bounds a neighbour's maximum from below. The fitted values that the
quadratic predicts there are feasible in the dual problem, which bounds it from above. A step that reaches too far is
shortened, which still gives the statistic a floor. So a search that trusts these bounds makes the very moves of one
that refits everything; near separation they widen, and it does refit.
"""

from __future__ import annotations

from math import inf, sqrt
from typing import TYPE_CHECKING

import numpy as np

from prespec.data.rows import Floats
from prespec.models.newton import Maximum
from prespec.selection.submodel import Limits
from prespec.selection.sweep import solve_block, sweep_leading

if TYPE_CHECKING:
    from prespec.selection.evaluator import Evaluator

FAR = 0.6  # the reach beyond which a shorter step gives the better floor


class Quadratic:
    def __init__(self, evaluator: Evaluator, inside: list[int], maximum: Maximum, terms: list[str]) -> None:
        """`inside` are the model's columns, and `terms` the moves."""
        self.evaluator, self.maximum, self.row = evaluator, maximum, {term: row for row, term in enumerate(terms)}
        self.own, present = len(maximum.own), set(inside)
        self.at = inside + [
            at for term in terms if evaluator.first[term] not in present for at in evaluator.spans[term]
        ]
        self.values = evaluator.columns.values.take(self.at, axis=0)
        self.count = count = self.own + len(inside)
        # What a move undoes: an estimate, or the score that the model's own columns cannot absorb.
        information, pull = maximum.information, maximum.parameters
        if len(self.at) > len(inside):
            information = maximum.evaluation.information(self.values.T, ())
            score = self.values[len(inside) :] @ maximum.evaluation.eta_score
            pull = np.concatenate([pull, score - information[count:, :count] @ maximum.step])
        with np.errstate(all="ignore"):
            swept = sweep_leading(information, count)
            shifts = self._shifts(swept, pull)
            self.statistics = np.abs(shifts @ pull)
            self.steps = -shifts @ swept
        self.steps[:, count:] = shifts[:, count:]

    def _shifts(self, swept: Floats, pull: Floats) -> Floats:
        place = {column: self.own + at for at, column in enumerate(self.at)}
        first = [place[self.evaluator.first[term]] for term in self.row]
        shifts = np.zeros((len(first), len(pull)))
        shifts[np.arange(len(first)), first] = (pull / swept.diagonal()).take(first)
        if not self.evaluator.all_single:
            for (term, row), start in zip(self.row.items(), first, strict=True):
                if (width := self.evaluator.widths[term]) > 1:
                    shifts[row, start : start + width] = solve_block(swept, pull, range(start, start + width))
        return shifts

    def start(self, term: str, columns: list[int]) -> Floats:
        """The predicted estimates of the neighbour, which has these columns."""
        parameters = self.steps[self.row[term]].copy()
        parameters[: self.count] += self.maximum.parameters
        place = {column: self.own + at for at, column in enumerate(self.at)}
        return parameters.take([*range(self.own), *(place[column] for column in columns)])

    def limits(self) -> Limits:
        """Bounds on each move's likelihood-ratio statistic."""
        maximum, own = self.maximum, self.own
        steps = np.zeros((len(self.steps) + 1, self.steps.shape[1]))
        steps[:-1], steps[-1, : self.count] = self.steps, maximum.step
        with np.errstate(all="ignore"):
            moves = steps[:, own:] @ self.values
            origin = maximum.own - maximum.step[:own]
            reach = self.evaluator.family.reach(origin, steps[:, :own], moves.min(axis=1), moves.max(axis=1)).tolist()
        left, left_reach = abs(float(maximum.step @ maximum.information @ maximum.step)), reach.pop()
        pairs = [_limits(*move, left, left_reach) for move in zip(self.statistics.tolist(), reach, strict=True)]
        return [low for low, _ in pairs], [high for _, high in pairs]


def _limits(statistic: float, reach: float, left: float, left_reach: float) -> tuple[float, float]:
    """`left` is the score statistic of the model's own last step, which every move takes as well."""
    if not (left_reach < 1 - FAR and reach < inf and statistic < inf):
        return 0.0, inf
    share = 1.0 if reach <= FAR else FAR / reach
    whole = left_reach + share * reach
    error = whole * (1 + 2 * whole) / 3 * (sqrt(left) + share * sqrt(statistic)) ** 2 + left_reach * left
    return max(statistic * share * (2 - share) - error, 0.0), statistic + error if reach <= FAR else inf
