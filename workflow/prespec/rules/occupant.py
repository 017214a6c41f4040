"""Whose output a folder already holds, and whether a run may replace it."""

from contextlib import suppress
from pathlib import Path

import yaml

from prespec.errors import Refusal
from prespec.files import file_hash, read_json
from prespec.register.chain import REGISTER, read_entries, register_path
from prespec.register.data_files import model_paths
from prespec.register.entries import DocumentsEntry, every_entry
from prespec.register.traces import contains
from prespec.rules.folder import Folder
from prespec.rules.request import RunRequest
from prespec.settings import plans_in

RESULTS, REHEARSAL, PLAN_DOCUMENT = "the real results", "a rehearsal", "the plan document"


def refuse_anothers_output(request: RunRequest, folder: Folder) -> None:
    """A plan's output replaces only its own of the same kind, or its rehearsal."""
    own, plan_id = folder.own_files(), request.assessment.plan.id
    if not own:
        return
    for path in model_paths(request.assessment.plan):
        if (request.data_folder / path).resolve() in {(folder.path / name).resolve() for name in own}:
            raise Refusal(
                f"Plan {plan_id} validates {path}, which its own output would replace. Copy that file beside the "
                "data, and name the copy."
            )
    held = RESULTS if REGISTER in own else REHEARSAL if "results.json" in own else PLAN_DOCUMENT
    coming = PLAN_DOCUMENT if request.product == "plan" else REHEARSAL if request.is_rehearsal else RESULTS
    remedy = "Move that folder" + ("." if request.product == "plan" else ", or name another with --out.")
    is_usual = folder.path.parent == request.study / "reports"
    owner = _plan_id(folder.path) or (plan_id if folder.remembered or folder.path.name == plan_id else "(unknown)")
    if owner != plan_id or held not in (coming, REHEARSAL):
        raise Refusal(
            f"{folder.path} holds {held} of plan {owner}, which {coming} of {plan_id} would replace. {remedy}"
        )
    if holds_another_register(request) and not is_usual and folder.remembered.get(REGISTER) != own.get(REGISTER):
        raise Refusal(f"{folder.path} holds {held} of another study, whose plan also has the id {plan_id}. {remedy}")
    if held == RESULTS and not request.assessment.version and (twin := _twin(request, folder.path)):
        raise Refusal(
            f"{folder.path} holds {held} of {twin}, which has the same id as {request.plan_file.path.name}: {plan_id}. "
            "Give each plan its own id."
        )


def refuse_deleting(request: RunRequest, name: str) -> None:
    """Only a file that is as this plan's run wrote it may be deleted, since no copy is kept."""
    folder = Folder(request.out)
    if not (folder.path / name).exists():
        return
    refuse_anothers_output(request, folder)
    if name not in folder.own_files() or name in (*folder.edited(), *files_to_keep(request, folder)):
        raise Refusal(
            f"{folder.path / name} is not as a run of plan {request.assessment.plan.id} in this study wrote it, so "
            "nothing was deleted. Move that file elsewhere, or delete it yourself."
        )


def files_to_keep(request: RunRequest, folder: Folder) -> list[str]:
    """Those of the listed files that this study cannot be sure to make again."""
    present = [name for name in folder.own_files() if (folder.path / name).is_file()]
    if request.product == "plan":
        # After a register is lost, another plan can be registered under the number of one that people have signed.
        copy = folder.path / "plan.yaml"
        return present if copy.is_file() and copy.read_bytes() != request.assessment.text.encode() else []
    if REGISTER not in present:
        return []
    if holds_another_register(request):
        return present
    # Someone may have made the checksums again, after adding or editing files. The register says what was written.
    entries = every_entry(read_entries(register_path(request.plan_file.path)))
    written = {pair for entry in entries if isinstance(entry, DocumentsEntry) for pair in entry.hashes.items()}
    return [name for name in present if name != REGISTER and (name, file_hash(folder.path / name)) not in written]


def holds_another_register(request: RunRequest) -> bool:
    """Whether the output folder's copy has entries that the study's register lacks."""
    copy = request.out / REGISTER
    return copy.is_file() and not contains(register_path(request.plan_file.path), copy)


def _plan_id(out: Path) -> str | None:
    """From either file, as one may have been deleted or edited."""
    with suppress(OSError, yaml.YAMLError, LookupError, TypeError):
        return str(yaml.load((out / "plan.yaml").read_bytes(), yaml.CBaseLoader)["id"])
    with suppress(OSError, ValueError, LookupError, TypeError):
        return str(read_json(out / "results.json")["plan"]["resolved"]["id"])
    return None


def _twin(request: RunRequest, out: Path) -> Path | None:
    """The plan that made the folder, where this one is an edited copy of it that still has its id."""
    made_by = (out / "plan.yaml").read_bytes().split() if (out / "plan.yaml").is_file() else None
    if made_by == request.assessment.text.encode().split():
        return None
    plans = plans_in(request.plan_file.path.parent)
    others = (path for path in plans if path != request.plan_file.path and path.is_file())
    return next((path for path in others if path.read_bytes().split() == made_by), None)
