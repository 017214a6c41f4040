"""A file's cells as one array of numbers, the same for any format. The work is by the cell, not by the column."""

import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from prespec.data.analysis_data import Floats, Index, Mask
from prespec.data.numbers import Notation, notation, plain_numbers, read_number
from prespec.data.readers.read import read_sheet
from prespec.data.readers.sheet import Cells
from prespec.data.spelling import folded, heading_key, meaning
from prespec.errors import Refusal
from prespec.plan.schema.data import Source
from prespec.register.recognition.reads import MISSING_CODES

MISSING = -(2.0**110)
WORDS = -(2.0**100)
"""Each word is coded as a number between this and twice this."""
_BATCH = 1_000_000  # cells
_MOST_LEVELS = 30
_MOST_LINKED = 64  # columns
_EXACT = 2**24  # single precision holds every integer up to this
_FEWEST_SERIALS = 10
_LONGEST_CYCLE = 24


@dataclass(frozen=True)
class Matrix:
    names: Index
    columns: Floats
    """One row of the array for each column of the file. In single precision, as programs keep different digits."""
    details: Index | None = None
    """For each column, a hash of what those numbers leave out: value labels, declared codes and long integers."""

    def __len__(self) -> int:
        return int(self.columns.shape[1])

    @cached_property
    def keys(self) -> list[str]:
        return list(map(heading_key, self.names))

    def places(self, keys: Collection[str]) -> list[int]:
        return [at for at, key in enumerate(self.keys) if key in keys]

    @cached_property
    def ordered(self) -> Floats:
        return np.sort(self.columns, axis=1)

    @cached_property
    def rises(self) -> Mask:
        """Where a sorted column moves on to its next value."""
        return np.diff(self.ordered, axis=1) != 0

    @cached_property
    def distinct(self) -> Index:
        return np.count_nonzero(self.rises, axis=1) + 1

    @cached_property
    def is_serial(self) -> Mask:
        """Identifiers, row numbers and schedules, which a new study of new people may repeat."""
        has_words = ((self.columns <= WORDS) & (self.columns > MISSING)).sum(axis=1) > len(self) / 2
        is_balanced = np.zeros(len(self.names), dtype=bool)
        shares = np.ceil(len(self) / self.distinct).astype(int)
        for share in np.unique(shares):
            ordered = self.ordered[shares == share]
            is_balanced[shares == share] = (ordered[:, share:] != ordered[:, :-share]).all(axis=1)
        counts_up = _even_steps(self.columns) | (is_balanced & _even_steps(self.ordered))
        return (has_words & (self.distinct > min(_MOST_LEVELS, len(self) / 2))) | (
            counts_up & (self.distinct > _FEWEST_SERIALS)
        )

    @cached_property
    def measured(self) -> list[int]:
        """The columns that say something of each person."""
        return list(np.flatnonzero(~self.is_serial & (self.distinct > 1)))

    @cached_property
    def front(self) -> "Matrix":
        """The columns that linkage uses: the first, with those that are constant put last."""
        kept = np.argsort((self.columns == self.columns[:, :1]).all(axis=1), kind="stable")[:_MOST_LINKED]
        return Matrix(self.names[kept], self.columns[kept])


def _even_steps(columns: Floats) -> Mask:
    """Whether most of the changes down each column are by one amount."""
    steps = np.diff(columns, axis=1)
    moves = np.count_nonzero(steps, axis=1)
    steps = np.sort(np.where(steps == 0, np.inf, steps), axis=1)
    median = np.take_along_axis(steps, moves[:, None] // 2, axis=1)
    return np.count_nonzero(np.isclose(steps, median, rtol=0.01, atol=0), axis=1) >= 0.6 * moves


def mixed(keys: Index) -> Index:
    """A hash of each 64-bit number."""
    keys = (keys ^ (keys >> np.uint64(17))) * np.uint64(0x9E3779B97F4A7C15)
    return keys ^ (keys >> np.uint64(29))


def extended(keys: Index, column: Floats) -> Index:
    return mixed(keys ^ column.view(np.uint32))


def row_keys(matrix: Matrix, columns: Sequence[int]) -> Index:
    """A hash of each row's values in these columns."""
    keys = np.zeros(len(matrix), dtype=np.uint64)
    for at in columns:
        keys = extended(keys, matrix.columns[at])
    return keys


def ranks(column: Floats) -> Floats:
    """Midranks, less a half."""
    _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[codes]


def surprises(sequence: Index) -> int:
    """How often it departs from the cycle that fits it best. Sorted and alternating columns hardly ever do."""
    head = sequence[:2000]
    lags = min(_LONGEST_CYCLE, len(head) // 4)
    if not lags:
        return 0
    windows = np.lib.stride_tricks.sliding_window_view(head, len(head) - lags)
    return int((windows[1:] != windows[0]).sum(axis=1).min())


def read_matrix(path: Path, source: Source) -> Matrix | None:
    """None for a malformed or empty file, which can still be locked."""
    try:
        sheet = read_sheet(path, source, None)
    except Refusal:
        if not path.is_file():
            raise
        return None
    columns, rows = sheet.columns, len(sheet.rows)
    if rows < 2 or not columns:
        return None
    sample = [cells.take(np.arange(0, rows, rows // 50 + 1)) for cells in columns[:200]]
    written = Notation(notation(sample, source.decimal, replace(sheet, columns=())).mark, certain=True)
    width = max(_BATCH // rows, 1)
    batches = [_values(columns[at : at + width], rows, written) for at in range(0, len(columns), width)]
    values, details = map(np.concatenate, zip(*batches, strict=True))
    return Matrix(np.array([folded(cells.name) for cells in columns]), values, details)


def _values(columns: Sequence[Cells], rows: int, written: Notation) -> tuple[Floats, Index]:
    values = np.full((len(columns), rows), MISSING)
    if texts := {at: cells.text.cast(pa.string()) for at, cells in enumerate(columns) if cells.text is not None}:
        text = pa.concat_arrays(list(texts.values()))
        numbers, rest = plain_numbers(text, written)
        spellings, codes = Cells("", text).take(np.flatnonzero(rest)).distinct()
        numbers[rest] = np.array([_value(meaning(each), written.mark) for each in spellings], dtype=float)[codes]
        values[list(texts)] = numbers.reshape(-1, rows)
    for at, cells in enumerate(columns):
        if cells.numbers is not None:
            values[at] = np.where(np.isnan(cells.numbers), values[at], cells.numbers)
    details = np.array(
        [zlib.crc32(repr((sorted(each.value_labels.items()), each.missing)).encode()) for each in columns]
    )
    for at in np.flatnonzero(((np.abs(values) > _EXACT) & (values > WORDS)).any(axis=1)).tolist():
        details[at] = zlib.crc32(values[at].tobytes(), details[at])
    # Adding zero makes -0 and 0 the same bytes.
    return (values.clip(MISSING, -MISSING) + 0.0).astype(np.float32), details


def _value(text: str, mark: str) -> float:
    if text in MISSING_CODES:
        return MISSING
    number = read_number(text, mark)
    return WORDS * (1 + zlib.crc32(text.encode()) / 2**32) if number is None else number
