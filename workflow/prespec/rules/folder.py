"""Replaces the contents of an output folder, touching only what prespec wrote there."""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from prespec.errors import Refusal
from prespec.files import file_hash, write_atomically

CHECKSUMS = "checksums.txt"
# Lists the old files and the new while one set replaces the other, so that a run after a kill knows both as its own.
JOURNAL = ".prespec-unfinished"
INCOMING = ".prespec-incoming"
ALWAYS_WRITTEN = (CHECKSUMS, "plan.yaml", "results.json", "register.jsonl")
_LINE = re.compile(r"^([0-9a-f]{64})  ((?:(?:tables|figures|models)/)?[a-z0-9][a-z0-9._-]*)\r?$", re.MULTILINE)


def holds(out: Path, hashes: dict[str, str]) -> bool:
    return all((out / name).is_file() and file_hash(out / name) == found for name, found in hashes.items())


def refuse_foreign(out: Path, names: Iterable[str] = ALWAYS_WRITTEN) -> None:
    own = _own_files(out)
    for name in names:
        path = out / name
        blocked = next((folder for folder in path.parents if folder.exists() and not folder.is_dir()), None)
        if blocked or path.is_symlink() or path.is_dir() or (path.exists() and name not in own):
            raise Refusal(
                f"{blocked or path} is in the way of the output, and prespec did not write it. "
                "Move it, or name another folder with --out."
            )


def replace_contents(out: Path, files: dict[str, Path], refuge: Path) -> tuple[dict[str, str], list[Path]]:
    """Returns the hashes of what is now there, and where any file that someone had edited was put.

    The old files stay until the new are on the same disk, and the checksums come last: a folder without them is
    unfinished.
    """
    refuse_foreign(out, (*files, CHECKSUMS))
    own, incoming = _own_files(out), out / INCOMING
    try:
        for name, source in files.items():
            write_atomically(incoming / name, source.read_bytes())
        hashes = {name: file_hash(incoming / name) for name in sorted(files)}
        write_atomically(incoming / CHECKSUMS, _listing(hashes.items()))
        kept = _keep_edited(out, own, refuge)
        earlier = [(name, found) for name, known in own.items() for found in known]
        write_atomically(out / JOURNAL, _listing([*earlier, *hashes.items()]))
        for name in (CHECKSUMS, *own):
            (out / name).unlink(missing_ok=True)
        for name in (*files, CHECKSUMS):
            (out / name).parent.mkdir(exist_ok=True)
            (incoming / name).replace(out / name)
        (out / JOURNAL).unlink()
    finally:
        shutil.rmtree(incoming, ignore_errors=True)
    for folder in {(out / name).parent for name in own} - {out}:
        with suppress(OSError):
            folder.rmdir()
    return hashes | {CHECKSUMS: file_hash(out / CHECKSUMS)}, kept


def _listing(hashes: Iterable[tuple[str, str]]) -> bytes:
    return "".join(f"{found}  {name}\n" for name, found in hashes).encode()


def _own_files(out: Path) -> dict[str, set[str]]:
    """Each name that prespec wrote, with the hashes that it may have."""
    own: dict[str, set[str]] = defaultdict(set)
    for listing in (out / CHECKSUMS, out / JOURNAL):
        lines = _LINE.findall(listing.read_text(errors="replace")) if listing.is_file() else []
        # Someone else's list of checksums does not name our copy of the plan.
        if any(name == "plan.yaml" for _, name in lines):
            own[CHECKSUMS] = set()
            for found, name in lines:
                own[name].add(found)
    return own


def _keep_edited(out: Path, own: dict[str, set[str]], refuge: Path) -> list[Path]:
    kept = []
    for name, known in own.items():
        if known and (out / name).is_file() and (found := file_hash(out / name)) not in known:
            kept.append(refuge / found[:8] / name)
            write_atomically(kept[-1], (out / name).read_bytes())
    return kept
