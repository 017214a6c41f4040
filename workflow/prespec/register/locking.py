"""Locks of the data: blind ones, those that open a look, and corrections."""

from math import inf
from typing import NamedTuple

from prespec.errors import Refusal
from prespec.plan.load import PlanFile
from prespec.plan.schema.plan import Plan
from prespec.plan.wording import listed
from prespec.register.allocation import allocation_paths, blind_paths
from prespec.register.assessment import assess_from_register, read_timeline
from prespec.register.blinding import blind
from prespec.register.chain import given_reason, open_register, register_path
from prespec.register.comparisons import with_comparisons
from prespec.register.data_files import data_paths, describe, development_paths, files_of
from prespec.register.entries import LockEntry
from prespec.register.estimates import unrecorded_estimates
from prespec.register.refusals import (
    PUT_BACK,
    changed_data,
    changes_since_lock,
    current_hash,
    refuse_edited,
    refuse_unrecorded_allocation,
    which_look,
)
from prespec.register.timeline import Timeline
from prespec.register.traces import refuse_lost_looks
from prespec.results.history import Look
from prespec.shell import command

LEAST_GAIN = 0.001
"""In information, from one look to the next."""


class Locked(NamedTuple):
    hashes: dict[str, str]
    awaited: list[str]
    """External files that do not exist yet."""
    is_new: bool
    is_blind: bool
    """Whether it left out the allocation, and nothing else has ended the blind."""


def lock_data(
    plan_file: PlanFile,
    reason: str | None,
    unregistered: bool = False,
    look_number: int | None = None,
    information: float | None = None,
) -> Locked:
    reason = None if reason is None else given_reason(reason)
    with open_register(register_path(plan_file.path)) as register:
        timeline = Timeline(register.entries, plan_file.plan.id)
        refuse_lost_looks(register.path)
        if timeline.versions:
            refuse_edited(plan_file, timeline.versions[-1])
            refuse_unrecorded_allocation(plan_file, timeline)
        elif plan_file.plan.data and not unregistered:
            raise Refusal(
                f"Plan {plan_file.plan.id} is not registered, and a plan that is registered after its data are locked "
                f"is post hoc for good. First run:\n  {command('register', plan_file.path)}\n"
                "To lock the data all the same, add --unregistered."
            )
        plans = assess_from_register(timeline).plans if timeline.versions else (plan_file.plan,)
        plan, folder = plans[0], register.path.parent
        has_come = any((folder / path).exists() for path in allocation_paths(plan))
        is_blind = bool(timeline.versions) and timeline.awaits_allocation(plan) and not has_come
        left_out = [path for each in plans for path in allocation_paths(each)] if is_blind else []
        hashes = _hashes_to_lock(plan_file, plans, timeline, left_out)
        look = _look(plan_file, timeline, look_number, information, reason)
        is_later_look = bool(
            look and timeline.looks and (look.number is None or look.number != timeline.looks[-1].look.number)
        )
        if is_later_look:
            _refuse_stale_data(plans, hashes, timeline)
        locked = {path: before for path in hashes if (before := timeline.locked_hash(path))}
        if reason is None and not is_later_look and not locked.items() <= hashes.items():
            raise changed_data(plan_file, changes_since_lock(plan_file, locked))
        is_early = any(timeline.locks(path)[-1].entry.position < timeline.registered_at for path in locked)
        files, links = describe(files_of(plans, hashes, folder), register)
        entry = LockEntry(plan_id=plan.id, reason=reason, files=files, same_people=links)
        given = {"look": look, "estimates": reason and unrecorded_estimates(plan_file.path, timeline)}
        entry = entry.model_copy(update={key: value for key, value in given.items() if value})
        entry = with_comparisons(blind(entry, plan, folder) if is_blind else entry, register)
        # An earlier file may have been brought back, for a comparison that could not be made before.
        is_new = hashes != locked or is_early or look is not None or bool(entry.comparisons)
        if is_new:
            register.append(entry)
        awaited = [path for path in data_paths(plan) if path not in (*hashes, *left_out)]
        return Locked(hashes, awaited, is_new, is_blind and Timeline(register.entries, plan.id).is_blind)


