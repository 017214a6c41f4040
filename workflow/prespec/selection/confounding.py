"""Purposeful selection and change in estimate, which keep a term that moves other coefficients."""

from collections.abc import Collection

import numpy as np

from prespec.plan.schema.selection import Selection
from prespec.selection.rules import entering, leaving
from prespec.selection.search import Search


def purposeful(search: Search, plan: Selection) -> str:
    """A product is screened only if its parts are forced; otherwise its turn comes with the screened-out terms."""
    assert plan.screen and plan.enter
    screen = entering(plan.screen, str(plan.test), "Screen: keep each term whose own p is below the level")
    kept = search.passing(search.addable(), screen)
    search.move(*kept)
    _reduce(search, plan, kept)
    again = entering(plan.enter, str(plan.test), "Add together the screened-out terms that singly reach the level")
    if screened_out := [term for term in search.addable() if term not in kept]:
        restored = search.passing(screened_out, again)
        search.move(*restored)
        _reduce(search, plan, restored)
    return "every term left is significant, a confounder or needed by a product"


def change_in_estimate(search: Search, plan: Selection) -> str:
    assert plan.stay and plan.change
    words = "Of the terms above the level, drop the least significant that hardly moves the exposure’s coefficient"
    rule, exposure = leaving(plan.stay, str(plan.test), words), {str(search.evaluator.model.exposure)}
    while True:
        above = search.ranked(search.droppable(), rule)
        term = next((term for term in above if _shift(search, term, exposure) < plan.change), None)
        if term is None:
            why = "every term left is significant, moves the exposure’s coefficient or is needed by a product"
            search.hold(why)
            return why
        search.move(term)


def _reduce(search: Search, plan: Selection, terms: list[str]) -> None:
    assert plan.stay and plan.change
    words = "Drop the least significant term above the level, unless that moves another slope too far"
    rule, open_to_drop = leaving(plan.stay, str(plan.test), words), set(terms)
    while term := search.best(search.droppable(open_to_drop), rule):
        open_to_drop.remove(term)
        if _shift(search, term, search.model.terms - {term}) > plan.change:
            search.hold("it stays for good as a confounder")
        else:
            search.move(term)
    search.hold("no term is above the level to stay")


def _shift(search: Search, term: str, watched: Collection[str]) -> float:
    """The greatest change in a watched slope on dropping the term, as a share of its value in the larger model."""
    if not watched:
        return 0.0
    larger, columns = search.model, search.evaluator.columns
    at = columns.of(frozenset(watched))
    before, after = (
        model.estimates()[1][np.searchsorted(columns.of(model.terms), at)] for model in (larger, larger.moved(term))
    )
    shifts = np.abs(after - before) / np.maximum(np.abs(before), 1e-300)
    if search.log:
        search.log.shifted(term, columns.design.names[at[shifts.argmax()]], float(shifts.max()))
    return float(shifts.max())
