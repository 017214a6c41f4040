"""Whether a locked file holds what an earlier one did, and whether the earlier one held a plan's outcomes."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from prespec.data.analysis_data import Floats
from prespec.register.entries import RecordedFile
from prespec.register.recognition.cells import CellCache
from prespec.register.recognition.linkage import Rows, matched_rows, recodes, same_people
from prespec.register.recognition.matrix import MISSING, Matrix, ranks, row_keys
from prespec.register.recognition.reads import Reads

# As a share of the closest correlation that the two columns' values allow.
_CLOSE_IF_READ = 0.95
_CLOSE = 0.75
# As a plain correlation. Most risk factors, even age for death, stay below it.
_STRONG = 0.6
_STANDARD_ERRORS = 4
_MOST_ROWS = 5000


class Compared(NamedTuple):
    is_same: bool
    had_outcomes: bool


def compared(
    earlier: list[RecordedFile],
    columns: Collection[str],
    locked: list[RecordedFile],
    tables: list[RecordedFile],
    reads: Reads,
    cache: CellCache,
) -> Compared | None:
    """None if the cells of any file are gone.

    `columns` are those of the earlier file that were seen, if not all. `tables` are all that are read with the locked.
    """
    before, after, every = (_whole(files, cache) for files in (earlier, locked, tables))
    if before is None or after is None or every is None:
        return None
    # Another plan may have locked other sheets of the workbook.
    after = [each for each in after if not reads.columns.isdisjoint(each.keys)]
    is_same = bool(after) and all(any(_is_same(old, new, reads) for old in before) for new in after)
    return Compared(is_same, any(_had_outcomes(old, columns or old.keys, every, reads) for old in before))


def _whole(files: Iterable[RecordedFile], cache: CellCache) -> list[Matrix] | None:
    matrices = [cache.whole(file) for file in {str((each.sha256, each.reading)): each for each in files}.values()]
    found = [each for each in matrices if each is not None]
    return found if len(found) == len(matrices) else None


def _is_same(old: Matrix, new: Matrix, reads: Reads) -> bool:
    """Columns must keep their names: of several that were seen, the one given the plan's name was chosen."""
    keys = reads.columns.intersection(new.keys)
    # An id that only labels the rows decides nothing.
    keys |= {key for key in reads.ids.intersection(new.keys) if not (_is_unique(old, key) and _is_unique(new, key))}
    places = [sorted(each.places(keys), key=lambda at: (each.keys[at], at)) for each in (old, new)]
    if len(old) != len(new) or [old.keys[at] for at in places[0]] != [new.keys[at] for at in places[1]]:
        return False
    assert old.details is not None and new.details is not None
    if keys & reads.inexact or not np.array_equal(old.details[places[0]], new.details[places[1]]):
        return False
    first, second = row_keys(old, places[0]), row_keys(new, places[1])
    return np.array_equal(first, second) or (not reads.by_order and np.array_equal(np.sort(first), np.sort(second)))


def _is_unique(matrix: Matrix, key: str) -> bool:
    return all(len(np.unique(matrix.columns[at])) == len(matrix) for at in matrix.places({key}))


def _had_outcomes(seen: Matrix, columns: Collection[str], tables: list[Matrix], reads: Reads) -> bool:
    """By name, or as a column that all but decides one. Any doubt counts as yes."""
    # Row numbers would seem to tell the outcome of any file that is sorted by it.
    is_number = seen.is_serial & (seen.distinct == len(seen))
    shown = (at for at in seen.places(set(columns) - reads.ids) if seen.keys[at] in reads.outcomes or not is_number[at])
    varied = [at for at in shown if _varies(seen.columns[at])]
    with_outcomes = [table for table in tables if table.places(reads.outcomes)]
    if not with_outcomes or any(seen.keys[at] in reads.outcomes for at in varied):
        return True
    known = {key for table in tables for key in table.keys}
    for table in with_outcomes:
        rows = matched_rows(seen.front, table.front)
        if rows is None and not any(_is_renumbered(seen, each, reads) for each in tables):
            rows = _rows_by_id(seen, table, reads)
        if rows is None:
            if any(seen.keys[at] not in known for at in varied):
                return True
            continue
        own, others = (each[:: len(each) // _MOST_ROWS + 1] for each in rows)
        for outcome in table.columns[table.places(reads.outcomes)]:
            if any(_tells(seen.columns[at, own], outcome[others], seen.keys[at] in reads.columns) for at in varied):
                return True
    return False


def _varies(column: Floats) -> bool:
    """One value among blanks is a mark of those who had the event."""
    return bool((column != column[0]).any())


def _rows_by_id(seen: Matrix, table: Matrix, reads: Reads) -> Rows | None:
    """Either table may have several rows for each person."""
    ids = [each.columns[each.places(reads.ids)[:1]].ravel() for each in (seen, table)]
    for step in (1, -1):
        one, several = ids[::step]
        if len(one) and len(several) and len(np.unique(one)) == len(one):
            order = np.argsort(one)
            rows = order[np.searchsorted(one, several, sorter=order).clip(max=len(one) - 1)]
            if len(found := np.flatnonzero(one[rows] == several)):
                return (rows[found], found) if step == 1 else (found, rows[found])
    return None


def _is_renumbered(seen: Matrix, table: Matrix, reads: Reads) -> bool:
    """Whether the two hold the same people, and nothing shows that they have the same ids."""
    if (rows := matched_rows(seen.front, table.front)) is None:
        return same_people(seen.front, table.front)
    pairs = ((at, other) for at in seen.places(reads.ids) for other in table.places(reads.ids))
    return all(np.mean(seen.columns[at, rows[0]] == table.columns[other, rows[1]]) < 0.5 for at, other in pairs)


def _tells(column: Floats, outcome: Floats, is_read: bool) -> bool:
    """Unless the plan reads it as something else, it may be the outcome in another form, before that was edited."""
    both = (outcome != MISSING) & ((column != MISSING) | (len(np.unique(column)) == 2))
    column, outcome = column[both], outcome[both]
    if not (len(column) and _varies(column) and _varies(outcome)):
        return False
    first, second = ranks(column), ranks(outcome)
    found = np.corrcoef(first, second)[0, 1]
    closest = np.corrcoef(np.sort(first), np.sort(second)[:: 1 if found > 0 else -1])[0, 1]
    is_evident = abs(found) >= min(_STANDARD_ERRORS / np.sqrt(len(column)), _STRONG)
    is_close = found / closest >= _CLOSE_IF_READ if is_read else found / closest >= _CLOSE or abs(found) >= _STRONG
    return bool(is_evident and is_close) or recodes(column, outcome)
