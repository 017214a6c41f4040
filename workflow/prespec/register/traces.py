"""What output folders and the cache show of looks at the data. A register that lacks one is not to be relied on."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from prespec.data.likeness import EMPTY
from prespec.errors import Refusal
from prespec.files import Record, read_json
from prespec.register.cache import CACHE, cache_folder
from prespec.register.chain import MERGE, REGISTER, lines_of
from prespec.register.data_files import normal_path
from prespec.register.entries import DATA_ACCESS, UNKNOWN_TIME, Entry, entry_hash, every_entry, parse_entry
from prespec.settings import study_folder


def refuse_lost_looks(path: Path) -> None:
    """The register may have been deleted, or left on another branch."""
    # Traces are written after the register, so reading them first needs no lock.
    found = list(traces(path))
    known = list(every_entry(loose_entries(path)))
    for trace, entries in found:
        if look := next((entry for entry in unknown_to(known, entries) if entry.action in DATA_ACCESS), None):
            files = " and ".join(dict.fromkeys(file.path for file in look.files)) or "a simulation"
            raise Refusal(
                f"{trace} shows that {files} had been {DATA_ACCESS[look.action]}, but the register {path} does not. "
                f"It may have been deleted, or be that of another branch. {MERGE}"
            )


def contains(path: Path, copy: Path) -> bool:
    """Whether the register has every entry of the copy, in its own chain or by a merge."""
    hashes = {entry.hash for entry in every_entry(loose_entries(path))}
    entries = loose_entries(copy)
    return len(entries) == len(lines_of(copy)) and all(entry.hash in hashes for entry in entries)


def unknown_to(known: list[Entry], entries: Iterable[Entry]) -> Iterator[Entry]:
    hashes = {entry.hash for entry in known}
    seen = {file.sha256 for entry in known for file in entry.files}
    for entry in every_entry(entries):
        is_told = entry.time == UNKNOWN_TIME and all(file.sha256 in seen for file in entry.files)
        if entry.hash not in hashes and not is_told and entry.is_intact:
            yield entry


def traces(path: Path) -> Iterator[tuple[Path, list[Entry]]]:
    """Each file of the study that holds entries, with them."""
    study = study_folder(path)
    places = ("*/", "reports/*/", "reports/*-edited/*/")
    outputs = sorted({file.parent for place in places for file in study.glob(f"{place}results.json")})
    copies = {*study.glob(f"reports/*/{REGISTER}"), *study.glob(f"reports/*-edited/*/{REGISTER}")}
    for file in sorted({*copies, *(folder / REGISTER for folder in outputs)}):
        yield file, loose_entries(file)
    for file in sorted(cache_folder(path.parent).glob("*.jsonl")):
        yield file, loose_entries(file)
    for file in sorted(study.glob(f"{CACHE}/*/record/*.json")):
        with suppress(OSError, ValueError, LookupError, TypeError):
            yield file, list(map(parse_entry, read_json(file)["entries"]))
    for file in (folder / "results.json" for folder in outputs if not (folder / REGISTER).exists()):
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            yield file, _look_shown_by(read_json(file))


def loose_entries(path: Path) -> list[Entry]:
    """The lines that are entries, in a file that may be damaged or hold git's conflict markers."""
    entries = []
    for line in lines_of(path):
        with suppress(ValueError, TypeError, KeyError, AttributeError):
            if (stored := json.loads(line)).keys() >= {"hash", "previous", "time", "action"}:
                entries.append(parse_entry(stored))
    return entries


def _look_shown_by(results: Record) -> list[Entry]:
    """For results that have lost their copy of the register. A rehearsal's have no hashes."""
    files = [
        {"path": normal_path(path), "sha256": sha256, "reading": {}, "fingerprint": EMPTY}
        for data in results["data"].values()
        for path, sha256 in data["hashes"].items()
    ]
    look = {"time": UNKNOWN_TIME, "who": "unknown", "action": "look", "plan": None, "previous": None, "files": files}
    look["reason"] = "Results were found with no register"
    return [parse_entry(look | {"hash": entry_hash(look)})] if files else []
