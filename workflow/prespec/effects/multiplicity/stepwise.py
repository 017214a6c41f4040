"""The procedures that need only the p-values and their order."""

from itertools import accumulate

from prespec.effects.multiplicity.family import Adjustment, FamilyOfTests


def bonferroni(family: FamilyOfTests) -> Adjustment:
    count = len(family.p)
    return Adjustment([min(1.0, count * p) for p in family.p], levels=[family.alpha / count] * count)


def holm(family: FamilyOfTests) -> Adjustment:
    order, scaled = _scaled_by_rank(family)
    return _in_planned_order(order, list(accumulate(scaled, max)))


def hochberg(family: FamilyOfTests) -> Adjustment:
    order, scaled = _scaled_by_rank(family)
    return _in_planned_order(order[::-1], list(accumulate(reversed(scaled), min)))


def fixed_sequence(family: FamilyOfTests) -> Adjustment:
    adjusted = list(accumulate(family.p, max))
    return Adjustment(adjusted, frozenset(at + 1 for at, p in enumerate(adjusted[:-1]) if p > family.alpha))


def all_or_none(family: FamilyOfTests) -> Adjustment:
    return Adjustment([max(family.p)] * len(family.p))


def _scaled_by_rank(family: FamilyOfTests) -> tuple[list[int], list[float]]:
    """The positions from the least p-value up, and each p-value times the number that are no less."""
    order = sorted(range(len(family.p)), key=family.p.__getitem__)
    return order, [min(1.0, (len(order) - rank) * family.p[at]) for rank, at in enumerate(order)]


def _in_planned_order(order: list[int], adjusted: list[float]) -> Adjustment:
    return Adjustment([p for _, p in sorted(zip(order, adjusted, strict=True))])
