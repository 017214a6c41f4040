"""Record linkage of two tables. It needs their cells, so only its verdict goes in the register."""

from collections.abc import Iterator, Sequence
from math import lgamma, log
from typing import NamedTuple

import numpy as np

from prespec.data.analysis_data import Floats, Index
from prespec.register.recognition.coincidence import agreeing_in_closest, chance_of_agreement
from prespec.register.recognition.matrix import Matrix, extended, row_keys, surprises
from prespec.register.recognition.units import in_units_of

_LEAST_OVERLAP = 0.1  # of the smaller table's rows
_LONGEST_KEY = 16
_PROBES = 200
_MOST_COMPARED = 2000
_FEWEST_SURPRISES = 20
_FEWEST_CELL_SIZES = 6
_FEWEST_SHARED = 3
_CHANCE = 1e-5

Rows = tuple[Index, Index]


class ColumnPair(NamedTuple):
    """A column of the smaller table, and the one in the larger that seems to be the same variable."""

    small: int
    large: int
    found: float  # the share of the first's values that the second has


def same_people(one: Matrix, other: Matrix) -> bool:
    """Whether a tenth or more of the smaller table's people are in the larger, beyond any chance likeness."""
    small, large = sorted((one, other), key=len)
    pairs = _paired_columns(small, large)
    return _same_cells(small, large, pairs) or any(_linked_rows(small, large, pairs))


def matched_rows(one: Matrix, other: Matrix) -> Rows | None:
    """Rows of each that are shown to be the same people's."""
    small, large = sorted((one, other), key=len)
    found = next((rows for rows in _linked_rows(small, large, _paired_columns(small, large)) if len(rows[0])), None)
    return found if found is None or small is one else (found[1], found[0])


def _linked_rows(small: Matrix, large: Matrix, pairs: list[ColumnPair]) -> Iterator[Rows]:
    yield from (rows for rows in _rows_by_number(small, large) if _agree_by_row(small, large, *rows))
    yield from _linked_by_any_key(small, large, pairs)
    if (converted := in_units_of(small, large)) is not None:
        yield from _linked_by_any_key(converted, large, _paired_columns(converted, large))


def _linked_by_any_key(small: Matrix, large: Matrix, pairs: list[ColumnPair]) -> Iterator[Rows]:
    yield from filter(None, (_linked_by_values(small, large, key) for key in _keys_to_try(pairs)))
    if pairs and (rows := _identical_rows(small, large, pairs[:_LONGEST_KEY])):
        yield rows


