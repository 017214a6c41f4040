"""The output folder and the private one beside it: which files there are prespec's, and replacing only those."""

import hashlib
import re
import secrets
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from prespec.errors import Refusal
from prespec.files import file_hash, write_new
from prespec.register.verify.checksums import CHECKSUMS
from prespec.rules.swap import Change, swap

PRIVATE_NOTICE = "do-not-submit.txt"
PRIVATE_FILES = {
    ".gitignore": b"*\n",
    PRIVATE_NOTICE: b"PRIVATE. This folder shows individual participants. Protect it as you do the data, and do not "
    b"submit or share it.\n",
}
_NAME = r"(?:(?:tables|figures|models)/)?[a-z0-9][a-z0-9._-]*|\.gitignore"
_LINE = re.compile(rf"^([0-9a-f]{{64}})  ({_NAME})\r?$", re.MULTILINE)

Hashes = dict[str, str]
"""The SHA-256 of each file, by its name in the folder."""


def holds(path: Path, hashes: Mapping[str, str]) -> bool:
    return all((path / name).is_file() and file_hash(path / name) == found for name, found in hashes.items())


@dataclass(frozen=True)
class Folder:
    path: Path
    marker: str = "plan.yaml"
    """A file that prespec's list of checksums always names, and someone else's does not."""
    remembered: Hashes = field(default_factory=dict)
    """What the last run wrote, by which files are known again where that list has been deleted or damaged."""

    def listed(self) -> Hashes:
        listing = self.path / CHECKSUMS
        lines = _LINE.findall(listing.read_text("utf-8-sig", "replace")) if listing.is_file() else []
        hashes = {name: found for found, name in lines if name != CHECKSUMS}
        return hashes if self.marker in hashes else {}

    def own_files(self) -> Hashes:
        """With the hashes that they were written with. The list of checksums is not among them."""
        listed = self.listed()
        unlisted = {name: found for name, found in self.remembered.items() if name not in (*listed, CHECKSUMS)}
        return listed | {name: found for name, found in unlisted.items() if holds(self.path, {name: found})}

    def edited(self) -> list[str]:
        own = self.own_files()
        return [name for name in own if (self.path / name).is_file() and file_hash(self.path / name) != own[name]]

    def contents(self) -> Hashes:
        """What the folder should hold, its list of checksums included."""
        hashes = self.listed()
        return hashes and hashes | {CHECKSUMS: file_hash(self.path / CHECKSUMS)}

    def _obstacle(self, names: Iterable[str]) -> Path | None:
        """Something of the user's that lies where one of these files would go."""
        own = self.own_files()
        for name in (*names, CHECKSUMS):
            path = self.path / name
            if blocked := next((folder for folder in path.parents if folder.exists() and not folder.is_dir()), None):
                return blocked
            is_own = bool(own) if name == CHECKSUMS else name in own
            if path.is_symlink() or path.is_dir() or (path.exists() and not is_own):
                return path
        return None

    def refuse_foreign(self, names: Iterable[str]) -> None:
        if obstacle := self._obstacle(names):
            raise Refusal(f"{obstacle} is in the way of the output, and prespec did not write it. Move it elsewhere.")


@dataclass(frozen=True)
class Replacement:
    folder: Folder
    files: Mapping[str, bytes]
    refuge: Path
    """Where copies go of the files that someone has edited, and of any others that are to be kept."""
    keep: Sequence[str] = ()


def replace_contents(replacements: Sequence[Replacement]) -> list[Path]:
    """All or nothing. Returns the copies that were kept."""
    for each in replacements:
        if each.files:
            each.folder.refuse_foreign(each.files)
    changes = [_change(each) for each in replacements]
    stamp = f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    kept = [copy for each in replacements for copy in _set_aside(each, each.refuge / stamp)]
    try:
        swap([change for change in changes if change.old or change.new])
    finally:
        for change in changes:
            _remove_empty_folders(change)
    return kept


def _change(replacement: Replacement) -> Change:
    """The checksums leave first and come last, so a folder that has them is whole. A .gitignore does the opposite."""
    folder, new = replacement.folder, dict(sorted(replacement.files.items()))
    if new:
        new[CHECKSUMS] = "".join(f"{hashlib.sha256(new[name]).hexdigest()}  {name}\n" for name in new).encode()
    own = folder.own_files()
    old = [name for name in (CHECKSUMS, *sorted(own, reverse=True)) if own and (folder.path / name).is_file()]
    return Change(folder.path, old, new)


def _set_aside(replacement: Replacement, refuge: Path) -> list[Path]:
    names = sorted({*replacement.folder.edited(), *replacement.keep} - {".gitignore"})
    if names and replacement.folder.marker == PRIVATE_NOTICE:
        write_new(refuge / ".gitignore", PRIVATE_FILES[".gitignore"])
    for name in names:
        write_new(refuge / name, (replacement.folder.path / name).read_bytes())
    return [refuge / name for name in names]


def _remove_empty_folders(change: Change) -> None:
    for folder in sorted({(change.folder / name).parent for name in (*change.old, *change.new)}, reverse=True):
        if folder != change.folder or not change.new:
            with suppress(OSError):
                folder.rmdir()
