"""Swaps old files for new in several folders, all or nothing.

Nothing is deleted until every new file is in place. Until then each step is a rename, which is undone when a later one
fails or, after a kill, by the next run. The folders themselves stay, since they may hold the user's own files.
"""

import errno
import hashlib
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from prespec.errors import Refusal
from prespec.files import file_hash, read_json, write_atomically, write_json

WORK = ".prespec-work"
JOURNAL = "journal.json"
# In the first folder's WORK for as long as the swap is to be undone. Deleting it is what completes the swap.
UNFINISHED = "unfinished"


@dataclass(frozen=True)
class Change:
    """Names are relative to the folder, and are moved in the order given."""

    folder: Path
    old: Sequence[str]
    new: Mapping[str, bytes]


def swap(changes: Sequence[Change]) -> None:
    """The first folder is the first to lose a file and the last to gain one."""
    folders = [change.folder for change in changes]
    recover(folders)
    for work in leftovers(folders):
        shutil.rmtree(work)
    try:
        for change in changes:
            _stage(change)
        write_atomically(folders[0] / WORK / UNFINISHED, b"")
        for change in changes:
            for name in change.old:
                if (change.folder / name).exists():
                    _move(change.folder / name, change.folder / WORK / "old" / name)
        for change in reversed(changes):
            for name in change.new:
                _move(change.folder / WORK / "new" / name, change.folder / name)
        (folders[0] / WORK / UNFINISHED).unlink()
    finally:
        recover(folders)


def recover(folders: Sequence[Path]) -> None:
    """Undoes a swap that was not completed, and clears away its working files. It too may be stopped anywhere."""
    if (folders[0] / WORK / UNFINISHED).exists():
        journals = {folder: _journal(folder) for folder in folders if (folder / WORK / JOURNAL).exists()}
        for folder, (_, new) in journals.items():
            for name in reversed(new):
                placed, staged = folder / name, folder / WORK / "new" / name
                # One that has been edited since the kill stays, and is named when its old file cannot return.
                if not staged.exists() and placed.is_file() and file_hash(placed) == new[name]:
                    _move(placed, staged)
        for folder, (old, _) in reversed(journals.items()):
            for name in reversed(old):
                if (folder / WORK / "old" / name).exists():
                    _move(folder / WORK / "old" / name, folder / name)
        (folders[0] / WORK / UNFINISHED).unlink()
    for work in leftovers(folders):
        shutil.rmtree(work, ignore_errors=True)


def leftovers(folders: Sequence[Path]) -> list[Path]:
    """The working folders that no swap needs any longer."""
    works = (folder / WORK for folder in folders)
    return [work for work in works if work.exists() and not (work / UNFINISHED).exists()]


def _stage(change: Change) -> None:
    work = change.folder / WORK
    write_atomically(work / ".gitignore", b"*\n")
    for name, content in change.new.items():
        write_atomically(work / "new" / name, content)
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in change.new.items()}
    write_json(work / JOURNAL, {"old": change.old, "new": hashes})


def _journal(folder: Path) -> tuple[list[str], dict[str, str]]:
    path = folder / WORK / JOURNAL
    journal = read_json(path)
    if any(Path(name).anchor or ".." in Path(name).parts for name in (*journal["old"], *journal["new"])):
        raise Refusal(f"{path} names files outside its folder, so prespec did not write it. Move {path.parent} away.")
    return journal["old"], journal["new"]


def _move(source: Path, target: Path) -> None:
    if os.path.lexists(target):
        raise FileExistsError(errno.EEXIST, "This file is in the way, and is to be moved elsewhere", str(target))
    target.parent.mkdir(parents=True, exist_ok=True)
    source.rename(target)
