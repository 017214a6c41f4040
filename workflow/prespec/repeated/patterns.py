"""The data as REML needs them: sufficient statistics for each pattern of visits.

Participants who were seen at the same visits enter the likelihood only through their number and their summed
cross-products. A few stand-ins with the same cross-products replace them, so a fit costs little more for 20,000 people
than for 200.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import qr

from prespec.arrays import Floats, Index, Mask

NEGLIGIBLE = 1e-13  # of the largest singular value: rounding


@dataclass(frozen=True)
class StandIns:
    """Of the participants who share one covariance matrix."""

    seen: Mask  # patterns by visits
    pattern: Index  # of each stand-in
    values: Floats  # stand-ins by visits by columns, with the outcome last; 0 at a missed visit
    weight: Floats  # of each one's cross-products; negative takes a participant away
    count: Floats  # the participants that each stands for

    @classmethod
    def of(cls, seen: Mask, pattern: Index, values: Floats, frequency: Floats) -> Self:
        roots, counts = [], np.bincount(pattern, frequency)
        for members in np.split(np.argsort(pattern, kind="stable"), np.bincount(pattern).cumsum()[:-1]):
            roots.append(_fewest_rows(values[members] * np.sqrt(frequency[members])[:, None, None]))
        sizes = np.array([len(root) for root in roots])
        own = np.repeat(np.arange(len(roots)), sizes)
        return cls(seen, own, np.concatenate(roots), np.ones(len(own)), (counts / sizes)[own])

    def plus(self, pattern: Index, values: Floats, copies: Floats) -> "StandIns":
        return StandIns(
            self.seen,
            np.concatenate([self.pattern, pattern]),
            np.concatenate([self.values, values]),
            np.concatenate([self.weight, copies]),
            np.concatenate([self.count, copies]),
        )


def _fewest_rows(values: Floats) -> Floats:
    """With the same cross-products. Covariates repeat from visit to visit, so the rank is low."""
    if len(values) <= values.shape[1]:
        return values
    flat = values.reshape(len(values), -1)
    triangle, order = qr(flat, mode="r", pivoting=True, check_finite=False)
    sizes = np.abs(triangle.diagonal())
    rank = max(np.count_nonzero(sizes > NEGLIGIBLE * sizes[0]), 1)
    return triangle[:rank, np.argsort(order)].reshape(rank, *values.shape[1:])


@dataclass(frozen=True)
class VisitData:
    """Held as orthonormal columns and least-squares residuals, so that no digits are lost however they are scaled."""

    groups: tuple[StandIns, ...]
    triangle: Floats  # X = columns @ triangle
    least_squares: Floats  # the coordinates that were taken out of the outcome
    # By participant.
    values: Floats
    group: Index
    pattern: Index  # among those of the participant's group
    frequency: Floats

    @classmethod
    def of(
        cls,
        X: Floats,
        y: Floats,
        participant: Index,
        visit: Index,
        group: Index | None = None,
        frequency: Floats | None = None,
    ) -> Self:
        """From a row for each observed outcome. X has full rank, and holds any intercept.

        Participants, visits and groups are numbered from 0 with no gaps. `group`, which says whose covariance matrix
        applies, and `frequency` have an entry for each participant.
        """
        people, visits = participant.max() + 1, visit.max() + 1
        group = np.zeros(people, dtype=np.intp) if group is None else group
        frequency = np.ones(people) if frequency is None else frequency
        columns, triangle = qr(X, mode="economic", check_finite=False)
        least_squares = y @ columns
        values, seen = np.zeros((people, visits, X.shape[1] + 1)), np.zeros((people, visits), dtype=bool)
        values[participant, visit, :-1], values[participant, visit, -1] = columns, y - columns @ least_squares
        seen[participant, visit] = True
        groups, pattern = [], np.zeros(people, dtype=np.intp)
        for members in (group == each for each in range(group.max() + 1)):
            patterns, pattern[members] = np.unique(seen[members], axis=0, return_inverse=True)
            groups.append(StandIns.of(patterns, pattern[members], values[members], frequency[members]))
        return cls(tuple(groups), triangle, least_squares, values, group, pattern, frequency)

    @property
    def visits(self) -> int:
        return self.values.shape[1]

    @property
    def observations(self) -> float:
        return float(sum(each.count @ each.seen.sum(axis=1)[each.pattern] for each in self.groups))

    def with_frequencies(self, frequency: Floats) -> "VisitData":
        """With each participant counted this often; 0 leaves one out. It costs only as much as changes."""
        change, groups = frequency - self.frequency, []
        for at, stand_ins in enumerate(self.groups):
            who = np.flatnonzero((self.group == at) & (change != 0))
            groups.append(stand_ins.plus(self.pattern[who], self.values[who], change[who]))
        return replace(self, groups=tuple(groups), frequency=frequency)

    def rough_variances(self) -> Floats:
        """Groups by visits: the least-squares residuals' mean square, drawn a little towards that of all."""
        squares = np.array([each.weight @ each.values[:, :, -1] ** 2 for each in self.groups])
        counts = np.array([each.count @ each.seen[each.pattern] for each in self.groups])
        return (squares + squares.sum() / counts.sum()) / (counts + 1)
