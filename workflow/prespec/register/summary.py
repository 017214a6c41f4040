"""A plan's assessment and its entries, in words."""

from prespec.errors import Refusal
from prespec.files import Record
from prespec.plan.load import PlanFile
from prespec.plan.wording import STATUSES, listed
from prespec.register.assessment import assess, assess_from_register, command, read_timeline
from prespec.register.chronology import recorded_at
from prespec.register.data_files import development_paths
from prespec.register.timeline import Timeline
from prespec.register.versions import Version


def status_message(plan_file: PlanFile) -> str:
    """What a run would now be called, or why it would be refused, and what to do next."""
    timeline, path = read_timeline(plan_file), plan_file.path
    if not timeline.versions:
        named = (timeline.files_named(entry, plan_file.plan) for entry in timeline.chronology)
        seen = timeline.own("run", "unblind") or any(named)
        warning = "Registering it now makes it post hoc." if seen else "Register it before the data are locked or run."
        return f"Status: unregistered. {warning}\nNext: {command('register', path)}"
    version = timeline.versions[-1]
    if version.is_written_in(plan_file) and not timeline.is_locked(development_paths(version.plan)):
        deviations = assess_from_register(timeline).history["deviations"]
        return "\n".join(["Status: registered, not locked", *_indented(deviations), f"Next: {command('lock', path)}"])
    try:
        assessment = assess(plan_file)
    except Refusal as refusal:
        return f"Status: a run would be refused. {refusal}"
    lines = [f"Status: {assessment.status}", *_indented(assessment.history["deviations"])]
    if assessment.withheld:
        lines.append(f"  External data not locked yet, and so left out: {listed(assessment.withheld)}.")
    has_run = any(
        (entry["version"], entry["data_hashes"]) == (assessment.version, assessment.file_hashes)
        for entry in timeline.own("results")
    )
    return "\n".join(lines if has_run else [*lines, f"Next: {command('run', path)}"])


def _indented(sentences: list[str]) -> list[str]:
    return [f"  {sentence}" for sentence in sentences]


def events(timeline: Timeline) -> list[Record]:
    """The entries that bear on the plan, as {sequence, time, who, action, reason, event}."""
    accesses = [timeline.first_access(version) for version in timeline.versions]
    return [
        {key: entry[key] for key in ("time", "who", "action", "reason")}
        | {"sequence": recorded_at(entry), "event": _event(entry, timeline)}
        for entry in timeline.chronology
        if entry["action"] != "documents" and (entry in accesses or _bears_on(entry, timeline))
    ]


def _bears_on(entry: Record, timeline: Timeline) -> bool:
    if entry["action"] in ("timestamp", "signature"):
        return entry in timeline.attestations(entry["action"])
    named = (timeline.files_named(entry, version.plan) for version in timeline.versions)
    shared = entry["action"] in ("lock", "unblind") and any(named)
    return shared or entry["action"] == "merge" or entry["plan"] == timeline.plan_id


def _event(entry: Record, timeline: Timeline) -> str:
    files = listed(list(dict.fromkeys(f"{file['path']} ({file['sha256'][:12]})" for file in entry.get("files", ()))))
    match entry["action"]:
        case "register" | "amend" as action:
            done = "Registered as" if action == "register" else "Amended to"
            event = f"{done} version {entry['version']} ({entry['plan_hash'][:12]})"
        case "lock":
            event = f"Locked {files}"
        case "look":
            event = f"Looked at {files}"
        case "unblind":
            event = "Unblinded"
        case "run":
            version = f"version {entry['version']}" if entry["version"] else f"plan {entry['plan_hash'][:12]}"
            event = f"Ran {version}, {STATUSES[entry['status']]}"
        case "results":
            event = f"Recorded results ({entry['results_hash'][:12]})"
        case "timestamp":
            event = f"Timestamp token for entries 1 to {entry['covers']}, dated {entry['token_time']}"
        case "signature":
            event = f"Signature on entries 1 to {entry['covers']}, in the name of {entry['signer']}"
        case "merge":
            event = f"Merged {len(entry['entries'])} entries of another register"
        case other:
            event = other
    if "merged_by" in entry:
        event += ", in the merged register"
    return event if entry["plan"] in (None, timeline.plan_id) else f"{event}, under plan {entry['plan']}"


def other_plans(timeline: Timeline) -> list[str]:
    """The plans that were registered for the same files, or that read the same data."""
    paths = {path for version in timeline.versions for path in timeline.people_paths(version.plan)}
    files = [file for entry in timeline.own("lock", "run") for file in entry["files"] if not file.get("lookup")]

    def shares_data(entry: Record) -> bool:
        if "resolved" in entry:
            return not paths.isdisjoint(timeline.people_paths(Version(entry).plan))
        return timeline.shows(entry, files)

    others = (entry for entry in timeline.chronology if entry["plan"] not in (None, timeline.plan_id))
    return list(dict.fromkeys(entry["plan"] for entry in others if shares_data(entry)))
