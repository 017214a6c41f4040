"""One variable's model given the others: predictive mean matching for numbers, logistic regression for levels."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from prespec.data.rows import Floats, Index, Rows
from prespec.errors import FitFailure
from prespec.imputation.linear import draw_linear
from prespec.imputation.matching import Donors
from prespec.imputation.multinomial import draw_levels, log_odds

DONORS = 5
MAX_COEFFICIENTS = 1500


class Drawn(NamedTuple):
    values: Floats
    # With two levels: the log odds plus the draw's logistic error. It is positive where the second was drawn.
    latent: Floats | None = None


Sampler = Callable[[Floats, Generator], Drawn]
"""Draws a value for each of these rows of columns."""


class Conditional:
    """Fitted afresh at each visit, to the rows at `known`. Parameters are drawn, which makes the imputation proper."""

    def __init__(self, name: str, rows: Rows, known: Index, used: Index, precision: Floats) -> None:
        self.name, self.known, self.used, self.precision = name, known, used, precision[used]
        self.weights = rows.weights[known]
        self.counts = None if (self.weights == 1).all() else self.weights
        self.seen, times_seen = np.unique(rows[name][~np.isnan(rows[name])], return_counts=True)
        self.at_extremes = times_seen[[0, -1]]
        self.has_levels = name in rows.labels
        self.safeguard: str | None = None
        self._mode: Floats | None = None
        if self.has_levels and (size := (len(self.seen) - 1) * len(used)) > MAX_COEFFICIENTS:
            raise FitFailure(
                "imputation model too large",
                f"Imputing the {len(self.seen)} levels of {name} needs {size:,} coefficients, and the limit is "
                f"{MAX_COEFFICIENTS:,}. Merge levels with `from`, or keep only the rows that have {name}.",
            )

    def sampler(self, matrix: Floats, values: Floats, rng: Generator) -> Sampler:
        X, y = matrix.take(self.known, axis=0), values.take(self.known)
        if self.has_levels:
            coefficients = self.level_coefficients(X, y, rng)
            return lambda rows, rng: self.choose(log_odds(coefficients, rows.take(self.used, axis=1)), rng)
        line = draw_linear(X, self.used, y, self.counts, rng)
        self.safeguard, donors = line.safeguard, Donors(X @ line.estimate, self.counts, DONORS, rng)
        return lambda rows, rng: Drawn(y.take(donors.draw(rows @ line.drawn, rng)[0]))

    def level_coefficients(self, X: Floats, y: Floats, rng: Generator) -> Floats:
        """Only levels that were observed can be imputed."""
        if len(self.seen) == 1:
            self.safeguard = "Only one level was observed, so every gap was given that level"
            return np.zeros((0, len(self.used)))
        indicators = y == self.seen[1:, None]
        found = draw_levels(X.take(self.used, axis=1), indicators, self.weights, self.precision, self._mode, rng)
        self._mode, self.safeguard = found.mode, found.safeguard
        return found.drawn

    def choose(self, log_weights: Floats, rng: Generator) -> Drawn:
        """One of the levels seen, for each row, with chances in proportion to these weights."""
        scores = log_weights + rng.gumbel(size=log_weights.shape)
        return Drawn(self.seen.take(scores.argmax(axis=0)), scores[1] - scores[0] if len(scores) == 2 else None)
