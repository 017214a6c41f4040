"""Each check that `verify` makes of an output folder."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from prespec.errors import Refusal
from prespec.files import content_hash
from prespec.plan.load import load_plan
from prespec.register.chain import REGISTER
from prespec.register.differences import differences
from prespec.register.entries import AttestationEntry, DocumentsEntry, ResultsEntry, SignatureEntry, TimestampEntry
from prespec.register.runs import recorded
from prespec.register.verify.checksums import CHECKSUMS, checksum_faults, file_faults, folder_hashes
from prespec.register.verify.submission import Submission, read_submission

MAX_SHOWN = 20


class FolderCheck(NamedTuple):
    outcome: Literal["ok", "note", "FAILED"]
    text: str


def check_folder(folder: Path, root: Path | None, signers: Path | None) -> tuple[list[FolderCheck], Submission | None]:
    is_of_a_run = any((folder / name).is_file() for name in ("results.json", "report.html", "report.pdf"))
    if not is_of_a_run and not (folder / "plan-document.html").is_file():
        raise Refusal(
            f"{folder} is not an output folder: it has no results.json or report. Name a folder that `prespec run` "
            "made, such as reports/<plan id>."
        )
    found = folder_hashes(folder)
    findings = _findings(f"All {len(found)} files match {CHECKSUMS}", CHECKSUMS, checksum_faults(folder, found))
    if not is_of_a_run and REGISTER not in found:
        findings.append(FolderCheck("note", "This is a plan document alone. Compare its hash with `prespec status`"))
        return findings, None
    try:
        submission = read_submission(folder)
    except Refusal as refusal:
        return [*findings, FolderCheck("FAILED", str(refusal))], None
    if submission.is_rehearsal:
        findings += _findings("plan.yaml is the plan in results.json", "Plan", _plan_faults(submission))
        findings.append(FolderCheck("note", "This is a rehearsal on dummy data. No register vouches for any of it"))
    else:
        findings += _against_register(submission, found)
    return [*findings, *_tokens(submission, root), *_signatures(submission, signers, root)], submission


def failures(faults: list[str]) -> list[FolderCheck]:
    unshown = [f"and {len(faults) - MAX_SHOWN:,} more of this kind"] if len(faults) > MAX_SHOWN else []
    return [FolderCheck("FAILED", fault) for fault in (*faults[:MAX_SHOWN], *unshown)]


def _findings(passed: str, subject: str, faults: Iterable[str]) -> list[FolderCheck]:
    return failures([f"{subject}: {fault}" for fault in faults]) or [FolderCheck("ok", passed)]


def _against_register(submission: Submission, found: dict[str, str]) -> list[FolderCheck]:
    assessment, entries = submission.assessment, submission.timeline.entries
    plan = f"version {assessment.version} of the registered plan" if assessment.version else "the plan that was run"
    return [
        FolderCheck("ok", f"The register's chain of {len(entries)} entries is whole; it ends in {entries[-1].hash}")
        if entries
        else FolderCheck("FAILED", f"{REGISTER} is empty"),
        *_findings(f"plan.yaml and results.json hold {plan}, {assessment.plan_hash}", "Plan", _plan_faults(submission)),
        *_status(submission),
        *_findings(
            "The results and documents are those that the register records", "Register", _unrecorded(submission, found)
        ),
    ]


def _plan_faults(submission: Submission) -> Iterator[str]:
    assessment, claimed, path = submission.assessment, submission.claimed, submission.folder / "plan.yaml"
    if (claimed.plan, claimed.text, claimed.plan_hash, claimed.version) != (
        assessment.plan,
        assessment.text,
        assessment.plan_hash,
        assessment.version,
    ):
        yield f"the plan in results.json is not version {assessment.version}, the last in the register"
    for version in submission.timeline.versions:
        if content_hash(version.resolved) != version.plan_hash:
            yield f"version {version.version} in the register is not the plan that its hash stands for"
    if not path.is_file():
        yield "plan.yaml is missing"
    elif path.read_text("utf-8", "replace").splitlines() != assessment.text.splitlines():
        try:
            changes = [f"{each.path}: {each.change}" for each in differences(assessment.plan, load_plan(path).plan)]
        except Refusal:
            changes = ["it is no longer a valid plan"]
        yield from (f"plan.yaml has been edited: {change}" for change in changes or ["in comments or layout"])


def _status(submission: Submission) -> list[FolderCheck]:
    assessment, claimed = submission.assessment, submission.claimed
    due = assessment.analysis_status | {original.key: original.status for original in assessment.originals}
    faults, notes = list(_contradictions(submission, due)), list[str]()
    if claimed.status != assessment.status:
        text = f"results.json says {claimed.status}, but the register makes it {assessment.status}"
        is_relocked = assessment.version == assessment.history.baseline and claimed.status == "prespecified"
        (notes if submission.has_earlier_rules and is_relocked else faults).append(text)
    for key, status in claimed.analysis_status.items():
        if status != due.get(key):
            text = f"results.json calls analysis {key} {status}, but the register makes it {due.get(key, 'unknown')}"
            (notes if submission.has_earlier_rules and _was_right(key, status, due) else faults).append(text)
    if notes and not faults:
        return [FolderCheck("note", f"By this release's rules, which differ from the run's: {text}") for text in notes]
    return _findings(f"The status, {assessment.status}, follows from the register", "Status", faults)


def _was_right(key: str, status: str, due: Mapping[str, str]) -> bool:
    """0.2.0 let data be locked again after a run, and took some new labels for a change of method."""
    if key not in due:
        return key.removesuffix("-as-registered") in due
    return status == "post_hoc" or (status, due[key]) == ("prespecified", "amended")


def _contradictions(submission: Submission, due: Mapping[str, str]) -> Iterator[str]:
    assessment, claimed = submission.assessment, submission.claimed
    if assessment.plan.data:
        yield from (f"analysis {key} is missing from results.json" for key in due if key not in claimed.analysis_status)
    for path, sha256 in claimed.file_hashes.items():
        if assessment.file_hashes.get(path) != sha256:
            yield f"the hash of {path} in results.json is not the one that was locked"


def _unrecorded(submission: Submission, found: dict[str, str]) -> Iterator[str]:
    """Checksums are easily made again after an edit; these hashes are in the chain."""
    entries, assessment = submission.timeline.entries, submission.assessment
    if submission.has_earlier_rules:
        assessment = replace(assessment, status=submission.claimed.status)
    results = recorded(entries, ResultsEntry, assessment)
    documents = [entry.hashes for entry in recorded(entries, DocumentsEntry, assessment)]
    if not results or not documents:
        yield "it has no record of this run's files, so either it was cut short or results.json has been changed"
        return
    files = {name: sha256 for name, sha256 in found.items() if name != REGISTER}
    faults = [] if files in documents else list(file_faults(submission.folder, files, documents[-1]))
    yield from (f"{fault} since the run was recorded" if "been" in fault else fault for fault in faults)
    if not faults and found["results.json"] not in (entry.results_hash for entry in results):
        yield "results.json is not the one that the run recorded"


def _tokens(submission: Submission, root: Path | None) -> Iterator[FolderCheck]:
    entries = submission.timeline.attestations(TimestampEntry)
    if not entries:
        if root:
            yield FolderCheck("FAILED", "--root was given, but the register has no timestamp token for this plan")
        return
    from prespec.register.timestamps import check_token, read_roots

    roots = read_roots(root) if root else []
    for entry in entries:
        token = f"The timestamp token for {_covered(submission, entry)}, dated {entry.token_time}"
        try:
            check_token(entry, submission.timeline.entries, roots)
        except Refusal as refusal:
            yield FolderCheck("FAILED", f"{token}: {refusal}")
        else:
            unchecked = FolderCheck("note", f"{token}, proves nothing until it is checked with --root PEM")
            yield FolderCheck("ok", f"{token}, leads back to the trusted root") if root else unchecked


def _signatures(submission: Submission, signers: Path | None, root: Path | None) -> Iterator[FolderCheck]:
    from prespec.register.signatures import check_signature

    entries = submission.timeline.attestations(SignatureEntry)
    if signers and not entries:
        yield FolderCheck("FAILED", "--signers was given, but the register has no signature on this plan")
    for entry in entries:
        signature = f"The signature of {entry.signer} ({entry.reason}) on {_covered(submission, entry)}"
        if signers is None:
            yield FolderCheck("note", f"{signature} proves nothing until it is checked with --signers FILE")
            continue
        try:
            remark = check_signature(entry, submission.timeline.entries, signers, root)
        except Refusal as refusal:
            yield FolderCheck("FAILED", f"{signature}: {refusal}")
        else:
            yield FolderCheck("ok", f"{signature} was made with that signer's trusted key{remark}")


def _covered(submission: Submission, entry: AttestationEntry) -> str:
    return f"entries 1 to {entry.covers} (version {submission.timeline.version_covered(entry)} of the plan)"
