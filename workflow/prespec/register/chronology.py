"""The entries in the order in which they happened, with those of merged registers in their places."""

from collections import Counter
from collections.abc import Iterable, Iterator

from prespec.files import Record

DATA_ACCESS = {"lock": "locked", "run": "analysed", "unblind": "unblinded", "look": "looked at"}
VERSIONS = ("register", "amend")
UNKNOWN_TIME = "unknown"


def every_entry(entries: Iterable[Record]) -> Iterator[Record]:
    """Those inside merges too. A merge lists the entries of any merge within it, so one level is enough."""
    for entry in entries:
        yield from entry.get("entries", ())
        yield entry


def chronological(entries: list[Record]) -> list[Record]:
    """A merged entry gets a `sequence` between two whole numbers, and `merged_by`, the number of its merge."""
    if all(entry["action"] != "merge" for entry in entries):
        return entries
    ordered: list[Record] = []
    for entry in entries:
        ordered = [*_interleaved(ordered, entry), entry] if entry["action"] == "merge" else [*ordered, entry]
    numbered, whole, versions = [], 0, Counter[str]()
    for position, entry in enumerate(ordered, 1):
        if "merged_by" in entry:
            entry = entry | {"sequence": whole + position / (len(ordered) + 1)}
        else:
            whole = entry["sequence"]
        if entry["action"] in VERSIONS:
            versions[entry["plan"]] += 1
            entry = entry | {"version": versions[entry["plan"]]}
        numbered.append(entry)
    return numbered


def recorded_at(entry: Record) -> int:
    """The number of the line that holds it."""
    return int(entry.get("merged_by") or entry["sequence"])


def _interleaved(earlier: list[Record], merge: Record) -> list[Record]:
    """By their times, but never before the entry that each follows."""
    ordered = list(earlier)
    for entry in merge["entries"]:
        after = (index + 1 for index, each in enumerate(ordered) if each["hash"] == entry["previous"])
        at = next(after, 0)
        while at < len(ordered) and _precedes(ordered[at], entry):
            at += 1
        ordered.insert(at, entry | {"merged_by": merge["sequence"]})
    return ordered


def _precedes(entry: Record, merged: Record) -> bool:
    """Where the clock cannot tell, an access to the data comes before a plan."""
    if UNKNOWN_TIME in (entry["time"], merged["time"]):
        return bool(merged["time"] != UNKNOWN_TIME)
    if entry["time"] == merged["time"]:
        return merged["action"] in VERSIONS
    return bool(entry["time"] < merged["time"])
