"""The commands that write to the register."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from prespec.cli.console import say
from prespec.cli.parameters import PlanPath

if TYPE_CHECKING:
    from prespec.plan.load import PlanFile


def register(plan: PlanPath) -> None:
    """Record the plan, and render the plan document that people sign."""
    from prespec.register.actions import register_plan
    from prespec.register.assessment import read_timeline

    plan_file = _to_publish(plan)
    is_new = register_plan(plan_file)
    version = read_timeline(plan_file).versions[-1]
    done = "Registered" if is_new else "Already registered:"
    say(f"{done} plan {plan_file.plan.id}, version {version.version}\nPlan hash: {version.plan_hash}")
    _publish(plan_file)


def amend(
    plan: PlanPath, reason: Annotated[str, typer.Option(help="Why the plan changed; the report prints it.")]
) -> None:
    """Record a changed plan as its next version."""
    from prespec.register.actions import amend_plan
    from prespec.register.differences import difference_lines

    plan_file = _to_publish(plan)
    entry = amend_plan(plan_file, reason)
    say(f"Amended plan {entry.plan_id} to version {entry.version}:\n{difference_lines(entry.changes)}")
    say(f"Plan hash: {entry.plan_hash}")
    _publish(plan_file)


def lock(
    plan: PlanPath,
    reason: Annotated[str | None, typer.Option(help="Why locked data have changed, or a look was not planned.")] = None,
    unregistered: Annotated[
        bool, typer.Option("--unregistered", help="Lock for a plan that is not registered, which makes it post hoc.")
    ] = False,
    look: Annotated[
        int | None, typer.Option(metavar="N", help="Which of the planned looks these data are for.")
    ] = None,
    information: Annotated[
        float | None, typer.Option(metavar="SHARE", help="The share of the planned information that the look has.")
    ] = None,
) -> None:
    """Record the hashes of the data files. If the allocation has not come, the lock is blind."""
    from prespec.plan.load import load_plan
    from prespec.register.allocation import allocation_file
    from prespec.register.locking import lock_data
    from prespec.register.summary import status_message

    plan_file = load_plan(plan)
    doubt = None
    if look and information is None:
        from prespec.analysis.information import check_information

        doubt = check_information(plan_file, look)
    locked = lock_data(plan_file, reason, unregistered, look, information)
    if doubt and locked.is_new:
        say(doubt)
    if not locked.hashes:
        say(f"Plan {plan_file.plan.id} reads no data, so there is nothing to lock.")
    for path, sha256 in locked.hashes.items():
        say(f"{'Locked' if locked.is_new else 'Already locked:'} {path}, SHA-256 {sha256}")
    for path in locked.awaited:
        say(f"Still awaited: {path}. Run this command again when it comes; until then runs leave it out.")
    if locked.is_blind:
        say("The lock is blind: until the allocation comes, an amendment is a blind review.")
    elif locked.is_new and (look or 1) == 1 and allocation_file(plan_file.plan):
        say("The lock is not blind: the allocation has come, or the data have been seen in another way.")
    say(status_message(plan_file))


def unblind(
    plan: PlanPath, reason: Annotated[str | None, typer.Option(help="Who was unblinded, and why.")] = None
) -> None:
    """Record that the allocation or the outcomes have been revealed, and lock the allocation if it has come."""
    from prespec.plan.load import load_plan
    from prespec.register.blinding import record_unblinding
    from prespec.register.summary import status_message

    plan_file = load_plan(plan)
    done = "Recorded" if record_unblinding(plan_file, reason) else "Already recorded:"
    say(f"{done} the unblinding of plan {plan_file.plan.id}. An analysis added or changed from now on is post hoc.")
    say(status_message(plan_file))


def merge(
    others: Annotated[
        list[Path] | None, typer.Argument(metavar="[REGISTER]...", help="Registers or output folders from elsewhere.")
    ] = None,
) -> None:
    """Join the registers of two branches, or bring back a deleted one, so that no look at the data is lost."""
    from prespec.register.chain import register_path
    from prespec.register.merging import merge_registers
    from prespec.settings import plans_of

    path = register_path(plans_of(Path())[0])
    if gained := merge_registers(path, others or ()):
        say(f"{path} has gained {gained} {'entry' if gained == 1 else 'entries'}. Next: prespec status")
    else:
        say(f"{path} lacks nothing.")


def _to_publish(plan: Path) -> "PlanFile":
    """An entry is for ever, so a mistake in the configuration is refused before one is made."""
    from prespec.plan.load import load_plan
    from prespec.settings import load_settings, study_folder

    load_settings(study_folder(plan))
    return load_plan(plan)


def _publish(plan_file: "PlanFile") -> None:
    from prespec.register.summary import status_message
    from prespec.rules.plan_document import publish_plan_document

    say(f"Plan document: {publish_plan_document(plan_file)}")
    say(status_message(plan_file))
