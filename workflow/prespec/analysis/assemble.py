"""Puts each stage's part in its place in results.json."""

from collections.abc import Iterable, Mapping, Sequence

from pydantic import JsonValue

from prespec.effects.multiplicity.adjust import adjust, with_verdicts
from prespec.plan.schema.multiplicity import Multiplicity
from prespec.results.results import Results


def assemble(frame: dict[str, JsonValue], parts: Iterable[tuple[Sequence[str], Mapping[str, JsonValue]]]) -> Results:
    for place, part in parts:
        # A failed analysis says so once, not again for each resampling that it could not have.
        if place[0] != "analyses" or "failure" not in _at(frame, place[:2]):
            _at(frame, place).update(part)
    results = Results.model_validate(frame)
    if not results.analyses:
        return results
    # The registered hypotheses stay with the registered analyses, and amended ones stand beside them.
    registered, planned = results.history.registered_multiplicity, results.plan.resolved.multiplicity
    if registered:
        results = _with_tests(results, "multiplicity", registered, is_late=False)
    if planned:
        is_late = bool(registered) or "multiplicity" in results.history.post_hoc_sections
        results = _with_tests(results, "multiplicity_post_hoc" if registered else "multiplicity", planned, is_late)
    return results


def _at(tree: dict[str, JsonValue], place: Sequence[str]) -> dict[str, JsonValue]:
    for key in place:
        branch = tree.setdefault(key, {})
        assert isinstance(branch, dict)
        tree = branch
    return tree


def _with_tests(results: Results, key: str, multiplicity: Multiplicity, is_late: bool) -> Results:
    status = "post_hoc" if is_late else results.analyses[multiplicity.hypotheses[0].analysis].status
    assert status
    adjusted = adjust(multiplicity, results.analyses, status)
    return results.replace(analyses=with_verdicts(adjusted, results.analyses), **{key: adjusted})
