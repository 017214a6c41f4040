"""The chance of each choice of a matched set's cases, given their number, by Gail's recursion over its members."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from prespec.arrays import Floats, Index, Mask
from prespec.errors import FitFailure

IMPOSSIBLE = -1e30  # a logarithm; unlike minus infinity, it can be taken from itself
MAX_STATES = 20_000_000


@dataclass(frozen=True)
class MatchedSets:
    """Sets of like size, filled out to one size with members that cannot be cases. Arrays are members by sets."""

    rows: Index
    is_member: Mask
    cases: Index  # in each set

    @classmethod
    def informative(cls, y: Floats, matched_set: Index) -> Iterator["MatchedSets"]:
        """Those that have both a case and a control."""
        sizes, cases = np.bincount(matched_set), np.bincount(matched_set, y).astype(np.intp)
        order, starts = matched_set.argsort(kind="stable"), sizes.cumsum() - sizes
        informs, band = (cases > 0) & (cases < sizes), np.ceil(np.log2(sizes))
        for each in np.unique(band[informs]):
            alike = np.flatnonzero(informs & (band == each))
            place = np.arange(sizes[alike].max())[:, None]
            if place.size * len(alike) * cases[alike].max() > MAX_STATES:
                raise FitFailure(
                    "matched sets too large",
                    f"A matched set has {len(place):,} rows and many cases, which is too large for the exact "
                    "conditional likelihood. Sets so large can be terms: move them from model.strata to model.terms.",
                )
            is_member = place < sizes[alike]
            yield cls(order[starts[alike] + place * is_member], is_member, cases[alike])

    def choices(self, eta: Floats) -> "Choices":
        linear, sets = np.where(self.is_member, eta[self.rows], IMPOSSIBLE), np.arange(len(self.cases))
        # By the number of cases so far, the log of the total odds of all the ways to choose them.
        ways = np.full((len(sets), self.cases.max() + 1), IMPOSSIBLE)
        ways[:, 0] = 0
        taken, passed = np.empty((2, len(linear), len(sets), self.cases.max()))
        for member, own in enumerate(linear):
            with_case = ways[:, :-1] + own[:, None]
            either = np.logaddexp(with_case, ways[:, 1:])
            taken[member], passed[member] = np.exp(with_case - either), np.exp(ways[:, 1:] - either)
            ways[:, 1:] = either
        # Backwards from each set's own number of cases.
        left, chosen = np.zeros(taken.shape[1:]), np.empty_like(taken)
        left[sets, self.cases - 1] = 1
        for member in reversed(range(len(linear))):
            chosen[member] = left * taken[member]
            left *= passed[member]
            left[:, :-1] += chosen[member, :, 1:]
        return Choices(self, ways[sets, self.cases], taken, chosen)


@dataclass(frozen=True)
class Choices:
    """`taken` and `chosen` are members by sets by the number of cases, from 1, among a member and those before it."""

    sets: MatchedSets
    log_total: Floats  # of the odds of all choices, in each set
    taken: Floats  # the chance that the member is a case, given that number
    chosen: Floats  # the chance of that number, with the member as a case

    def covariance(self, X: Floats, weights: Floats) -> Floats:
        """Of the total of X over a set's cases, summed over the sets with these weights.

        Each member adds the variance of its own choice, which moves the expected total by `gap`.
        """
        width = X.shape[1]
        expected, matrix = np.zeros((len(weights), self.taken.shape[2] + 1, width)), np.zeros((width, width))
        for rows, taken, chosen in zip(self.sets.rows, self.taken, self.chosen, strict=True):
            gap = X[rows, None] + expected[:, :-1] - expected[:, 1:]
            spread = (gap * np.sqrt(weights[:, None] * chosen * (1 - taken))[..., None]).reshape(taken.size, width)
            matrix += spread.T @ spread
            expected[:, 1:] += taken[..., None] * gap
        return matrix
