"""Puts each stage's part in its place in results.json."""

from collections.abc import Iterable, Sequence

from prespec.files import Record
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
    plan = Plan.model_validate(frame["plan"]["resolved"])
    if plan.multiplicity and frame["analyses"]:
        from prespec.effects.multiplicity import adjust

        frame["multiplicity"] = adjust(plan, frame["analyses"])
    return frame
