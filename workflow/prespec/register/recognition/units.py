"""Undoes common changes of unit, which would otherwise hide a subgroup's rows from linkage."""

import math
from collections.abc import Iterator

import numpy as np

from prespec.data.analysis_data import Floats
from prespec.register.recognition.matrix import WORDS, Matrix

# Metric steps; times; pounds and inches; glucose, cholesterol and creatinine.
_FACTORS = (10, 100, 1000, 7, 12, 24, 60, 30.4375, 365, 365.25, 2.20462, 2.54, 18, 38.67, 88.4)
_FEWEST_VALUES = 10
_MOST_DECIMALS = 4
_SAMPLE = 500


def in_units_of(small: Matrix, large: Matrix) -> Matrix | None:
    """The smaller table, with each column converted that then holds only the larger's values; None if none does."""
    columns, targets = small.columns.copy(), []
    for at in large.measured:
        numbers = _numbers(large.ordered[at])
        if large.distinct[at] >= _FEWEST_VALUES and len(numbers) and (decimals := _decimals(numbers)) is not None:
            targets.append((np.unique(numbers), float(numbers[len(numbers) // 2]), decimals))
    for at in small.measured:
        numbers = _numbers(columns[at])
        sample = numbers[:: len(numbers) // _SAMPLE + 1]
        if len(np.unique(sample)) >= _FEWEST_VALUES and (found := min(_conversions(sample, targets), default=None)):
            columns[at, columns[at] > WORDS] = _converted(numbers, *found[1:])
    return None if np.array_equal(columns, small.columns) else Matrix(small.names, columns)


def _conversions(sample: Floats, targets: list[tuple[Floats, float, int]]) -> Iterator[tuple[float, float, int]]:
    """How far the medians then lie apart, the factor and the decimals. A factor of 1 keeps what already fits."""
    median, distinct = float(np.median(sample)), len(np.unique(sample))
    for values, centre, decimals in targets:
        for factor in (1, *_FACTORS, *(1 / each for each in _FACTORS)) if median * centre > 0 else ():
            if (apart := abs(math.log(median * factor / centre))) < math.log(2):
                converted = np.unique(_converted(sample, factor, decimals))
                nearest = values[np.searchsorted(values, converted).clip(max=len(values) - 1)]
                if np.count_nonzero(nearest == converted) >= 0.98 * distinct:
                    yield apart, factor, decimals


def _converted(numbers: Floats, factor: float, decimals: int) -> Floats:
    """Rounded to a grid, and not to the nearest value seen, which would make strangers match."""
    return (np.round(numbers.astype(float) * factor, decimals) + 0.0).astype(np.float32)


def _numbers(column: Floats) -> Floats:
    return column[column > WORDS]


def _decimals(numbers: Floats) -> int | None:
    sample = numbers[:: len(numbers) // _SAMPLE + 1]
    return next((at for at in range(_MOST_DECIMALS + 1) if np.array_equal(_converted(sample, 1, at), sample)), None)
