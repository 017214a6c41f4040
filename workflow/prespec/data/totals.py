"""A row of sums or means that has no label, and so would pass for a participant."""

from collections.abc import Sequence

import numpy as np

from prespec.data.analysis_data import Floats, Index

_LAST_ROWS = 3
_FEW, _MANY = 5, 20


def total_row(columns: Sequence[Floats]) -> int | None:
    """The position of a row that sums up those above it, or of a first row that sums up those below."""
    if not columns or len(columns[0]) <= _FEW:
        return None
    rows = len(columns[0])
    if len(found := _summing_up(columns, np.arange(_FEW, rows))):
        return int(found[0])
    return 0 if len(_summing_up([values[::-1] for values in columns], np.array([rows - 1]))) else None


def _summing_up(columns: Sequence[Floats], at: Index) -> Index:
    """Which of these rows do; the last row must be among them.

    One small count can equal the sum of those before it by chance, so the rest of its row must agree.
    """
    last = at[-1]
    matches, agrees, beyond_chance = np.zeros(len(at), dtype=int), np.ones(len(at), dtype=bool), False
    for values in columns:
        known, own = ~np.isnan(values), values[at]
        numbers = np.where(known, values, 0)
        total, count, nonzero = (_above(np.add, each, at) for each in (numbers, known, numbers != 0))
        largest = _above(np.maximum, np.abs(numbers), at)
        # A sum may be shown rounded, which matters little where it has many terms.
        is_sum = np.abs(own - total) <= np.where(nonzero >= _MANY, 1e-3, 1e-9) * np.abs(total)
        is_mean = np.abs(own * count - total) <= 1e-7 * np.abs(total)
        telling = is_sum & (np.abs(own) > largest)
        for place in np.flatnonzero(is_mean & (at > last - _LAST_ROWS)):  # rows of SDs may follow one of means
            telling[place] |= _has_many_digits(own[place]) and own[place] not in values[: at[place]]
        beyond_chance |= bool(telling[-1] and nonzero[-1] >= _MANY and abs(own[-1]) >= 5 * largest[-1])
        matches += telling & (nonzero >= _FEW)
        agrees &= np.isnan(own) | is_sum | is_mean
        kept = agrees | (at == last)
        at, matches, agrees = at[kept], matches[kept], agrees[kept]
    found = agrees & (matches >= np.where(at > last - _LAST_ROWS, 1, 2))
    found[-1] |= beyond_chance
    return at[found]


def _above(combine: np.ufunc, values: Floats, at: Index) -> Floats:
    """The sum or maximum of all the values above each of these rows."""
    return combine.accumulate(combine.reduceat(values, np.append(0, at), dtype=float)[:-1])


def _has_many_digits(number: float) -> bool:
    return float(f"{number:.6g}") != number
