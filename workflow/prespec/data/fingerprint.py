"""The fingerprint of rows that 0.2.0 put in registers. It is made only to compare with those, and is never stored.

It is the same for any line ends, encoding, separator, decimal mark, quoting, order of rows or columns, and format.
"""

import hashlib
import zlib
from pathlib import Path

import numpy as np

from prespec.data.analysis_data import Index
from prespec.data.column import MissingCodes
from prespec.data.likeness import FIRST_VERSION, SKETCH_LENGTH
from prespec.data.numbers import Notation, notation, plain_numbers, read_number
from prespec.data.readers.read import read_sheet
from prespec.data.readers.sheet import Cells
from prespec.data.spelling import folded, meaning
from prespec.errors import Refusal
from prespec.plan.schema.data import Source

_MISSING = MissingCodes(("NA", ".", "N/A", "#N/A", "NaN", "NULL"))
_MIN_DISTINCT = 0.9


def fingerprint(path: Path, source: Source) -> str:
    try:
        sheet = read_sheet(path, source, None)
    except Refusal:
        if not path.is_file():
            raise
        # A malformed file can still be locked, and has no cells to go by.
        return f"{FIRST_VERSION}:{hashlib.sha256(b' '.join(path.read_bytes().split())).hexdigest()}:"
    columns = [cells for cells in sheet.columns if cells.name.strip()]  # an unnamed one holds row numbers
    written = Notation(notation(columns, source.decimal, sheet).mark, certain=True)
    rows = np.zeros(len(sheet.rows), dtype=np.uint64)
    for cells in columns:
        name = np.uint64(zlib.crc32(folded(cells.name).encode()) << 32)
        rows += _mixed(_keys(cells, written).astype(np.uint64) | name)
    rows.sort()
    return f"{FIRST_VERSION}:{hashlib.sha256(rows.astype('<u8').tobytes()).hexdigest()}:{_sketch(rows).hex()}"


def _keys(cells: Cells, written: Notation) -> Index:
    """32 bits for each cell. Numbers go in single precision, because programs keep different numbers of digits."""
    values, words = np.full(len(cells), np.nan), np.zeros(len(cells), dtype=np.uint32)
    if cells.text is not None:
        values, rest = plain_numbers(cells.text, written)
        spellings, codes = Cells("", cells.text).take(np.flatnonzero(rest)).distinct()
        meanings = ["" if text in _MISSING else meaning(text) for text in spellings]
        values[rest] = np.array([read_number(text, written.mark) for text in meanings], dtype=float)[codes]
        words[rest] = np.array([zlib.crc32(text.encode()) for text in meanings], dtype=np.uint32)[codes]
    if cells.numbers is not None:
        values = np.where(np.isnan(cells.numbers), values, cells.numbers)
    with np.errstate(over="ignore"):
        return np.where(np.isnan(values), ~words, (values + 0.0).astype(np.float32).view(np.uint32))


def _mixed(keys: Index) -> Index:
    """SplitMix64's finaliser."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys ^ (keys >> np.uint64(31))


def _sketch(rows: Index) -> bytes:
    """One byte of each of several min-hashes of the sorted rows.

    Rows that often repeat would also repeat in other studies, so a table of them gets no sketch.
    """
    if np.count_nonzero(np.diff(rows)) + 1 < _MIN_DISTINCT * len(rows) or not len(rows):
        return b""
    factors = _mixed(np.arange(1, SKETCH_LENGTH + 1, dtype=np.uint64)) | np.uint64(1)
    least = np.array([(rows * factor).min() for factor in factors])
    return _mixed(least).astype(np.uint8).tobytes()
