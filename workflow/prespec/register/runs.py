"""Looks at the data, and the results and documents that came of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypedDict, TypeVar

from prespec.errors import Refusal
from prespec.files import file_hash, path_from
from prespec.plan.load import PlanFile
from prespec.plan.schema.data import Source
from prespec.register.assessment import Assessment, assess_run
from prespec.register.blinding import blind
from prespec.register.chain import REGISTER, Register, open_register, register_path
from prespec.register.comparisons import named_columns, with_unlocked
from prespec.register.conclusions import conclusions_hash, read_conclusions
from prespec.register.data_files import describe, files_of, source_files
from prespec.register.entries import DocumentsEntry, Entry, LookEntry, ResultsEntry, RunEntry
from prespec.register.estimates import are_equal, main_numbers
from prespec.register.exact_estimates import filed, restored
from prespec.register.timeline import Timeline
from prespec.results.base import PlanStatus
from prespec.results.storage import load_results

AnyRunEntry = TypeVar("AnyRunEntry", bound=RunEntry)


def record_run(plan_file: PlanFile, assessment: Assessment) -> None:
    """Called before any data are read: a run that fails, or that the data checks refuse, is a look too."""
    with _register_of_run(plan_file, assessment) as register:
        if all(entry.action != "run" for entry in recorded(register.entries, RunEntry, assessment)):
            files, links = describe(files_of(assessment.plans, assessment.file_hashes, register.path.parent), register)
            columns = named_columns(assessment.plans)
            entry = RunEntry(**_run(assessment), files=files, same_people=links, columns=columns)
            if assessment.status == "blind":
                entry = blind(entry, assessment.plan, register.path.parent)
            register.append(with_unlocked(entry, register))


def record_results(plan_file: PlanFile, assessment: Assessment, path: Path) -> None:
    """Records them with their main numbers, and the hash of any conclusions that were written before them."""
    results_hash = file_hash(path)
    with _register_of_run(plan_file, assessment) as register:
        if all(entry.results_hash != results_hash for entry in recorded(register.entries, ResultsEntry, assessment)):
            folder, numbers = register.path.parent, main_numbers(load_results(path))
            entry = ResultsEntry(
                **_run(assessment),
                results_hash=results_hash,
                analyses=filed(numbers, folder),
                conclusions=conclusions_hash(read_conclusions(plan_file.path)),
            )
            own = Timeline(register.entries, assessment.plan.id).own(ResultsEntry)
            for last in [each for each in own if each.status != "blind"][-1:]:
                if are_equal(restored(last.analyses or {}, folder), numbers):
                    entry = entry.model_copy(update={"same_as": last.results_hash})
            register.append(entry)


def record_documents(plan_file: PlanFile, assessment: Assessment, hashes: dict[str, str]) -> None:
    """The SHA-256 of each file of the output folder, by its name there, but for the register and the checksums."""
    with _register_of_run(plan_file, assessment) as register:
        if all(entry.hashes != hashes for entry in recorded(register.entries, DocumentsEntry, assessment)):
            register.append(DocumentsEntry(**_run(assessment), hashes=hashes))


def record_look(plans_folder: Path, data_path: Path, reason: str, how_to_read: Source) -> None:
    source = how_to_read.replace(path=path_from(plans_folder, data_path))
    with open_register(plans_folder / REGISTER) as register:
        files, links = describe(source_files(source, {source.path: file_hash(data_path)}), register)
        register.append(with_unlocked(LookEntry(reason=reason, files=files, same_people=links), register))


def recorded(entries: list[Entry], kind: type[AnyRunEntry], assessment: Assessment) -> list[AnyRunEntry]:
    """The entries of this kind about this very run: the same plan, data and status."""
    return [entry for entry in entries if isinstance(entry, kind) and _run(assessment).items() <= dict(entry).items()]


class _RunFields(TypedDict):
    plan_id: str
    version: int | None
    plan_hash: str
    status: PlanStatus
    data_hashes: dict[str, str]


def _run(assessment: Assessment) -> _RunFields:
    return {
        "plan_id": assessment.plan.id,
        "version": assessment.version,
        "plan_hash": assessment.plan_hash,
        "status": assessment.status,
        "data_hashes": assessment.file_hashes,
    }


@contextmanager
def _register_of_run(plan_file: PlanFile, assessment: Assessment) -> Iterator[Register]:
    """A long run can outlast the assessment with which it began, and its report would then contradict the register."""
    with open_register(register_path(plan_file.path)) as register:
        timeline = Timeline(register.entries, assessment.plan.id)
        if timeline.versions and _run(assess_run(timeline)) != _run(assessment):
            raise Refusal(
                f"Plan {assessment.plan.id} was registered, amended or locked again while it was being run. "
                "Run it again; the steps that the change does not affect are kept."
            )
        yield register
