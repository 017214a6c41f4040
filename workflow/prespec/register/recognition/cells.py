"""The cells of files that were seen, kept in the study's private cache for comparison with later files."""

import io
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from prespec.data.likeness import FIRST_VERSION, same_data
from prespec.files import content_hash, file_hash
from prespec.plan.schema.data import Source
from prespec.register.cache import cache_folder, write_to_cache
from prespec.register.entries import RecordedFile
from prespec.register.recognition.linkage import same_people
from prespec.register.recognition.marks import fingerprint
from prespec.register.recognition.matrix import Matrix, read_matrix


@dataclass
class CellCache:
    folder: Path
    """Of the plans."""
    _matrices: dict[str, Matrix | None] = field(default_factory=dict)

    def fingerprint(self, file: RecordedFile) -> str:
        return fingerprint(self._read(file))

    def _read(self, file: RecordedFile) -> Matrix | None:
        """Reads the file, and remembers it."""
        matrix = read_matrix(self.folder / file.path, source_of(file))
        self._matrices[_name(file)] = None if matrix is None else matrix.front
        if matrix is not None and matrix.details is not None:
            buffer = io.BytesIO()
            np.savez(buffer, names=matrix.names, columns=matrix.columns, details=matrix.details)
            write_to_cache(self.folder, _name(file), buffer.getvalue())
        return matrix

    def links(self, files: Iterable[RecordedFile], others: Iterable[RecordedFile]) -> tuple[tuple[str, str], ...]:
        """The hashes of each pair that hold the same people."""
        by_content, others_by_content = ({_name(each): each for each in group}.values() for group in (files, others))
        pairs = ((file, other) for file in by_content for other in others_by_content)
        linked = {(a.sha256, b.sha256) for a, b in pairs if a.sha256 != b.sha256 and self._are_linked(a, b)}
        return tuple(sorted(linked))

    def _are_linked(self, file: RecordedFile, other: RecordedFile) -> bool:
        first, second = self.recall(file), self.recall(other)
        if first is not None and second is not None and same_people(first, second):
            return True
        return self._has_first_fingerprint(file, other) or self._has_first_fingerprint(other, file)

    def _has_first_fingerprint(self, file: RecordedFile, old: RecordedFile) -> bool:
        """All that is left of a file that 0.2.0 saw may be the fingerprint of that release."""
        from prespec.data.fingerprint import fingerprint as first_fingerprint

        if not old.fingerprint.startswith(f"{FIRST_VERSION}:") or not self.is_in_place(file):
            return False
        return same_data(first_fingerprint(self.folder / file.path, source_of(file)), old.fingerprint)

    def recall(self, file: RecordedFile) -> Matrix | None:
        """The columns that linkage uses."""
        if (name := _name(file)) not in self._matrices:
            matrix = self.remembered(file)
            self._matrices[name] = None if matrix is None else matrix.front
        return self._matrices[name]

    def whole(self, file: RecordedFile) -> Matrix | None:
        matrix = self.remembered(file)
        return None if matrix is None or matrix.details is None else matrix

    def remembered(self, file: RecordedFile) -> Matrix | None:
        """From the cache, or else from the file itself if it is unchanged. 0.3.0 kept 64 columns, and no details."""
        matrix = None
        with (
            suppress(OSError, ValueError, EOFError, BadZipFile),
            np.load(cache_folder(self.folder) / _name(file), allow_pickle=False) as stored,
        ):
            matrix = Matrix(stored["names"], stored["columns"], stored.get("details"))
        is_whole = matrix is not None and matrix.details is not None
        return self._read(file) if not is_whole and self.is_in_place(file) else matrix

    def is_in_place(self, file: RecordedFile) -> bool:
        path = self.folder / file.path
        return path.is_file() and file_hash(path) == file.sha256


def _name(file: RecordedFile) -> str:
    return f"{content_hash([file.sha256, file.reading])[:24]}.npz"


def source_of(file: RecordedFile) -> Source:
    return Source.model_validate({"path": file.path, "ambiguous": "accept", **(file.reading or {})})
