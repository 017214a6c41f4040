"""Puts each stage's part in its place in results.json."""

from collections.abc import Iterable, Sequence

from pydantic import TypeAdapter

from prespec.effects.multiplicity import Analyses, adjust, with_verdicts
from prespec.files import Record
from prespec.plan.schema.multiplicity import Multiplicity
from prespec.plan.schema.plan import Plan


def assemble(frame: Record, parts: Iterable[tuple[Sequence[str], Record]]) -> Record:
    for place, part in parts:
        # A failed analysis says so once, not again for each resampling that it could not have.
        if place[0] == "analyses" and "failure" in frame["analyses"][place[1]]:
            continue
        holder = frame
        for key in place:
            holder = holder.setdefault(key, {})
        holder |= part
    if frame["analyses"]:
        frame |= _families(frame)
    return frame


def _families(frame: Record) -> Record:
    """The registered hypotheses stay with the registered analyses, and an amended family stands beside them."""
    plan, history = Plan.model_validate(frame["plan"]["resolved"]), frame["history"]
    families = {}
    if registered := history.get("registered_multiplicity"):
        families["multiplicity"] = Multiplicity.model_validate(registered)
    if plan.multiplicity:
        families["multiplicity_post_hoc" if registered else "multiplicity"] = plan.multiplicity
    found: Record = {}
    for key, family in families.items():
        analyses = TypeAdapter(Analyses).validate_python(frame["analyses"])
        is_late = family is plan.multiplicity and (registered or "multiplicity" in history.get("post_hoc_sections", ()))
        status = "post_hoc" if is_late else analyses[family.hypotheses[0].analysis].status
        assert status
        result = adjust(family, analyses, status)
        frame["analyses"] = {name: each.to_json() for name, each in with_verdicts(result, analyses).items()}
        found[key] = result.to_json()
    return found
