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
        present = set(inside)
        outside = [at for term in terms if evaluator.first[term] not in present for at in evaluator.spans[term]]
        self.own, self.at = len(maximum.own), inside + outside
        self.count = count = self.own + len(inside)
        self._place = {column: place for place, column in enumerate(self.at, self.own)}
        # What a move undoes: an estimate, or the score that the model's own columns cannot absorb.
        information, pull = maximum.information, maximum.parameters
        if outside:
            values = evaluator.columns.values.take(self.at, axis=0)
            information = maximum.evaluation.information(values.T, ())
            score = values[len(inside) :] @ maximum.evaluation.eta_score
            pull = np.concatenate([pull, score - information[count:, :count] @ maximum.step])
        with np.errstate(all="ignore"):
            swept = sweep_leading(information, count)
            shifts = self._shifts(swept, pull)
            self.statistics = np.abs(shifts @ pull)
            self.steps = -shifts @ swept
        self.steps[:, count:] = shifts[:, count:]

    def _shifts(self, swept: Floats, pull: Floats) -> Floats:
        first = [self._place[self.evaluator.first[term]] for term in self.row]
        shifts = np.diag(pull / swept.diagonal()).take(first, axis=0)
        if not self.evaluator.all_single:
            for (term, row), start in zip(self.row.items(), first, strict=True):
                if (width := self.evaluator.widths[term]) > 1:
                    shifts[row, start : start + width] = solve_block(swept, pull, range(start, start + width))
        return shifts

    def start(self, term: str, columns: list[int]) -> Floats:
        """The predicted estimates of the neighbour, which has these columns."""
        parameters = self.steps[self.row[term]].copy()
        parameters[: self.count] += self.maximum.parameters
        return parameters.take([*range(self.own), *[self._place[column] for column in columns]])

    def limits(self, left_reach: float) -> Limits:
        """Bounds on each move's likelihood-ratio statistic, given the reach of the model's own last step."""
        own, left = self.own, self.maximum.decrement
        with np.errstate(all="ignore"):
            lowest, highest = self.evaluator.columns.extremes(self.at, self.steps[:, own:])
            reaches = self.evaluator.family.reach(self.maximum.origin, self.steps[:, :own], lowest, highest)
        low, high, root, own_error = [], [], sqrt(left), left * left_reach
        for statistic, reach in zip(self.statistics.tolist(), reaches.tolist(), strict=True):
            if reach <= FAR:
                whole = left_reach + reach
                error = whole * (1 + 2 * whole) / 3 * (root + sqrt(statistic)) ** 2 + own_error
                floor, ceiling = statistic - error, statistic + error
            else:
                share, whole = FAR / reach, left_reach + FAR
                error = whole * (1 + 2 * whole) / 3 * (root + share * sqrt(statistic)) ** 2 + own_error
                floor, ceiling = statistic * share * (2 - share) - error, inf
            # A singular block has given NaN, which fails both comparisons.
            low.append(floor if floor > 0 else 0.0)
            high.append(ceiling if ceiling < inf else inf)
        return low, high
