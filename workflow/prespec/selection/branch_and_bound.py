"""The exact best subsets, without visiting them all: no subset fits better than a model that contains it."""

from bisect import insort
from math import inf
from typing import NamedTuple

from prespec.selection.measures import Measure
from prespec.selection.pool import Pool, Terms
from prespec.selection.submodel import Submodel

DIGITS = 7  # values that agree to here are tied


class Subset(NamedTuple):
    """In order of merit: ties go to the smaller model, and then to the plan's order."""

    value: float
    size: int
    positions: list[int]
    terms: Terms
    deviance: float
    df: int


class Leaders:
    """The best few subsets found so far, of each size or over all sizes."""

    def __init__(self, pool: Pool, measure: Measure, keep: int, by_size: bool) -> None:
        self.pool, self.measure, self.keep = pool, measure, keep
        sizes = len(pool.terms) + 1
        self.lists: list[list[Subset]] = [[] for _ in range(sizes)] if by_size else [[]] * sizes
        self._ceilings: dict[int, list[float]] = {}

    def offer(self, terms: Terms, deviance: float, df: int) -> None:
        value, leading = round(self.measure.value(terms, deviance, df), DIGITS), self.lists[len(terms)]
        if len(leading) < self.keep or value <= leading[-1].value:
            positions = [at for at, term in enumerate(self.pool.terms) if term in terms]
            insort(leading, Subset(value, len(terms), positions, terms, deviance, df))
            del leading[self.keep :]
            self._ceilings.clear()

    def ceilings(self, extra: int) -> list[float]:
        """By size, the greatest deviance that could lead, in a model with at least `extra` more slopes than terms."""
        if extra not in self._ceilings:
            self._ceilings[extra] = [
                self.measure.ceiling(leading[-1].value + 10**-DIGITS, size + extra)
                if len(leading) == self.keep
                else inf
                for size, leading in enumerate(self.lists)
            ]
        return self._ceilings[extra]


def find_leaders(full: Submodel, leaders: Leaders) -> Leaders:
    leaders.offer(full.terms, full.deviance, full.rank)
    if free := leaders.pool.free:
        _explore(full, free, sum(full.evaluator.widths[term] - 1 for term in leaders.pool.forced), leaders)
    return leaders


def _explore(model: Submodel, free: list[str], extra: int, leaders: Leaders) -> None:
    """Offers every subset made by dropping free terms. `extra` is what the others' slopes exceed their number by.

    Branch i drops the ith dearest term and keeps the dearer ones, so the largest branches have the worst bounds and are
    the likeliest to be cut. The cheap branches go first, since they hold the leaders.
    """
    terms, deviance, widths, products = model.terms, model.deviance, model.evaluator.widths, leaders.pool.products
    costs, order = zip(*sorted(zip(model.statistics(free, "lr"), free, strict=True), reverse=True), strict=True)
    size = len(terms)
    extra += sum([widths[term] for term in order]) - len(order)
    for branch in reversed(range(len(order))):
        term, bound = order[branch], deviance + costs[branch]
        extra -= widths[term] - 1
        ceilings = leaders.ceilings(extra)
        if bound > max(ceilings[size - len(order) + branch : size]):
            continue
        rest = list(order[branch + 1 :])
        if needing := products[term] & terms:
            _drop_with_products(model, term, needing, rest, extra, leaders)
            continue
        if bound <= ceilings[size - 1]:
            leaders.offer(terms - {term}, bound, model.rank - widths[term])
        if rest:
            _explore(model.moved(term), rest, extra, leaders)


def _drop_with_products(
    model: Submodel, term: str, needing: Terms, rest: list[str], extra: int, leaders: Leaders
) -> None:
    """A part can leave only with its products, and so not at all on a branch that keeps one."""
    if not needing.issubset(rest):
        return
    for leaving in (term, *leaders.pool.in_order(needing)):
        model = model.moved(leaving)
    leaders.offer(model.terms, model.deviance, model.rank)
    if free := [other for other in rest if other not in needing]:
        _explore(model, free, extra, leaders)
