"""The entries in the order in which they happened, with those of merged registers in their places."""

from collections import Counter

from prespec.register.entries import UNKNOWN_TIME, Entry, MergeEntry, VersionEntry


def chronological(entries: list[Entry]) -> list[Entry]:
    """Merged entries get their positions, and each plan's versions are numbered again."""
    if not any(isinstance(entry, MergeEntry) for entry in entries):
        return entries
    ordered: list[Entry] = []
    for entry in entries:
        ordered = [*_interleaved(ordered, entry), entry] if isinstance(entry, MergeEntry) else [*ordered, entry]
    numbered, whole, versions = [], 0, Counter[str | None]()
    for place, entry in enumerate(ordered, 1):
        if entry.merged_by:
            entry = entry.model_copy(update={"merged_at": whole + place / (len(ordered) + 1)})
        else:
            whole = entry.sequence
        if isinstance(entry, VersionEntry):
            versions[entry.plan_id] += 1
            entry = entry.model_copy(update={"version": versions[entry.plan_id]})
        numbered.append(entry)
    return numbered


def _interleaved(earlier: list[Entry], merge: MergeEntry) -> list[Entry]:
    """By their times, but never before the entry that each follows."""
    ordered = list(earlier)
    for entry in merge.entries:
        after = (index + 1 for index, each in enumerate(ordered) if each.hash == entry.previous)
        at = next(after, 0)
        while at < len(ordered) and _precedes(ordered[at], entry):
            at += 1
        ordered.insert(at, entry.model_copy(update={"merged_by": merge.sequence}))
    return ordered


def _precedes(entry: Entry, merged: Entry) -> bool:
    """Where the clock cannot tell, an access to the data comes before a plan."""
    if UNKNOWN_TIME in (entry.time, merged.time):
        return merged.time != UNKNOWN_TIME
    if entry.time == merged.time:
        return isinstance(merged, VersionEntry)
    return entry.time < merged.time
