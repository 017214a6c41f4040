"""The looks of a trial with interim analyses: those that were taken, and what each analysis must know of them."""

from collections.abc import Iterator
from math import inf

from prespec.plan.wording import listed
from prespec.register.entries import DATA_ACCESS, LockEntry, ResultsEntry
from prespec.register.timeline import Timeline
from prespec.results.history import History, LockedLook, TakenLook


def locked_looks(timeline: Timeline) -> tuple[LockedLook, ...]:
    results, found = [each for each in timeline.own(ResultsEntry) if each.status != "blind"], []
    for at, (entry, look) in enumerate(timeline.looks):
        # The present look's own results are left out, so that a rerun gives the same bytes.
        end = timeline.looks[at + 1].entry.position if at + 1 < len(timeline.looks) else entry.position
        first = next((each.analyses for each in results if entry.position < each.position < end), None)
        hashes = {file.path: file.sha256 for file in entry.files}
        found.append(LockedLook.of_parts(look, data_hashes=hashes, analyses=first or {}))
    return tuple(found)


def taken_looks(history: History, key: str, analysis_id: str) -> tuple[TakenLook, ...]:
    """An analysis that is now run as registered went by its plain id until it was amended."""
    taken = []
    for look in history.looks:
        earlier = look.analyses.get(key) or look.analyses.get(analysis_id)
        taken.append(TakenLook(information=look.information, final=look.final, z=earlier.boundary if earlier else None))
    return tuple(taken)


def look_deviations(timeline: Timeline) -> Iterator[str]:
    expected = 1
    for entry, look in timeline.looks:
        if look.number is None:
            share, reason = f"{look.information:.0%} of the information", str(entry.reason).rstrip(".")
            yield f"An unplanned look was taken at {share}, and spent alpha. Reason: {reason}."
            continue
        if skipped := [str(number) for number in range(expected, look.number)]:
            yield f"Planned look {listed(skipped, 'and look')} was not taken, and spent no alpha."
        expected = look.number + 1
    yield from _looks_outside_the_schedule(timeline)


def _looks_outside_the_schedule(timeline: Timeline) -> Iterator[str]:
    """Sights of the participants in data that this plan had not locked, before its final look."""
    if not timeline.looks:
        return
    plan, (last, look) = timeline.versions[-1].plan, timeline.looks[-1]
    used, end = timeline.files_used(plan), last.position if look.final else inf
    for entry in timeline.sights(plan):
        if entry.action in ("run", "look") and timeline.registered_at < entry.position < end and not entry.blind_to:
            own = [each for each in timeline.own(LockEntry) if each.position < entry.position]
            is_new = (file for file in entry.files if not any(lock.holds(file) for lock in own))
            others = (file for file in is_new if any(timeline.same_people(file, each) for each in used))
            if entry not in timeline.runs and (paths := list(dict.fromkeys(file.path for file in others))):
                under = f" under plan {entry.plan_id}" if entry.plan_id else ""
                yield (
                    f"Outside the locked looks, {listed(paths)} had been {DATA_ACCESS[entry.action]}{under}. "
                    "No alpha was spent on that."
                )
