"""What people record: a plan, an amendment, a lock and an unblinding."""

from typing import Literal, NamedTuple

from prespec.errors import Refusal
from prespec.plan.load import PlanFile
from prespec.plan.schema.plan import Plan
from prespec.register.assessment import (
    PUT_BACK,
    assess_from_register,
    changed_data,
    changes_since_lock,
    command,
    current_hash,
    refuse_edited,
)
from prespec.register.chain import open_register, register_path
from prespec.register.data_files import data_paths, describe, development_paths, files_of, normal_path
from prespec.register.differences import differences
from prespec.register.entries import LockEntry, UnblindEntry, VersionEntry, plan_hash
from prespec.register.estimates import unrecorded_estimates
from prespec.register.signed_methods import keeping_signed_methods
from prespec.register.timeline import Timeline
from prespec.register.traces import refuse_lost_looks


class Locked(NamedTuple):
    hashes: dict[str, str]
    awaited: list[str]
    """External files that do not exist yet."""
    is_new: bool


def register_plan(plan_file: PlanFile) -> bool:
    """False if this very plan was registered already."""
    with open_register(register_path(plan_file.path)) as register:
        refuse_lost_looks(register.path)
        versions = Timeline(register.entries, plan_file.plan.id).versions
        if versions:
            refuse_edited(plan_file, versions[-1])
        else:
            register.append(_kept_whole("register", plan_file, 1))
        return not versions


def amend_plan(plan_file: PlanFile, reason: str) -> VersionEntry:
    plan, reason = plan_file.plan, _given(reason)
    with open_register(register_path(plan_file.path)) as register:
        refuse_lost_looks(register.path)
        versions = Timeline(register.entries, plan.id).versions
        if not versions:
            raise Refusal(
                f"No plan with the id {plan.id} is registered in {register.path}, so there is nothing to amend. "
                f"An amendment keeps the plan's id. For a new plan, run:\n  {command('register', plan_file.path)}"
            )
        last = versions[-1]
        if last.is_written_in(plan_file):
            raise Refusal(
                f"{plan_file.path} has not changed since version {last.version} (comments and layout are no change), "
                "so there is nothing to amend. Edit the plan first."
            )
        plan_file = keeping_signed_methods(last, plan_file)
        amendment = {"reason": reason, "changes": differences(last.plan, plan_file.plan)}
        return register.append(_kept_whole("amend", plan_file, last.version + 1).model_copy(update=amendment))


def _kept_whole(action: Literal["register", "amend"], plan_file: PlanFile, version: int) -> VersionEntry:
    return VersionEntry(
        action=action,
        plan_id=plan_file.plan.id,
        version=version,
        plan_hash=plan_hash(plan_file.plan),
        text=plan_file.text,
        stated=plan_file.stated,
        resolved=plan_file.plan.model_dump(mode="json"),
    )


def lock_data(plan_file: PlanFile, reason: str | None, unregistered: bool = False) -> Locked:
    reason = None if reason is None else _given(reason)
    with open_register(register_path(plan_file.path)) as register:
        timeline = Timeline(register.entries, plan_file.plan.id)
        refuse_lost_looks(register.path)
        if timeline.versions:
            refuse_edited(plan_file, timeline.versions[-1])
        elif plan_file.plan.data and not unregistered:
            raise Refusal(
                f"Plan {plan_file.plan.id} is not registered, and a plan that is registered after its data are locked "
                f"is post hoc for good. First run:\n  {command('register', plan_file.path)}\n"
                "To lock the data all the same, add --unregistered."
            )
        plans = assess_from_register(timeline).plans if timeline.versions else (plan_file.plan,)
        hashes = _hashes_to_lock(plan_file, plans, timeline)
        locked = {path: before for path in hashes if (before := timeline.locked_hash(path))}
        if reason is None and not locked.items() <= hashes.items():
            raise changed_data(plan_file, changes_since_lock(plan_file, locked))
        is_new = hashes != locked or any(
            timeline.locks(path)[-1].entry.position < timeline.registered_at for path in hashes
        )
        if is_new:
            files, links = describe(files_of(plans, hashes, register.path.parent), register)
            entry = LockEntry(plan_id=plan_file.plan.id, reason=reason, files=files, same_people=links)
            if estimates := reason and unrecorded_estimates(plan_file.path, timeline):
                entry = entry.model_copy(update={"estimates": estimates})
            register.append(entry)
        return Locked(hashes, [path for path in data_paths(plans[0]) if path not in hashes], is_new)


def _hashes_to_lock(plan_file: PlanFile, plans: tuple[Plan, ...], timeline: Timeline) -> dict[str, str]:
    """External data may come later; the development data, and what is locked already, must be there."""
    plan, *earlier = plans
    hashes = {
        path: current_hash(plan_file, path)
        for path in data_paths(plan)
        if path in development_paths(plan) or timeline.locks(path) or (plan_file.path.parent / path).exists()
    }
    for path in (path for original in earlier for path in data_paths(original)):
        # A file that only the originals read may have been moved to where the amended plan now points.
        if path not in data_paths(plan) and timeline.locked_hash(path) not in hashes.values():
            hashes[path] = current_hash(plan_file, path, PUT_BACK)
    return hashes


def record_unblinding(plan_file: PlanFile, reason: str | None) -> bool:
    """False if it was recorded already."""
    plan, folder = plan_file.plan, plan_file.path.parent
    reason = None if reason is None else _given(reason)
    if not plan.data:
        raise Refusal(f"Plan {plan.id} has no data, so there is nothing to unblind.")
    with open_register(register_path(plan_file.path)) as register:
        hashes = {path: current_hash(plan_file, path) for path in data_paths(plan) if (folder / path).exists()}
        paths = tuple(map(normal_path, development_paths(plan)))
        files, links = describe(files_of([plan], hashes, folder), register)
        earlier = Timeline(register.entries, plan.id).own(UnblindEntry)
        if any((entry.paths, entry.files) == (paths, files) for entry in earlier):
            return False
        register.append(UnblindEntry(plan_id=plan.id, reason=reason, paths=paths, files=files, same_people=links))
        return True


def _given(reason: str) -> str:
    """An entry is for ever, and a suggested command is easily pasted with its "..." still in it."""
    if not any(map(str.isalnum, reason)):
        raise Refusal("The reason is empty, or has no words. Say why in a sentence: the report prints it.")
    return " ".join(reason.split())
