"""Why each candidate is in or out, from the step that last moved it and the step that last tested it."""

from prespec.files import Record
from prespec.plan.schema.plan import Analysis
from prespec.selection.pool import Pool
from prespec.selection.stepwise import CUT_SHORT


def verdicts(analysis: Analysis, terms: tuple[str, ...], pool: Pool, record: Record) -> Record:
    moved, tested = dict[str, Record](), dict[str, Record]()
    for decision in record["decisions"]:
        details = decision["details"]
        found = {each["term"]: each | {"step": details["step"]} for each in decision["candidates"] if "term" in each}
        moved |= {move[1:]: found[move[1:]] for move in details["moves"]}
        tested |= found
    return {
        term: {
            "included": term in record["selected"],
            "reason": _given(analysis, pool, term) or _found(pool, term, record, term in moved, tested.get(term, {})),
            "moved": moved.get(term),
            "tested": tested.get(term) if tested.get(term) != moved.get(term) else None,
        }
        for term in terms
    }


def _given(analysis: Analysis, pool: Pool, term: str) -> str | None:
    """Reasons that are the plan's."""
    assert analysis.selection
    if term == analysis.model.exposure:
        return "the exposure, added after the search" if analysis.selection.exposure == "after" else "the exposure"
    if term in pool.forced:
        return "forced" if term in analysis.selection.force else "part of a forced product"
    return None


def _found(pool: Pool, term: str, record: Record, moved: bool, last: Record) -> str:
    """Reasons that are the data's."""
    selected = set(record["selected"])
    if "subsets" in record:
        return "in the best subset" if term in selected else "not in the best subset"
    if term in selected:
        if pool.products[term] & selected:
            return "part of a product that is in the model"
        return "kept as a confounder" if "shift" in last else "entered" if moved else "never dropped"
    if moved:
        return "dropped"
    if not pool.parts[term] <= selected:
        return "its parts are not all in the model"
    return "had not entered when the search was stopped" if record["ended"] in CUT_SHORT else "never entered"
