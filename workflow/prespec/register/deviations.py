"""The sentences that tell how a study departed from its registered plan."""

from collections.abc import Collection, Iterable, Iterator
from itertools import groupby

from prespec.plan.wording import listed
from prespec.register.allocation import blind_paths, compares_arms
from prespec.register.amendments import Original
from prespec.register.changes import Changes, people_files
from prespec.register.entries import DATA_ACCESS, Entry
from prespec.register.looks import look_deviations
from prespec.register.timeline import Timeline
from prespec.results.base import PlanStatus
from prespec.results.history import DataLock, History, Rewording

MERGED = "It was recorded in another register, which has been merged with this one"


def deviations(
    changes: Changes, statuses: dict[str, PlanStatus], originals: tuple[Original, ...], history: History
) -> Iterator[str]:
    """`history` is whole but for these."""
    timeline = changes.timeline
    yield from _earlier_access(timeline)
    yield from _not_blind(timeline)
    yield from _unlike_seen(changes)
    yield from _relocked(lock for lock in history.locks if lock.replaces and not lock.new_look)
    yield from look_deviations(timeline)
    yield from _late_amendments(timeline)
    yield from _informed_by_review(timeline, statuses)
    if timeline.baseline:
        yield from _post_hoc_parts(timeline, statuses, originals, history.post_hoc_sections)
    yield from _relabelled(history.reworded)


def _unlike_seen(changes: Changes) -> Iterator[str]:
    for change in changes.of_data:
        if (sight := change.unlike) is None:
            continue
        lock, files = change.lock, people_files(sight)
        names = listed(list(dict.fromkeys(file.path for file in files)))
        how = _seen(sight, changes.timeline) + ("" if change.after_run else ", blind")
        is_compared = not lock.file.fingerprint or lock.entry.predates_comparisons
        is_compared |= all(changes.comparisons(lock, file.sha256) for file in files)
        finding = "differs from what was seen" if is_compared else "could not be compared with what was seen"
        yield (
            f"These participants' data had been {how} ({names}) before {lock.file.path} was locked. "
            f"The locked file {finding}, so it may have been chosen when results were known."
        )


def _relocked(locks: Iterable[DataLock]) -> Iterator[str]:
    """Files that were replaced together are told together."""
    kinds = groupby(locks, lambda lock: (lock.after_run, lock.blind, lock.same_values, lock.reason))
    for (after_run, blind, same_values, reason), together in kinds:
        when = " after the results could have been known" if after_run else ", still blind" if blind else ""
        when += ", with no change to any value that the registered analyses read" if same_values else ""
        paths = [lock.path for lock in together]
        end = f"changed and locked again{when}. Reason: {_sentence(reason or MERGED)}"
        if len(paths) > 1 and len(set(paths)) == len(paths):
            yield f"The data files {listed(paths)} were {end}"
        else:
            yield from (f"The data file {path} was {end}" for path in paths)


def _earlier_access(timeline: Timeline) -> Iterator[str]:
    plan = timeline.versions[-1].plan
    if timeline.baseline is None:
        accesses = filter(None, map(timeline.first_access, timeline.versions))
        access = min(accesses, key=lambda entry: entry.position)
        what = f"its data had been {_seen(access, timeline)}" if plan.data else "it had been run"
        how = "registered" if access.position < timeline.registered_at else "amended to name its data files"
        yield f"The plan was {how} after {what}, so every analysis is post hoc."
        return
    for entry in (entry for entry in timeline.chronology if entry.position < timeline.registered_at):
        files = timeline.files_named(entry, plan) or (entry.files if entry.plan_id == plan.id else None)
        if files:
            names = listed(list(dict.fromkeys(file.path for file in files)))
            outcome = (
                "Its content then was not that of the data analysed here."
                if timeline.is_locked(blind_paths(plan))
                else "If the same data are locked, every analysis will be post hoc."
            )
            yield f"Before the plan was registered, {names} had been {_seen(entry, timeline)}. {outcome}"
            return


def _not_blind(timeline: Timeline) -> Iterator[str]:
    if columns := timeline.revealed_by(timeline.versions[-1].plan):
        yield f"The data that were locked as blind were not: the arms could be told apart by {listed(columns)}."


def _informed_by_review(timeline: Timeline, statuses: dict[str, PlanStatus]) -> Iterator[str]:
    plan = timeline.versions[-1].plan
    others = [
        each.id for each in plan.analyses if statuses[each.id] != "prespecified" and not compares_arms(plan, each)
    ]
    if others and timeline.baseline is not timeline.before_review:
        yield f"A blind review hides only the comparison of the arms, and so does not cover {_named(others)}."


def _seen(entry: Entry, timeline: Timeline) -> str:
    elsewhere = entry.plan_id not in (None, timeline.plan_id)
    return DATA_ACCESS[entry.action] + (f" under plan {entry.plan_id}" if elsewhere else "")


def _late_amendments(timeline: Timeline) -> Iterator[str]:
    for version in timeline.versions[timeline.baseline.version if timeline.baseline else 1 :]:
        access = timeline.first_access(version)
        if access is None or access.position > version.position:
            continue
        events = ["locked"] if access.action == "lock" else []
        if any(entry.position < version.position for entry in timeline.unblindings(version.plan)):
            events.append("unblinded")
        if timeline.was_run_before(version.position):
            events.append("analysed")
        when = (
            f"the data were {listed(events or [_seen(access, timeline)])}" if version.plan.data else "it had been run"
        )
        reason = _sentence(version.reason or MERGED)
        yield f"The plan was amended to version {version.version} after {when}. Reason: {reason}"


def _post_hoc_parts(
    timeline: Timeline, statuses: dict[str, PlanStatus], originals: tuple[Original, ...], sections: Iterable[str]
) -> Iterator[str]:
    summaries = {each.id for version in timeline.versions for each in version.plan.summaries}
    replaced = [original.analysis_id for original in originals]
    late = [id for id, status in statuses.items() if status == "post_hoc"]
    if changed := [id for id in late if id in replaced]:
        yield f"The amended form of {_named(changed, summaries)} is post hoc; the registered form is also reported."
    if added := [id for id in late if id not in replaced]:
        yield f"The addition of {_named(added, summaries)} is post hoc."
    if removed := [id for id in replaced if id not in statuses]:
        yield f"An amendment removed {_named(removed, summaries)}; the registered form is still reported."
    for name in sections:
        if name == "estimand":
            yield "The estimand or population was reworded, so the new words are post hoc; both are shown."
        else:
            yield f"The plan's {name.replace('_', ' ')} section was amended, so it is post hoc."


def _relabelled(words: tuple[Rewording, ...]) -> Iterator[str]:
    if names := dict.fromkeys(each.subject for each in words if each.part in ("label", "unit", "level")):
        yield f"The labels or units of {listed(list(names))} were changed after the lock; both are shown."


def _named(ids: list[str], summaries: Collection[str] = ()) -> str:
    variations = [f"‘{id}’" for id in ids if id != "primary" and id not in summaries]
    names = ["the primary analysis"] if "primary" in ids else []
    if variations:
        names.append(f"{'analysis' if len(variations) == 1 else 'analyses'} {listed(variations)}")
    if tables := [f"‘{id}’" for id in ids if id in summaries]:
        names.append(f"{'summary' if len(tables) == 1 else 'summaries'} {listed(tables)}")
    return listed(names)


def _sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text}."
