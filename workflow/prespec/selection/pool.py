"""The terms that a search may move, and the order in which it may move them."""

from collections.abc import Collection
from functools import lru_cache

from prespec.plan.schema.model import parts

Terms = frozenset[str]
"""A model. A set has no order, so whatever lists its terms goes through the design's."""


class TermPool:
    """A product enters after, and leaves before, its parts."""

    def __init__(self, terms: tuple[str, ...], forced: Collection[str]) -> None:
        self.terms = terms
        self.parts, self.products = hierarchy(terms)
        self.forced = frozenset(forced).union(*(self.parts[term] for term in forced))
        self.free = [term for term in terms if term not in self.forced]
        self.flat = not any(self.parts.values())

    def addable(self, model: Terms) -> list[str]:
        outside = [term for term in self.free if term not in model]
        return outside if self.flat else [term for term in outside if self.parts[term] <= model]

    def droppable(self, model: Terms) -> list[str]:
        inside = [term for term in self.free if term in model]
        return inside if self.flat else [term for term in inside if self.products[term].isdisjoint(model)]

    def in_order(self, model: Terms) -> list[str]:
        return [term for term in self.terms if term in model]


@lru_cache(maxsize=32)
def pool_of(terms: tuple[str, ...], forced: tuple[str, ...]) -> TermPool:
    """Every resample asks for the same pool."""
    return TermPool(terms, forced)


@lru_cache(maxsize=32)
def hierarchy(terms: tuple[str, ...]) -> tuple[dict[str, Terms], dict[str, Terms]]:
    """For each term, the terms that it contains, and those that contain it."""
    variables = {term: frozenset(parts(term)) for term in terms}
    products = [term for term in terms if len(variables[term]) > 1]
    below = dict.fromkeys(terms, Terms())
    below |= {term: Terms(part for part in terms if variables[part] < variables[term]) for term in products}
    return below, {term: Terms(product for product in products if term in below[product]) for term in terms}
