"""The two stages that write to the register. They run in the process that holds the study's lock."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from prespec.errors import Refusal
from prespec.files import Record, file_hash, read_json, write_atomically
from prespec.register.chain import REGISTER, read_entries, register_path
from prespec.register.runs import record_documents, record_results
from prespec.rules.folder import refuse_foreign, replace_contents
from prespec.rules.jobs import Job, attachments
from prespec.rules.order import Order
from prespec.rules.receipt import receipt

UNPUBLISHED = "_work"


def refuse_unusable_folder(order: Order) -> None:
    """Before the work, so that a long run does not end in this refusal."""
    refuse_foreign(order.out)
    if order.is_rehearsal and (order.out / REGISTER).exists():
        raise Refusal(f"{order.out} holds real results, which a rehearsal would replace. Name another folder.")


def record(order: Order, job: Job) -> Record:
    if order.recorded:
        record_results(order.plan_file, order.standing, file_hash(attachments(job.inputs["results"]) / "results.json"))
    shown = order.recorded or order.product == "plan"
    return {"entries": read_entries(register_path(order.plan_file.path)) if shown else []}


def publish(order: Order, job: Job, say: Callable[[str], None]) -> Record:
    own = attachments(job.output)
    write_atomically(own / "plan.yaml", order.standing.text.encode())
    folders = [attachments(path) for name, path in job.inputs.items() if name != "results" or order.product != "plan"]
    files = {
        path.relative_to(folder).as_posix(): path
        for folder in (*folders, own)
        for path in sorted(folder.rglob("[!.]*"))
        if path.is_file() and path.relative_to(folder).parts[0] != UNPUBLISHED
    }
    if order.recorded:
        record_documents(order.plan_file, order.standing, {name: file_hash(path) for name, path in files.items()})
        files[REGISTER] = register_path(order.plan_file.path)
    hashes, kept = replace_contents(order.out, files, order.study / "reports" / f"{order.standing.plan.id}-edited")
    for path in kept:
        say(f"{path.name} had been edited in the output folder; that copy is now {path}")
    lacking = (read_json(Path(path)).get("lacking") for path in job.inputs.values())
    return receipt(order, job.inputs["results"], hashes, next(filter(None, lacking), None))


def prune(order: Order, jobs: Sequence[Job]) -> None:
    """Removes what no job of this plan now needs, old copies of the data above all."""
    if order.product == "plan":
        return
    wanted = {order.study / path for job in jobs for path in (job.output, attachments(job.output))}
    for path in (order.study / order.cache).glob("*/*"):
        if path not in wanted:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
