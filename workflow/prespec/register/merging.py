"""Joins the registers of two branches, or brings back a deleted one. No entry of either is changed or lost."""

from collections.abc import Sequence
from pathlib import Path

from prespec.errors import Refusal
from prespec.register.chain import REGISTER, RESTORE, Register, check_witnesses, lines_of, register_lock
from prespec.register.comparisons import with_comparisons
from prespec.register.data_files import data_files
from prespec.register.entries import Entry, MergeEntry, every_entry
from prespec.register.traces import loose_entries, traces, unknown_to

_CONFLICT_MARKERS = (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>")


def merge_registers(path: Path, others: Sequence[Path] = ()) -> int:
    """Takes in these registers, both sides of a git conflict, and the study's traces. Returns the entries gained."""
    with register_lock(path):
        own = _whole(path)
        given = [entry for other in others for entry in _given(other)]
        found = (entry for _, entries in traces(path) for entry in entries if entry.is_intact)
        pool = list({entry.hash: entry for entry in (*own, *given, *found)}.values())
        register = Register(path, _first_chain(pool))
        kept, gained = list(every_entry(register.entries)), list[Entry]()
        for entry in every_entry(pool):
            gained += unknown_to([*kept, *gained], [entry])
        check_witnesses(path, [*kept, *gained])
        count = len(kept) + len(gained) - len(list(every_entry(_first_chain(own))))
        if gained:
            merge = MergeEntry(entries=tuple(gained), same_people=_links(path, kept, gained))
            register.append(with_comparisons(merge, register))
        elif kept:
            register.save()
        return count


def _given(other: Path) -> list[Entry]:
    path = other / REGISTER if other.is_dir() else other
    if not path.is_file():
        raise Refusal(f"There is no register at {path}. Name another copy's {REGISTER}, or an output folder.")
    return _whole(path)


def _whole(path: Path) -> list[Entry]:
    """A register's entries, which may be those of two branches."""
    entries = loose_entries(path)
    lines = [line for line in lines_of(path) if not line.startswith(_CONFLICT_MARKERS)]
    hashes = {None, *(entry.hash for entry in entries)}
    if len(entries) < len(lines) or not all(entry.is_intact and entry.previous in hashes for entry in entries):
        raise Refusal(f"{path} cannot be merged: a line is not an entry, or one was edited or removed. {RESTORE}")
    return entries


def _first_chain(pool: list[Entry]) -> list[Entry]:
    """Where the entries fork, it follows the one that is listed first."""
    following = {entry.previous: entry for entry in reversed(pool) if entry.sequence}
    chain: list[Entry] = []
    while entry := following.get(chain[-1].hash if chain else None):
        chain.append(entry)
    return chain


def _links(path: Path, kept: list[Entry], gained: list[Entry]) -> tuple[tuple[str, str], ...]:
    from prespec.register.recognition.cells import CellCache

    return CellCache(path.parent).links(data_files(gained), data_files([*kept, *gained]))
