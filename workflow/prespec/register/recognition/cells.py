"""The cells of files that were seen, kept in the study's private cache for comparison with later files."""

import io
from collections.abc import Iterable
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

_MOST_COLUMNS = 64


@dataclass
class CellCache:
    folder: Path
    """Of the plans."""
    _matrices: dict[str, Matrix | None] = field(default_factory=dict)

    def fingerprint(self, file: RecordedFile) -> str:
        """Reads the file, and remembers it."""
        matrix = read_matrix(self.folder / file.path, source_of(file))
        kept = self._matrices[_name(file)] = None if matrix is None else matrix.first(_MOST_COLUMNS)
        if kept is not None:
            buffer = io.BytesIO()
            np.savez(buffer, names=kept.names, columns=kept.columns)
            write_to_cache(self.folder, _name(file), buffer.getvalue())
        return fingerprint(matrix)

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
        """From the cache, or else from the file itself if it is unchanged."""
        name = _name(file)
        if name not in self._matrices:
            try:
                with np.load(cache_folder(self.folder) / name, allow_pickle=False) as stored:
                    self._matrices[name] = Matrix(stored["names"], stored["columns"])
            except (OSError, ValueError, EOFError, BadZipFile):
                self._matrices[name] = None
                if self.is_in_place(file):
                    self.fingerprint(file)
        return self._matrices[name]

    def is_in_place(self, file: RecordedFile) -> bool:
        path = self.folder / file.path
        return path.is_file() and file_hash(path) == file.sha256


def _name(file: RecordedFile) -> str:
    return f"{content_hash([file.sha256, file.reading])[:24]}.npz"


def source_of(file: RecordedFile) -> Source:
    return Source.model_validate({"path": file.path, "ambiguous": "accept", **(file.reading or {})})
