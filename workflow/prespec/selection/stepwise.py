"""Forward, backward, stepwise and two-round selection. Each returns why it ended."""

from prespec.estimation.criteria import charge
from prespec.plan.schema.selection import Selection
from prespec.selection.pool import Terms
from prespec.selection.rules import Criterion, Rule, entering, leaving
from prespec.selection.search import Search

PROBE = "a noise probe would enter"
RECURS = "an earlier model would recur"
RECURRED = "a drop recreated an earlier model"
CUT_SHORT = (PROBE, RECURS, RECURRED)


def stepwise(search: Search, plan: Selection) -> str:
    """In one direction or both."""
    return (_by_p if plan.criterion == "p" else _by_criterion)(search, plan)


def _by_criterion(search: Search, plan: Selection) -> str:
    """As R's step. The criterion falls at every move, so no model can recur."""
    rule = Criterion(str(plan.criterion), charge(str(plan.criterion), search.evaluator.likelihood))
    _make_clear_moves(search, plan, rule)
    while True:
        drops = search.droppable() if "drops" in plan.type.steps else []
        adds = search.addable() if "adds" in plan.type.steps else []
        term = search.best(drops + adds, rule)
        if term is None or term in search.probes:
            why = PROBE if term else f"no move lowers {rule.name.upper()}" if drops + adds else "no term can move"
            search.hold(why)
            return why
        search.move(term)


def _by_p(search: Search, plan: Selection) -> str:
    leave = leaving(plan.stay, str(plan.test)) if plan.stay else None
    seen = {search.model.terms}
    if leave:
        _make_clear_moves(search, plan, leave)
        _reduce(search, leave, seen)
    if not plan.enter:
        return "no term is above the level to stay" if search.droppable() else "no term can leave"
    enter = entering(plan.enter, str(plan.test))
    _make_clear_moves(search, plan, enter)
    while True:
        term = search.best(search.addable(), enter)
        if why := _why_not(search, term, seen):
            search.hold(why)
            return why
        search.move(str(term))
        seen.add(search.model.terms)
        if leave and _reduce(search, leave, seen):
            return RECURRED


def two_round(search: Search, plan: Selection) -> str:
    assert plan.stay
    leave = leaving(plan.stay, str(plan.test))
    for number in (1, 2):
        for term in [term for term in search.pool.free if term not in search.model.terms]:
            search.announce(f"Round {number}: add the next candidate in the plan’s order", [term])
            if term not in search.addable():
                search.hold("its parts are not in the model")
            elif not search.model.degrees([term])[0]:
                search.hold("it cannot be estimated")
            else:
                search.move(term)
                _reduce(search, leave)
    return "both rounds are complete"


def _make_clear_moves(search: Search, plan: Selection, rule: Rule) -> None:
    if len(plan.type.steps) == 1 and not plan.probes:
        search.make_clear_moves(search.addable() if "adds" in plan.type.steps else search.droppable(), rule)


def _why_not(search: Search, term: str | None, seen: set[Terms]) -> str | None:
    """Why this term may not enter."""
    if term is None:
        return "no term is below the level to enter" if search.addable() else "no term is left to enter"
    return PROBE if term in search.probes else RECURS if search.model.terms | {term} in seen else None


def _reduce(search: Search, rule: Rule, seen: set[Terms] | None = None) -> bool:
    """Drops terms one at a time, and says whether that ended in a model seen before."""
    while term := search.best(search.droppable(), rule):
        search.move(term)
        if seen is not None:
            if search.model.terms in seen:
                return True
            seen.add(search.model.terms)
    search.hold("no term is above the level to stay")
    return False
