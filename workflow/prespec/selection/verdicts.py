"""Why each candidate is in or out, from the step that last moved it and the step that last tested it."""

from prespec.plan.schema.plan import Analysis
from prespec.results.selection import CandidateMove, MoveAtStep, TermVerdict
from prespec.selection.pool import TermPool, Terms
from prespec.selection.search_log import SearchLog
from prespec.selection.stepwise import CUT_SHORT


def verdicts(
    analysis: Analysis, terms: tuple[str, ...], selected: Terms, search_log: SearchLog
) -> dict[str, TermVerdict]:
    moved, tested = dict[str, MoveAtStep](), dict[str, MoveAtStep]()
    for step in reversed(search_log.steps):
        moving = {move[1:] for move in step.details.moves}.difference(moved)
        for each in step.candidates:
            if isinstance(each, CandidateMove) and (each.term in moving or each.term not in tested):
                found = MoveAtStep.of_parts(each, step=step.details.step)
                tested.setdefault(each.term, found)
                if each.term in moving:
                    moved[each.term] = found

    def verdict(term: str) -> TermVerdict:
        move, test = moved.get(term), tested.get(term)
        reason = _given(analysis, search_log.pool, term) or _found(search_log, term, selected, move, test)
        return TermVerdict(included=term in selected, reason=reason, moved=move, tested=None if test is move else test)

    return {term: verdict(term) for term in terms}


def _given(analysis: Analysis, pool: TermPool, term: str) -> str | None:
    """Reasons that are the plan's."""
    assert analysis.selection
    if term == analysis.model.exposure:
        return "the exposure, added after the search" if analysis.selection.exposure == "after" else "the exposure"
    if term in pool.forced:
        return "forced" if term in analysis.selection.force else "part of a forced product"
    return None


def _found(
    search_log: SearchLog, term: str, selected: Terms, moved: MoveAtStep | None, tested: MoveAtStep | None
) -> str:
    """Reasons that are the data's."""
    pool = search_log.pool
    if search_log.subsets is not None and not moved:
        return "in the best subset" if term in selected else "not in the best subset"
    if term in selected:
        if pool.products[term] & selected:
            return "part of a product that is in the model"
        return "kept as a confounder" if tested and tested.shifted else "entered" if moved else "never dropped"
    if moved:
        return "dropped"
    if not pool.parts[term] <= selected:
        return "its parts are not all in the model"
    return "had not entered when the search was stopped" if search_log.ended in CUT_SHORT else "never entered"
