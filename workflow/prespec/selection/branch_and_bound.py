"""The exact best subsets, without visiting them all: no subset fits better than a model that contains it."""

from bisect import insort
from math import inf
from typing import NamedTuple

import numpy as np

from prespec.errors import FitFailure
from prespec.selection.least_squares import SweptSubmodel, linear_deviance
from prespec.selection.pool import TermPool, Terms
from prespec.selection.submodel import Submodel
from prespec.selection.subset_criteria import SubsetCriterion

WORTH_COMPILING = 12  # free terms
# How much a bound cuts depends on the data. These counts of nodes stop a hopeless search, the same way on any machine.
BUDGET, COMPILED_BUDGET = 30_000, 30_000_000
DIGITS = 7  # values that agree to here are tied


class Subset(NamedTuple):
    """In order of merit: ties go to the smaller model, and then to the plan's order."""

    value: float
    size: int
    positions: list[int]
    terms: Terms
    deviance: float
    df: int


class BestSubsets:
    """The best few subsets found so far, of each of these sizes or else over all sizes."""

    def __init__(self, pool: TermPool, criterion: SubsetCriterion, keep: int, sizes: range | None = None) -> None:
        self.pool, self.criterion, self.keep, self.sizes = pool, criterion, keep, sizes
        count = len(pool.terms) + 1
        self.lists: list[list[Subset]] = [[] for _ in range(count)] if sizes else [[]] * count
        self.budget = BUDGET
        self._ceilings: dict[int, list[float]] = {}

    def wants(self, size: int) -> bool:
        return not self.sizes or size in self.sizes

    def offer(self, terms: Terms, deviance: float, df: int) -> None:
        value, leading = round(self.criterion.value(terms, deviance, df), DIGITS), self.lists[len(terms)]
        if self.wants(len(terms)) and (len(leading) < self.keep or value <= leading[-1].value):
            positions = [at for at, term in enumerate(self.pool.terms) if term in terms]
            insort(leading, Subset(value, len(terms), positions, terms, deviance, df))
            del leading[self.keep :]
            self._ceilings.clear()

    def ceilings(self, extra: int) -> list[float]:
        """By size, the greatest deviance that could lead, in a model with at least `extra` more slopes than terms."""
        if extra not in self._ceilings:
            self._ceilings[extra] = [self._ceiling(size, extra) for size in range(len(self.lists))]
        return self._ceilings[extra]

    def _ceiling(self, size: int, extra: int) -> float:
        if len(leading := self.lists[size]) < self.keep:
            return inf if self.wants(size) else -inf
        return self.criterion.ceiling(leading[-1].value + 10**-DIGITS, size + extra)


def find_best(full: Submodel, leaders: BestSubsets) -> BestSubsets:
    leaders.offer(full.terms, full.deviance, full.rank)
    pool = leaders.pool
    if (
        isinstance(full, SweptSubmodel)
        and len(pool.free) >= WORTH_COMPILING
        and leaders.criterion.name != "predicted_r2"
    ):
        _explore_compiled(full, leaders)
    elif pool.free:
        _explore(full, pool.free, sum(full.candidates.widths[term] - 1 for term in pool.forced), leaders)
    return leaders


def _explore_compiled(full: SweptSubmodel, leaders: BestSubsets) -> None:
    from prespec.selection.compiled_subsets import contending_subsets

    candidates, pool, free = full.candidates, leaders.pool, leaders.pool.free
    at = [*candidates.columns.of(frozenset(free)), -1]
    edges = np.cumsum([0, *(candidates.widths[term] for term in free)])
    products = np.array([sum(1 << free.index(product) for product in pool.products[term]) for term in free])
    scale, shift = leaders.criterion.on_rss(np.arange(full.rank - edges[-1], full.rank + 1), full.swept.item(-1))
    sizes = range(len(pool.forced), len(pool.terms) + 1) if leaders.sizes else [0]
    best = np.array([[inf if leaders.wants(size) else -inf] * leaders.keep for size in sizes])
    found, whole = contending_subsets(full.swept[np.ix_(at, at)], edges, products, scale, shift, best, COMPILED_BUDGET)
    if not whole:
        raise _too_large()
    for mask, rss in reversed(found):  # the latest are the best, after which the rest are turned away cheaply
        if dropped := [term for bit, term in enumerate(free) if mask >> bit & 1]:
            df = full.rank - sum(candidates.widths[term] for term in dropped)
            leaders.offer(full.terms.difference(dropped), linear_deviance(rss, candidates.n), df)


def _explore(model: Submodel, free: list[str], extra: int, leaders: BestSubsets) -> None:
    """Offers every subset made by dropping free terms. `extra` is what the others' slopes exceed their number by.

    Branch i drops the ith dearest term and keeps the dearer ones, so the largest branches have the worst bounds and are
    the likeliest to be cut. The cheap branches go first, since they hold the leaders.
    """
    leaders.budget -= 1
    if leaders.budget < 0:
        raise _too_large()
    terms, deviance, widths, products = model.terms, model.deviance, model.candidates.widths, leaders.pool.products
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
    model: Submodel, term: str, needing: Terms, rest: list[str], extra: int, leaders: BestSubsets
) -> None:
    """A part can leave only with its products, and so not at all on a branch that keeps one."""
    if not needing.issubset(rest):
        return
    for leaving in (term, *leaders.pool.in_order(needing)):
        model = model.moved(leaving)
    leaders.offer(model.terms, model.deviance, model.rank)
    if free := [other for other in rest if other not in needing]:
        _explore(model, free, extra, leaders)


def _too_large() -> FitFailure:
    return FitFailure(
        "search too large",
        "So many subsets fit these data about equally well that the search for the best cannot finish. "
        "Force or remove some terms, or use stepwise selection.",
    )
