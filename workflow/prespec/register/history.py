"""results.history: the plan's versions, the locks of its data, its deviations and the level of proof."""

from collections.abc import Iterator

from prespec.files import Record
from prespec.plan.schema.plan import Plan
from prespec.plan.wording import listed
from prespec.register.amendments import Original
from prespec.register.data_files import data_paths, development_paths, normal_path
from prespec.register.substance import changed_sections
from prespec.register.timeline import Timeline, files_named
from prespec.register.versions import Version

SIGHTS = {"lock": "locked", "run": "analysed", "unblind": "unblinded", "look": "looked at"}


def unregistered_history(plan: Plan, status: str) -> Record:
    never = "The plan was never registered, so nothing shows that its analyses were chosen before the data were seen."
    return {
        "versions": [],
        "baseline": None,
        "locks": [],
        "unblinded": False,
        "post_hoc_sections": [],
        "prior_access": plan.prior_access,
        "deviations": [never] if status == "unregistered" else [],
        "proof": {"timestamp": None, "signature": None},
    }


def history(timeline: Timeline, statuses: dict[str, str], originals: tuple[Original, ...]) -> Record:
    plan, baseline = timeline.versions[-1].plan, timeline.baseline
    locks = _locks(timeline)
    sections = changed_sections(baseline.plan, plan) if baseline else []
    return {
        "versions": [_version(version, timeline) for version in timeline.versions],
        "baseline": baseline and baseline.number,
        "locks": locks,
        "unblinded": bool(timeline.unblindings(plan)),
        "post_hoc_sections": sections,
        "prior_access": plan.prior_access,
        "deviations": [
            *_earlier_sights(timeline),
            *map(_relocked, (lock for lock in locks if lock["replaces"])),
            *_late_amendments(timeline),
            *(_post_hoc_parts(statuses, originals, sections) if baseline else ()),
        ],
        "proof": {action: _attested(timeline, action) for action in ("timestamp", "signature")},
    }


def _version(version: Version, timeline: Timeline) -> Record:
    sight = timeline.first_sight(version)
    return {
        "version": version.number,
        "hash": version.entry["plan_hash"],
        "reason": version.entry["reason"],
        "changes": version.entry.get("changes", []),
        "after_data": sight is not None and sight["sequence"] < version.sequence,
    }


def _locks(timeline: Timeline) -> list[Record]:
    """Each state in which a file of the plan has been locked."""
    found = []
    for path in dict.fromkeys(normal_path(path) for version in timeline.versions for path in data_paths(version.plan)):
        before = None
        for entry, file in timeline.locks(path):
            if file["sha256"] != before:
                lock = {"path": path, "sha256": file["sha256"], "replaces": before, "reason": entry["reason"]}
                found.append((entry["sequence"], lock | {"after_run": timeline.was_run_before(entry["sequence"])}))
            before = file["sha256"]
    return [lock for _, lock in sorted(found, key=lambda pair: pair[0])]


def _relocked(lock: Record) -> str:
    when = " after the plan had been run" if lock["after_run"] else ""
    return f"The data file {lock['path']} was changed and locked again{when}. Reason: {_sentence(lock['reason'])}"


def _earlier_sights(timeline: Timeline) -> Iterator[str]:
    plan = timeline.versions[-1].plan
    if timeline.baseline is None:
        sights = filter(None, map(timeline.first_sight, timeline.versions))
        sight = min(sights, key=lambda entry: entry["sequence"])
        what = f"its data had been {_seen(sight, timeline)}" if plan.data else "it had been run"
        how = "registered" if sight["sequence"] < timeline.registered_at else "amended to name its data files"
        yield f"The plan was {how} after {what}, so every analysis is post hoc."
        return
    for entry in timeline.entries[: timeline.registered_at]:
        files = files_named(entry, plan) or (entry.get("files") if entry["plan"] == plan.id else None)
        if files:
            names = listed(list(dict.fromkeys(file["path"] for file in files)))
            outcome = (
                "Its content then was not that of the data analysed here."
                if timeline.is_locked(development_paths(plan))
                else "If the same data are locked, every analysis will be post hoc."
            )
            yield f"Before the plan was registered, {names} had been {_seen(entry, timeline)}. {outcome}"
            return


def _seen(entry: Record, timeline: Timeline) -> str:
    elsewhere = entry["plan"] not in (None, timeline.plan_id)
    return SIGHTS[entry["action"]] + (f" under plan {entry['plan']}" if elsewhere else "")


def _late_amendments(timeline: Timeline) -> Iterator[str]:
    for version in timeline.versions[timeline.baseline.number if timeline.baseline else 1 :]:
        sight = timeline.first_sight(version)
        if sight is None or sight["sequence"] > version.sequence:
            continue
        events = ["locked"] if sight["action"] == "lock" else []
        if any(entry["sequence"] < version.sequence for entry in timeline.unblindings(version.plan)):
            events.append("unblinded")
        if timeline.was_run_before(version.sequence):
            events.append("analysed")
        when = f"the data were {listed(events or [_seen(sight, timeline)])}" if version.plan.data else "it had been run"
        reason = _sentence(version.entry["reason"])
        yield f"The plan was amended to version {version.number} after {when}. Reason: {reason}"


def _post_hoc_parts(statuses: dict[str, str], originals: tuple[Original, ...], sections: list[str]) -> Iterator[str]:
    replaced = [original.analysis_id for original in originals]
    late = [id for id, status in statuses.items() if status == "post_hoc"]
    if changed := [id for id in late if id in replaced]:
        yield f"The amended form of {_named(changed)} is post hoc; the registered form is also reported."
    if added := [id for id in late if id not in replaced]:
        yield f"The addition of {_named(added)} is post hoc."
    if removed := [id for id in replaced if id not in statuses]:
        yield f"An amendment removed {_named(removed)}; the registered form is still reported."
    for name in sections:
        yield f"The plan's {name.replace('_', ' ')} section was amended, so it is post hoc."


def _named(ids: list[str]) -> str:
    variations = [f"‘{id}’" for id in ids if id != "primary"]
    names = ["the primary analysis"] if "primary" in ids else []
    if variations:
        names.append(f"{'analysis' if len(variations) == 1 else 'analyses'} {listed(variations)}")
    return listed(names)


def _attested(timeline: Timeline, action: str) -> Record | None:
    """The latest version that a token or signature covers, and whether one was recorded before the data were seen."""
    entries = timeline.attestations(action)
    if not entries:
        return None
    latest = max(map(timeline.version_covered, entries))
    baseline = timeline.baseline
    if baseline is None:
        return {"version": latest, "before_data": False}
    sight = timeline.first_sight(baseline)
    early = (entry for entry in entries if sight is None or entry["sequence"] < sight["sequence"])
    return {"version": latest, "before_data": any(entry["covers"] >= baseline.sequence for entry in early)}


def _sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text}."
