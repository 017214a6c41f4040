"""Puts each stage's part in its place in results.json."""

from collections.abc import Iterable, Sequence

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
    found = {}
    for key, family in families.items():
        from prespec.effects.multiplicity import adjust, record_verdicts

        tested = plan.model_copy(update={"multiplicity": family})
        found[key] = adjust(tested, frame["analyses"])
        record_verdicts(tested, frame["analyses"], found[key])
        is_late = family is plan.multiplicity and (registered or "multiplicity" in history.get("post_hoc_sections", ()))
        status = "post_hoc" if is_late else frame["analyses"][family.hypotheses[0].analysis].get("status")
        found[key] |= {"status": status, "plan": family.model_dump(mode="json")}
    return found
