"""Finds the allocation in blind data: by its name at the lock, and by its values at the unblinding."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from prespec.data.analysis_data import Index
from prespec.data.readers.read import read_sheet
from prespec.data.spelling import folded, heading_key, meaning
from prespec.plan.schema.plan import Plan
from prespec.register.allocation import allocation_columns, allocation_file
from prespec.register.entries import RecordedFile
from prespec.register.recognition.cells import CellCache, source_of

_FEWEST_PER_ARM = 8  # with fewer, some column would match by chance
_FEWEST_PER_VALUE = 4
_MOST_ERRORS = 0.1  # as a share of those made without the column

Columns = dict[str, Index]
"""A file's cells, by heading key."""


def named_like_allocation(plan: Plan, files: Iterable[RecordedFile], folder: Path) -> Iterator[str]:
    wanted = set(map(heading_key, allocation_columns(plan)))
    for file in (file for file in files if file.reading is not None):
        names = read_sheet(folder / file.path, source_of(file), wanted).names
        yield from (f"{name} in {file.path}" for name in names if heading_key(name) in wanted)


def revealing_columns(
    plan: Plan, allocation: RecordedFile, files: Iterable[RecordedFile], folder: Path
) -> Iterator[str]:
    """Those of these files that tell one arm from the rest."""
    join, cache = allocation_file(plan), CellCache(folder)
    assert join and plan.development
    key, arms = heading_key(join.key), list(map(heading_key, allocation_columns(plan)))
    is_by_person = folded(join.key) == folded(plan.data[plan.development].id or "")
    key_names = [key, *(heading_key(data.id) for data in plan.data.values() if data.id and is_by_person)]
    for file in files:
        # A file that has since been replaced is known only by the numbers in the cache.
        read = _spelt if cache.is_in_place(file) else _cached
        truth, columns = read(allocation, cache), read(file, cache)
        own_key = next((name for name in key_names if name in columns), None)
        if own_key is None or key not in truth:
            continue
        order = np.argsort(truth[key])
        rows = order[np.searchsorted(truth[key], columns[own_key], sorter=order).clip(max=len(order) - 1)]
        matched = truth[key][rows] == columns[own_key]
        for name, values in columns.items():
            if any(_tells(values[matched], rows[matched], truth[arm]) for arm in arms if arm in truth):
                yield f"{name} in {file.path}"


def _spelt(file: RecordedFile, cache: CellCache) -> Columns:
    columns = {}
    for cells in read_sheet(cache.folder / file.path, source_of(file), None).columns:
        spellings, codes = cells.distinct()
        columns[heading_key(cells.name)] = np.array([meaning(each) for each in spellings], dtype=object)[codes]
    return columns


def _cached(file: RecordedFile, cache: CellCache) -> Columns:
    matrix = cache.remembered(file)
    return {} if matrix is None else dict(zip(matrix.keys, matrix.columns, strict=True))


def _tells(values: Index, units: Index, arms: Index) -> bool:
    """`units` gives the row of `arms` for each value. A person or cluster counts once for each value that it has."""
    numbers: dict[object, int] = {}
    codes = np.array([numbers.setdefault(value, len(numbers)) for value in values.tolist()], dtype=np.int64)
    codes, units = np.divmod(np.unique(codes * len(arms) + units), len(arms))
    # Rare values are pooled, so ids tell nothing, but a drug level that is 0 on placebo does.
    codes = np.where(np.bincount(codes)[codes] >= _FEWEST_PER_VALUE, codes + 1, 0)
    for arm in set(arms.tolist()):
        within = np.bincount(codes, arms[units] == arm)
        without = np.bincount(codes) - within
        blind_errors = min(within.sum(), without.sum())
        if blind_errors >= _FEWEST_PER_ARM and np.minimum(within, without).sum() <= _MOST_ERRORS * blind_errors:
            return True
    return False
