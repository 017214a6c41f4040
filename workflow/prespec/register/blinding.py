"""Entries that are made without the allocation, and the unblinding that ends them."""

from pathlib import Path

from prespec.errors import Refusal
from prespec.plan.load import PlanFile
from prespec.plan.schema.plan import Plan
from prespec.plan.wording import listed
from prespec.register.allocation import allocation_columns, allocation_paths
from prespec.register.chain import given_reason, open_register, register_path
from prespec.register.comparisons import with_comparisons, with_unlocked
from prespec.register.data_files import data_paths, describe, development_paths, files_of, normal_path
from prespec.register.entries import AnyEntry, LockEntry, UnblindEntry
from prespec.register.refusals import current_hash
from prespec.register.timeline import Timeline


def blind(entry: AnyEntry, plan: Plan, folder: Path) -> AnyEntry:
    """The entry, marked as blind. Refuses files that have a column of the allocation."""
    from prespec.register.recognition.arms import named_like_allocation

    if found := list(named_like_allocation(plan, entry.files, folder)):
        raise Refusal(
            f"These data are not blind: they hold the allocation ({listed(found)}). Ask their custodian for an extract "
            "without it. If anyone has seen it, record that with `prespec unblind`."
        )
    return entry.model_copy(update={"blind_to": allocation_columns(plan)})


def record_unblinding(plan_file: PlanFile, reason: str | None) -> UnblindEntry | None:
    """None if it was recorded already. The allocation, if it has come, is locked with it."""
    plan, folder = plan_file.plan, plan_file.path.parent
    reason = None if reason is None else given_reason(reason)
    if not plan.data:
        raise Refusal(f"Plan {plan.id} has no data, so there is nothing to unblind.")
    with open_register(register_path(plan_file.path)) as register:
        timeline = Timeline(list(register.entries), plan.id)
        # An edit that is not recorded yet must not hide the allocation that was registered.
        plans = [plan, *(version.plan for version in timeline.versions[-1:])]
        present = (path for each in plans for path in data_paths(each) if (folder / path).exists())
        hashes = {path: current_hash(plan_file, path) for path in present}
        paths = tuple(map(normal_path, development_paths(plan)))
        files, links = describe(files_of(plans, hashes, folder), register)
        entry = UnblindEntry(plan_id=plan.id, reason=reason, paths=paths, files=files, same_people=links)
        come = next((each for each in plans if (own := allocation_paths(each)) and hashes.keys() >= set(own)), None)
        if come and timeline.awaits_unblinding(come):
            entry = entry.model_copy(update={"revealed_by": _revealed_by(come, entry, timeline, folder)})
        elif any((each.paths, each.files) == (paths, files) for each in timeline.own(UnblindEntry)):
            return None
        entry = register.append(with_unlocked(entry, register))
        if come and timeline.versions and not timeline.is_locked(allocation_paths(come)):
            allocation = tuple(file for file in files if file.path in map(normal_path, allocation_paths(come)))
            register.append(with_comparisons(LockEntry(plan_id=plan.id, files=allocation, same_people=()), register))
        return entry


def _revealed_by(plan: Plan, unblinding: UnblindEntry, timeline: Timeline, folder: Path) -> tuple[str, ...]:
    from prespec.register.recognition.arms import revealing_columns

    allocation = next(file for file in unblinding.files if file.path == normal_path(allocation_paths(plan)[0]))
    entries = (entry for entry in timeline.sights(plan) if entry.blind_to)
    files = {file.sha256: file for entry in entries for file in entry.files if file.fingerprint}
    return tuple(dict.fromkeys(revealing_columns(plan, allocation, files.values(), folder)))