def is_new_look(plan_file: PlanFile, number: int) -> bool:
    """Whether the plan is as registered, and has this look still to come."""
    timeline = read_timeline(plan_file)
    if not timeline.versions:
        return False
    refuse_edited(plan_file, timeline.versions[-1])
    is_past = any(each.look.final or (each.look.number or 0) >= number for each in timeline.looks)
    return 1 <= number <= len(plan_file.plan.planned_looks) and not is_past


def _look(
    plan_file: PlanFile, timeline: Timeline, number: int | None, information: float | None, reason: str | None
) -> Look | None:
    """The look that the lock opens. None if it belongs to the present one, or the plan has no interim analyses."""
    planned, taken = timeline.planned_looks, [each.look for each in timeline.looks]
    if number is None and information is None:
        if planned and not taken:
            raise which_look(plan_file, timeline)
        return None
    if not planned:
        raise Refusal("--look and --information are for a registered plan that states `inference.interim`.")
    if number is not None and not 1 <= number <= len(planned):
        raise which_look(plan_file, timeline)
    if number is None and reason is None:
        raise Refusal("Give the planned look's number with --look N. An unplanned look needs --reason instead.")
    share = planned[(number or 1) - 1] if information is None else information
    if not LEAST_GAIN <= share <= 2:
        raise Refusal("--information is a share of the planned total, such as 0.55 for 165 of 300 events.")
    look = Look(number=number, information=share, final=number == len(planned) or share >= 1)
    if taken and number and taken[-1].number == number:
        if information in (None, taken[-1].information):
            return None
        if not timeline.awaits_allocation(timeline.versions[-1].plan):
            raise Refusal(f"Look {number} is locked at {taken[-1].information:g} of the information, for good.")
        taken.pop()
    if taken and taken[-1].final:
        raise Refusal(
            "The final look has been taken, and no alpha is left. To correct its data, run:\n"
            f"  {command('lock', plan_file.path, reason=True)}"
        )
    if taken and (
        share < taken[-1].information + LEAST_GAIN or any((each.number or 0) >= (number or inf) for each in taken)
    ):
        raise Refusal(
            f"The last look was {taken[-1].name}, at {taken[-1].information:g} of the information. The next needs a "
            "later --look, and more --information."
        )
    return look


def _refuse_stale_data(plans: tuple[Plan, ...], hashes: dict[str, str], timeline: Timeline) -> None:
    """The boundary of a later look would be wrong for the data of an earlier one."""
    earlier = (*(each.entry for each in timeline.looks), *timeline.runs)
    used = {file.sha256 for entry in earlier for file in entry.files}
    for paths in map(blind_paths, plans):
        if all((hashes.get(path) or timeline.locked_hash(path)) in used for path in paths):
            raise Refusal(
                f"A later look needs later data, but there is nothing new in {listed(paths)}. Put the new extract in "
                "place of the old, under the registered name."
            )


def _hashes_to_lock(
    plan_file: PlanFile, plans: tuple[Plan, ...], timeline: Timeline, left_out: list[str]
) -> dict[str, str]:
    """External data may come later; the development data, and what is locked already, must be there."""
    plan, *earlier = plans
    hashes = {
        path: current_hash(plan_file, path)
        for path in data_paths(plan)
        if path not in left_out
        and (path in development_paths(plan) or timeline.locks(path) or (plan_file.path.parent / path).exists())
    }
    for path in (path for original in earlier for path in data_paths(original)):
        # A file that only the originals read may have been moved to where the amended plan now points.
        if path not in (*data_paths(plan), *left_out) and timeline.locked_hash(path) not in hashes.values():
            hashes[path] = current_hash(plan_file, path, PUT_BACK)
    return hashes
