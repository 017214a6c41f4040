"""Why each candidate is in or out, read from the last step that considered it."""

from prespec.files import Record
from prespec.plan.schema.plan import Analysis
from prespec.selection.pool import Pool


def verdicts(analysis: Analysis, terms: tuple[str, ...], pool: Pool, record: Record) -> Record:
    """For each term: whether it is in, the reason, and the step and evidence behind that."""
    selected, moved, considered = set(record["selected"]), {}, {}
    for decision in record["decisions"]:
        step = decision["details"]["step"]
        moved |= {move[1:]: step for move in decision["details"]["moves"]}
        considered |= {found["term"]: found | {"step": step} for found in decision["candidates"] if "term" in found}
    return {
        term: {"included": term in selected, "moved_at": moved.get(term)}
        | _verdict(analysis, pool, term, selected, moved.get(term), considered.get(term, {}))
        for term in terms
    }


def _verdict(analysis: Analysis, pool: Pool, term: str, selected: set[str], moved: int | None, last: Record) -> Record:
    plan = analysis.selection
    assert plan
    if term == analysis.model.exposure:
        return {"reason": "the exposure, added after the search" if plan.exposure == "after" else "the exposure"}
    if term in pool.forced:
        return {"reason": "forced" if term in plan.force else "part of a forced product"}
    if plan.method == "best_subsets":
        return {"reason": "in the best subset" if term in selected else "not in the best subset"}
    if term not in selected:
        if moved is None and not pool.parts[term] <= selected:
            return {"reason": "its parts are not all in the model"}
        return {"reason": "never entered" if moved is None else "dropped", "evidence": last}
    if pool.products[term] & selected:
        return {"reason": "part of a product that is in the model"}
    if "shift" in last:
        return {"reason": "kept as a confounder", "evidence": last}
    return {"reason": "never dropped" if moved is None else "entered", "evidence": last}
