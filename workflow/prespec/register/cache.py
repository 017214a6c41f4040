"""The register's part of the study's cache, which git ignores and which is never submitted."""

from pathlib import Path

from prespec.files import write_atomically
from prespec.settings import study_folder

CACHE = ".prespec"


def cache_folder(plans_folder: Path) -> Path:
    # Each plan has a folder here too, but no plan's id starts with an underscore.
    return study_folder(plans_folder / "plan.yaml") / CACHE / "_register"


def keep_out_of_git(cache: Path) -> None:
    if not (cache / ".gitignore").exists():
        write_atomically(cache / ".gitignore", b"# This folder holds copies of the data.\n*\n")


def write_to_cache(plans_folder: Path, name: str, content: bytes) -> None:
    folder = cache_folder(plans_folder)
    keep_out_of_git(folder.parent)
    write_atomically(folder / name, content)