def _paired_columns(small: Matrix, large: Matrix) -> list[ColumnPair]:
    """By name, or else by the likeness of their values. Those with most values come first."""
    probes = small.columns[small.measured][:, :: max(len(small) // _PROBES, 1)]
    own = np.array([_counts(small.ordered[at], row) for at, row in zip(small.measured, probes, strict=True)])
    ranked = []
    for at in large.measured if small.measured else ():
        ratios = _counts(large.ordered[at], probes) / own
        found = np.minimum(ratios, 1).mean(axis=1)
        distance = np.abs(np.log(ratios.clip(0.01) * len(small) / len(large))).mean(axis=1)
        for column, share, apart in zip(small.measured, found, distance, strict=True):
            if share >= _LEAST_OVERLAP:
                ranked.append(
                    (small.names[column] != large.names[at], share < 0.98, apart, ColumnPair(column, at, share))
                )
    pairs: list[ColumnPair] = []
    for *_, pair in sorted(ranked):
        if all(pair.small != each.small and pair.large != each.large for each in pairs):
            pairs.append(pair)
    return sorted(pairs, key=lambda pair: -small.distinct[pair.small])


def _counts(ordered: Index, values: Index) -> Index:
    return np.searchsorted(ordered, values, "right") - np.searchsorted(ordered, values)


def _keys_to_try(pairs: list[ColumnPair]) -> list[tuple[ColumnPair, ...]]:
    """One recoded column would spoil a key, so some go without the likeliest."""
    whole = [pair for pair in pairs if pair.found >= 0.98]
    keys = [whole, pairs, *(pairs[:at] + pairs[at + 1 :] for at in range(3))]
    return list(dict.fromkeys(tuple(key[:_LONGEST_KEY]) for key in keys))


def _tally(matrix: Matrix, columns: Sequence[int]) -> tuple[Index, Index]:
    """Each combination of these columns' values, and how many rows have it."""
    return np.unique(row_keys(matrix, columns), return_counts=True)


def _same_cells(small: Matrix, large: Matrix, pairs: list[ColumnPair]) -> bool:
    """For tables of a few categories, in which no row stands out: the cross-tabulation has the very same counts."""
    if len(small) == len(large):
        whole = [_tally(each, list(np.argsort(each.names))) for each in (small, large)]
        if len(small.names) and all(map(np.array_equal, *whole)):
            return True
        first, second = (np.sort(_tally(each, each.measured)[1]) for each in (small, large))
        if np.array_equal(first, second) and len(set(first)) >= _FEWEST_CELL_SIZES:
            return True
    if not pairs or len(pairs) < min(len(small.measured), len(large.measured)):
        return False
    # In a subgroup, the column that chose it is constant.
    named = {large.names[at]: at for at in large.measured}
    constant = (at for at in np.flatnonzero(small.distinct == 1) if small.names[at] in named)
    pairs = [*pairs, *(ColumnPair(int(at), named[small.names[at]], 1) for at in constant)]
    cells, counts = _tally(small, [pair.small for pair in pairs])
    other_cells, other_counts = _tally(large, [pair.large for pair in pairs])
    same = np.array_equal(counts, other_counts[np.isin(other_cells, cells)])
    return same and len(np.unique(counts)) >= _FEWEST_CELL_SIZES - 1


def _linked_by_values(small: Matrix, large: Matrix, key: Sequence[ColumnPair]) -> Rows | None:
    """Adds columns to a key until it picks out individuals, and sees whether they are in both tables."""
    keys, other_keys = np.zeros(len(small), dtype=np.uint64), np.zeros(len(large), dtype=np.uint64)
    for length, pair in enumerate(key, 1):
        keys, other_keys = extended(keys, small.columns[pair.small]), extended(other_keys, large.columns[pair.large])
        cells, rows, counts = np.unique(keys, return_index=True, return_counts=True)
        other_cells, other_rows, other_counts = np.unique(other_keys, return_index=True, return_counts=True)
        _, at, other_at = np.intersect1d(cells, other_cells, assume_unique=True, return_indices=True)
        if np.minimum(counts[at], other_counts[other_at]).sum() < _LEAST_OVERLAP * len(small):
            return None
        if _beyond_chance(other_counts[other_at], len(cells)) or _beyond_chance(counts[at], len(other_cells)):
            lone = (counts[at] == 1) & (other_counts[other_at] == 1)
            shown = lone if lone.sum() >= _FEWEST_SHARED else slice(None)
            agreeing, differing = _namesakes(small, large, rows[at][shown], other_rows[other_at][shown])
            if not differing or _unscheduled(small, agreeing | {pair.small for pair in key[:length]}) > 2 * differing:
                return rows[at][lone], other_rows[other_at][lone]
    return None


def _unscheduled(matrix: Matrix, columns: set[int]) -> int:
    """How many different variables these are, less any that follow a cycle, as visits do in any study."""
    patterns = (_pattern(matrix.columns[at, :_MOST_COMPARED]) for at in columns)
    return len({each.tobytes() for each in patterns if surprises(each)})


def _identical_rows(small: Matrix, large: Matrix, pairs: Sequence[ColumnPair]) -> Rows | None:
    """For too few shared people to count by Chao's bound: they agree in more than strangers could."""
    own, others = np.array([(pair.small, pair.large) for pair in pairs]).T
    key = agreeing_in_closest(small.columns[own], large.columns[others], _FEWEST_SHARED)
    cells, rows, counts = np.unique(row_keys(small, own[key]), return_index=True, return_counts=True)
    other_cells, other_rows = np.unique(row_keys(large, others[key]), return_index=True)
    _, at, other_at = np.intersect1d(cells, other_cells, assume_unique=True, return_indices=True)
    if len(at) < _FEWEST_SHARED or counts[at].sum() < _LEAST_OVERLAP * len(small):
        return None
    each = len(large) * chance_of_agreement(large, others[key].tolist())
    # A bound on the binomial tail, times the number of keys that might have been chosen.
    log_chance = len(at) * log(each) + _log_choices(len(cells), len(at)) + _log_choices(len(key), key.sum())
    agreeing, differing = _namesakes(small, large, rows[at], other_rows[other_at])
    is_linked = log_chance < log(_CHANCE) and max(len(agreeing), key.sum()) > 2 * differing
    return (rows[at], other_rows[other_at]) if is_linked else None


def _log_choices(count: int, chosen: int) -> float:
    return lgamma(count + 1) - lgamma(chosen + 1) - lgamma(count - chosen + 1)


def _beyond_chance(matches: Index, sought: int) -> bool:
    """`matches` is how many rows each sought key met in the other table, where it met any.

    For strangers those counts are a mixture of Poisson variables, whatever the population. So the numbers of keys that
    meet 0, 1 and 2 rows obey f1² ≤ 2·f0·f2, which is Chao's inequality. Stratified designs need twice that bound, and
    each number is moved three standard errors towards it.
    """
    none, one, two = np.sqrt([sought - len(matches), np.sum(matches == 1), np.sum(matches == 2)])
    return bool(max(one - 1.5, 0) ** 2 > 2 * (none + 1.5) * (two + 1.5))


def _rows_by_number(small: Matrix, large: Matrix) -> Iterator[Rows]:
    """Rows that may be the same, by their position or by an identifier."""
    yield np.arange(len(small)), np.arange(len(small))
    identifiers = [np.flatnonzero(each.distinct == len(each))[:3] for each in (small, large)]
    for at in identifiers[0]:
        for other_at in identifiers[1]:
            _, rows, other_rows = np.intersect1d(small.columns[at], large.columns[other_at], return_indices=True)
            if len(rows) >= _LEAST_OVERLAP * len(small):
                # Text identifiers sort by their codes, which would make an alternating column look random.
                order = np.argsort(other_rows) if small.columns[at, rows[0]] < 0 else slice(None)
                yield rows[order], other_rows[order]


def _agree_by_row(small: Matrix, large: Matrix, rows: Index, other_rows: Index) -> bool:
    """New people are numbered from 1 too, and may get the same allocation list, so most columns must agree."""
    rows, other_rows = rows[:_MOST_COMPARED], other_rows[:_MOST_COMPARED]
    agreeing, differing = _namesakes(small, large, rows, other_rows)
    patterns = {_pattern(large.columns[at, other_rows]).tobytes() for at in large.measured}
    agreeing |= {at for at in small.measured if _pattern(small.columns[at, rows]).tobytes() in patterns}
    columns = {_pattern(small.columns[at, rows]).tobytes(): small.columns[at, rows] for at in agreeing}.values()
    evidence = [surprises(each if _is_categorical(each) else each > np.median(each)) for each in columns]
    telling = [count for count in evidence if count >= _FEWEST_SURPRISES / 4]
    return sum(telling) >= _FEWEST_SURPRISES and len(telling) > differing


def _namesakes(small: Matrix, large: Matrix, rows: Index, other_rows: Index) -> tuple[set[int], int]:
    """Of the columns with one name in both tables, those that agree in these rows, and how many do not."""
    named = {large.names[at]: at for at in large.measured}
    agreeing, differing = set(), 0
    for at in small.measured:
        if small.names[at] in named:
            first = _pattern(small.columns[at, rows[:_MOST_COMPARED]])
            second = _pattern(large.columns[named[small.names[at]], other_rows[:_MOST_COMPARED]])
            if first.any() and second.any():
                if _is_recoding(first, second):
                    agreeing.add(at)
                else:
                    differing += 1
    return agreeing, differing


def _is_categorical(column: Index) -> bool:
    return len(np.unique(column)) <= np.clip(len(column) // 10, 2, 30)


def _pattern(column: Floats) -> Index:
    """Categories numbered as they first appear, or else ranks: what a recoding or a change of unit leaves."""
    _, first, ranks = np.unique(column, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[ranks] if _is_categorical(column) else ranks


def recodes(column: Floats, other: Floats) -> bool:
    return _is_recoding(_pattern(column), _pattern(other))


def _is_recoding(first: Index, second: Index) -> bool:
    """Whether one pattern all but decides the other. A few corrected cells make no difference."""
    first, second = sorted((first, second), key=np.max)
    if not _is_categorical(first):
        return bool(abs(np.corrcoef(first, second)[0, 1]) >= 0.99)
    if not _is_categorical(second):
        # A cut at the median explains three quarters of the variance of ranks.
        means = np.bincount(first, second) / np.bincount(first)
        return bool(means[first].var() >= 0.6 * second.var())
    table = np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(table, (first, second), 1)
    # Goodman and Kruskal's lambda, in either direction.
    return any(
        len(first) - each.max(axis=1).sum() <= 0.1 * (len(first) - each.sum(axis=0).max()) for each in (table, table.T)
    )
