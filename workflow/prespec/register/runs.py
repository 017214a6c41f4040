"""Looks at the data, and the results and documents that came of them."""

import os
from pathlib import Path
from typing import Any

from prespec.errors import Refusal
from prespec.files import Record, file_hash
from prespec.plan.load import PlanFile
from prespec.plan.schema.data import Source
from prespec.register.assessment import Assessment, assess_from_register
from prespec.register.chain import REGISTER, open_register, register_path
from prespec.register.conclusions import conclusions_hash, read_conclusions
from prespec.register.data_files import describe_file, describe_plans
from prespec.register.estimates import find_estimates
from prespec.register.timeline import Timeline


def record_run(plan_file: PlanFile, assessment: Assessment) -> None:
    """Called before any data are read: a run that fails, or that the data checks refuse, is a look too."""
    with open_register(register_path(plan_file.path)) as register:
        _refuse_overtaken(register.entries, assessment)
        if not recorded(register.entries, "run", assessment):
            files = describe_plans(assessment.plans, assessment.file_hashes, register.path.parent, register.entries)
            register.append("run", assessment.plan.id, **_run(assessment), **files)


def record_results(plan_file: PlanFile, assessment: Assessment, results_hash: str) -> None:
    """With their main numbers, and the hash of any conclusions that were written before them."""
    with open_register(register_path(plan_file.path)) as register:
        _refuse_overtaken(register.entries, assessment)
        if all(entry["results_hash"] != results_hash for entry in recorded(register.entries, "results", assessment)):
            details = {
                "results_hash": results_hash,
                "analyses": find_estimates(plan_file.path, results_hash),
                "conclusions": conclusions_hash(read_conclusions(plan_file.path)),
            }
            register.append("results", assessment.plan.id, None, **_run(assessment), **details)


def record_documents(plan_file: PlanFile, assessment: Assessment, hashes: dict[str, str]) -> None:
    """The SHA-256 of each file of the output folder, by its name there, but for the register and the checksums."""
    with open_register(register_path(plan_file.path)) as register:
        _refuse_overtaken(register.entries, assessment)
        if all(entry["hashes"] != hashes for entry in recorded(register.entries, "documents", assessment)):
            register.append("documents", assessment.plan.id, None, **_run(assessment), hashes=hashes)


def record_look(plans_folder: Path, data_path: Path, reason: str, **how_to_read: Any) -> None:
    """Data that were read under no plan."""
    source = Source(path=Path(os.path.relpath(data_path, plans_folder)).as_posix(), **how_to_read)
    with open_register(plans_folder / REGISTER) as register:
        files = describe_file(source, file_hash(data_path), plans_folder, register.entries)
        register.append("look", None, reason, **files)


def recorded(entries: list[Record], action: str, assessment: Assessment) -> list[Record]:
    """The entries of this kind about this very run: the same plan, data and status."""
    wanted = {"action": action, "plan": assessment.plan.id, **_run(assessment)}
    return [entry for entry in entries if wanted.items() <= entry.items()]


def _run(assessment: Assessment) -> Record:
    return {
        "version": assessment.version,
        "plan_hash": assessment.plan_hash,
        "status": assessment.status,
        "data_hashes": assessment.file_hashes,
    }


def _refuse_overtaken(entries: list[Record], assessment: Assessment) -> None:
    """A long run can outlast the assessment with which it began, and its report would then contradict the register."""
    timeline = Timeline(entries, assessment.plan.id)
    if timeline.versions and _run(assess_from_register(timeline)) != _run(assessment):
        raise Refusal(
            f"Plan {assessment.plan.id} was registered, amended or locked again while it was being run. "
            "Run it again; the steps that the change does not affect are kept."
        )
