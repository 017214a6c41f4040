"""Rows that were pasted twice. Honest data repeat rows too, so only a pattern that chance cannot give counts."""

from collections.abc import Sequence

import numpy as np

from prespec.data.analysis_data import Index
from prespec.data.readers.sheet import Cells

_MIN_RUN = 5
_MIN_DISTINCT = 12
_MIN_CHANGES = 30


def pasted_rows(columns: Sequence[Cells], rows: int) -> tuple[Index, Index] | None:
    """The positions of the copies, and of the rows that they copy."""
    first = _first_occurrences([cells for cells in columns if cells.name.strip()], rows)
    copies = np.flatnonzero(first != np.arange(rows))
    if len(copies) < _MIN_RUN:
        return None
    for times in (2, 3):
        if _is_whole_file_again(first, times):
            return np.arange(rows // times, rows), np.arange(rows - rows // times)
    counts = np.bincount(first, minlength=rows)
    if not _all_repeat(counts[counts > 0]):
        copies = _in_runs(copies[counts[first[copies]] == 2], first)
    return (copies, first[copies]) if len(copies) else None


def repeated_rows(columns: Sequence[Cells], rows: int) -> int:
    return int(np.count_nonzero(_first_occurrences(columns, rows) != np.arange(rows)))


def _first_occurrences(columns: Sequence[Cells], rows: int) -> Index:
    """For each row, the first that is the same. A row drops out once it is unique, so a wide file costs little."""
    first, tied, groups = np.arange(rows), np.arange(rows), np.zeros(rows, dtype=np.int64)
    for cells in columns:
        codes = cells.take(tied).distinct()[1]
        _, groups, sizes = np.unique(groups * (codes.max() + 1) + codes, return_inverse=True, return_counts=True)
        tied, groups = tied[sizes[groups] > 1], groups[sizes[groups] > 1]
        if not len(tied):
            break
    if columns:
        _, leaders, groups = np.unique(groups, return_index=True, return_inverse=True)
        first[tied] = tied[leaders][groups]
    return first


def _is_whole_file_again(first: Index, times: int) -> bool:
    """In the same order, which shows even in a few binary columns unless they are sorted or go round in a cycle."""
    if len(first) % times:
        return False
    part, *others = np.split(first, times)
    if any((other != part).any() for other in others) or np.count_nonzero(np.diff(part)) < _MIN_CHANGES:
        return False
    return not any((part[step:] == part[:-step]).all() for step in range(1, min(len(part) // 2, 100) + 1))


def _all_repeat(counts: Index) -> bool:
    """In any order. A table that was expanded from frequencies has counts of many sizes."""
    times = np.gcd.reduce(counts)
    return bool(len(counts) >= _MIN_DISTINCT and times in (2, 3) and np.mean(counts == times) > 0.5)


def _in_runs(copies: Index, first: Index) -> Index:
    """Those in a block that follows the order of an earlier block."""
    breaks = (np.diff(copies, prepend=-2) != 1) | (np.diff(first[copies], prepend=-2) != 1)
    runs = np.cumsum(breaks)
    return copies[np.bincount(runs)[runs] >= _MIN_RUN]
