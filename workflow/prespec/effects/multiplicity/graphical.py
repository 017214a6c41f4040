"""Weighted Bonferroni tests on a graph: algorithm 2 of Bretz, Maurer, Brannath and Posch (2009)."""

import numpy as np

from prespec.arrays import Floats
from prespec.effects.multiplicity.family import Adjustment, FamilyOfTests


def graphical(family: FamilyOfTests) -> Adjustment:
    p, hypotheses = np.array(family.p), family.hypotheses
    weights = np.array([each.weight for each in hypotheses], dtype=float)
    passes = np.array([[each.passes.get(to.id, 0) for to in hypotheses] for each in hypotheses], dtype=float)
    adjusted, reached, greatest = np.ones(len(p)), weights > 0, 0.0
    while (held := np.flatnonzero(weights > 0)).size:
        ratios = p[held] / weights[held]
        at, greatest = held[ratios.argmin()], max(greatest, min(ratios.min(), 1.0))
        adjusted[at] = greatest
        weights, passes = _without(at, weights, passes)
        if greatest <= family.alpha:
            reached |= weights > 0
    return Adjustment(adjusted.tolist(), frozenset(np.flatnonzero(~reached).tolist()))


def _without(at: int, weights: Floats, passes: Floats) -> tuple[Floats, Floats]:
    """The graph once this hypothesis is rejected: its weight is passed on, and paths through it are joined."""
    weights = weights + weights[at] * passes[at]
    joined = passes + np.outer(passes[:, at], passes[at])
    not_returned = (1 - passes[:, at] * passes[at])[:, None]
    joined = np.divide(joined, not_returned, out=np.zeros_like(joined), where=not_returned > 1e-12)
    np.fill_diagonal(joined, 0)
    weights[at] = joined[at] = joined[:, at] = 0
    return weights, joined
