"""One variable's model given the others: a linear regression with donors for numbers, a logistic one for levels."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from prespec.data.analysis_data import AnalysisData, Floats, Index
from prespec.errors import FitFailure
from prespec.estimation.multinomial import log_odds
from prespec.imputation.linear import draw_linear
from prespec.imputation.matching import Donors
from prespec.imputation.multinomial import draw_levels, keeping_totals
from prespec.imputation.residuals import draw_spreads, spreads_differ
from prespec.imputation.scale import Transformation

DONORS = 5
NEIGHBOURS = 100  # from whom a residual is drawn
PILED_UP = 0.05  # the share of values at a floor or a ceiling
LUMP = 0.1  # the share at any one value, beyond which a variable has no smooth density
MAX_COEFFICIENTS = 1500


class Drawn(NamedTuple):
    values: Floats
    # With two levels: the log odds plus the draw's logistic error. It is positive where the second was drawn.
    latent: Floats | None = None


Limits = tuple[float, float]

Sampler = Callable[[Floats, Generator], Drawn]
"""Draws a value for each of these rows of columns."""


class Conditional:
    """Fitted afresh at each visit, to the rows at `known`. Parameters are drawn, which makes the imputation proper."""

    def __init__(
        self, name: str, rows: AnalysisData, known: Index, used: Index, precision: Floats, limits: Limits | None = None
    ) -> None:
        """Without `limits`, values stay among those observed."""
        self.name, self.known, self.used, self.precision = name, known, used, precision[used]
        self.weights = rows.weights[known]
        self.counts = None if (self.weights == 1).all() else self.weights
        self.seen, times_seen = np.unique(rows[name][~np.isnan(rows[name])], return_counts=True)
        self.limits = _open_ends(self.seen, times_seen, limits)
        self.piles_up = bool(times_seen[[0, -1]].max() > max(2, PILED_UP * times_seen.sum()))
        self.is_smooth = bool(times_seen.max() <= max(2, LUMP * times_seen.sum()))
        self._midpoints = (self.seen[1:] + self.seen[:-1]) / 2
        self.has_levels, self.level_count = name in rows.labels, len(rows.labels.get(name, ()))
        self.safeguard: str | None = None
        self.scale: Transformation | None = None  # of candidates; chosen at the first visit
        self.keeps_totals = False  # where the levels' shares are themselves results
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

    def by_residuals(self, matrix: Floats, values: Floats, at: Index, arm: Index | None, rng: Generator) -> Drawn:
        """Each row's prediction plus a neighbour's residual (Schenker and Taylor 1996).

        Matching would take the neighbour's own value, which flattens every slope where donors are few or far away.
        Given each row's arm, the arms keep their own spreads if those differ.
        """
        X, y = matrix.take(self.known, axis=0), values.take(self.known)
        line = draw_linear(X, self.used, y, self.counts, rng)
        scales = np.ones(len(values))
        if arm is not None and spreads_differ(y - X @ line.estimate, arm[self.known], self.weights):
            scales = draw_spreads(y - X @ line.estimate, arm, self.known, self.weights, rng)
            line = draw_linear(X, self.used, y, self.weights / scales[self.known] ** 2, rng)
        fitted, means, self.safeguard = X @ line.estimate, matrix.take(at, axis=0) @ line.drawn, line.safeguard
        errors = (y - fitted) / scales[self.known]
        residuals = errors[Donors(fitted, self.counts, NEIGHBOURS, rng).draw(means, rng)[0]] * scales[at]
        spread = np.sqrt(np.average(errors**2, weights=self.weights))
        return Drawn(self.plausible(means + residuals * (line.sigma / spread if spread else 0)))

    def plausible(self, values: Floats) -> Floats:
        """The nearest observed values, or any beyond them within the limits: the most extreme may be those missing."""
        low, high = self.limits
        beyond = ((low < values) & (values < self.seen[0])) | ((self.seen[-1] < values) & (values < high))
        return np.where(beyond, values, self.seen.take(self._midpoints.searchsorted(values)))

    def level_coefficients(self, X: Floats, y: Floats, rng: Generator) -> Floats:
        """Only levels that were observed can be imputed."""
        if len(self.seen) == 1:
            self.safeguard = "Only one level was observed, so every gap was given that level"
            return np.zeros((0, len(self.used)))
        X, indicators = X.take(self.used, axis=1), y == self.seen[1:, None]
        found = draw_levels(X, indicators, self.weights, self.precision, self._mode, rng)
        self._mode, self.safeguard = found.mode, found.safeguard
        return keeping_totals(found, X, self.weights) if self.keeps_totals else found.drawn

    def choose(self, log_weights: Floats, rng: Generator) -> Drawn:
        """One of the levels seen, for each row, with chances in proportion to these weights."""
        scores = log_weights + rng.gumbel(size=log_weights.shape)
        return Drawn(self.seen.take(scores.argmax(axis=0)), scores[1] - scores[0] if len(scores) == 2 else None)


def _open_ends(seen: Floats, times_seen: Index, limits: Limits | None) -> Limits:
    """An extreme that recurs is a floor or a ceiling, and a variable that has kept one sign is bounded by zero."""
    if limits is None:
        return seen[0], seen[-1]
    low = max(limits[0], 0) if seen[0] >= 0 else limits[0]
    high = min(limits[1], 0) if seen[-1] <= 0 else limits[1]
    return seen[0] if times_seen[0] > 1 else low, seen[-1] if times_seen[-1] > 1 else high
