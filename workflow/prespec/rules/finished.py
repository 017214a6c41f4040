"""A finished job's files, sealed with their hash so that a later run redoes any that were damaged or edited."""

import hashlib
import shutil
from pathlib import Path

from prespec.files import file_hash, json_bytes, write_atomically


def attachments(output: str | Path) -> Path:
    """The folder for whatever a job writes besides its JSON file."""
    return Path(output).with_suffix("")


def attached(output: str | Path) -> dict[str, Path]:
    """By name within that folder. Hidden files are what a kill left half written."""
    folder = attachments(output)
    return {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("[!.]*")) if path.is_file()}


def files_of(output: Path) -> tuple[Path, ...]:
    return output, attachments(output), _seal_path(output)


def finish(output: Path, found: object) -> None:
    """The JSON file comes last, since to Snakemake a job is done once that exists."""
    content = json_bytes(found)
    write_atomically(_seal_path(output), _seal(output, content))
    write_atomically(output, content)


def is_finished(output: Path) -> bool:
    try:
        return _seal_path(output).read_bytes() == _seal(output, output.read_bytes())
    except OSError:
        return False


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _seal_path(output: Path) -> Path:
    return output.with_suffix(".seal")


def _seal(output: Path, content: bytes) -> bytes:
    hashes = {name: file_hash(path) for name, path in attached(output).items()}
    return hashlib.sha256(json_bytes([output.name, hashes]) + content).hexdigest().encode()
