"""Undoes common changes of unit, which would otherwise hide a subgroup's rows from linkage."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from prespec.data.analysis_data import Floats
from prespec.register.recognition.matrix import WORDS, Matrix

# Metric steps; times; pounds and inches; glucose, cholesterol and creatinine.
_FACTORS = (10, 100, 1000, 7, 12, 24, 60, 30.4375, 365, 365.25, 2.20462, 2.54, 18, 38.67, 88.4)
_FEWEST_VALUES = 10
_MOST_DECIMALS = 4
_SAMPLE = 500


class ColumnScale(NamedTuple):
    """Of a column of the larger table."""

    values: Floats
    median: float
    decimals: int


class Conversion(NamedTuple):
    """The least is the best."""

    unfound: float  # the share of its values that the other column lacks
    rounding: float  # in that column's last digit
    apart: float  # of the medians
    factor: float
    decimals: int


def in_units_of(small: Matrix, large: Matrix) -> Matrix | None:
    """The smaller table, with each column converted that then fits one of the larger's better; None if none does.

    A column with a namesake need only share some values with that. Any other must hold only the values of some column.
    """
    columns, scales = small.columns.copy(), {}
    for at in large.measured:
        numbers = _numbers(large.ordered[at])
        if large.distinct[at] >= _FEWEST_VALUES and len(numbers) and (decimals := _decimals(numbers)) is not None:
            scales[large.names[at]] = ColumnScale(np.unique(numbers), float(numbers[len(numbers) // 2]), decimals)
    for at in small.measured:
        numbers = _numbers(columns[at])
        sample, found = numbers[:: len(numbers) // _SAMPLE + 1], None
        if small.names[at] in scales and len(sample):
            found = min(_conversions(sample, scales[small.names[at]]), default=None)
        elif len(np.unique(sample)) >= _FEWEST_VALUES:
            fitting = (each for scale in scales.values() for each in _conversions(sample, scale) if not each.unfound)
            found = min(fitting, key=lambda each: each.apart, default=None)
        if found:
            columns[at, columns[at] > WORDS] = _converted(numbers, found.factor, found.decimals)
    return None if np.array_equal(columns, small.columns) else Matrix(small.names, columns)


def _conversions(sample: Floats, scale: ColumnScale) -> Iterator[Conversion]:
    """Those that bring the medians near each other. A factor of 1 keeps what already fits."""
    median, distinct = float(np.median(sample)), np.unique(sample)
    furthest = math.log(2) * max(1, _FEWEST_VALUES * 2 / len(sample))
    for factor in (1, *_FACTORS, *(1 / each for each in _FACTORS)) if median * scale.median > 0 else ():
        if (apart := abs(math.log(median * factor / scale.median))) < furthest:
            converted = _converted(distinct, factor, scale.decimals)
            unfound = 1 - np.isin(np.unique(converted), scale.values, assume_unique=True).sum() / len(distinct)
            rounding = np.abs(converted - distinct * factor).mean() * 10**scale.decimals
            yield Conversion(unfound if unfound > 0.02 else 0, round(rounding, 1), apart, factor, scale.decimals)


def _converted(numbers: Floats, factor: float, decimals: int) -> Floats:
    """Rounded to a grid, and not to the nearest value seen, which would make strangers match."""
    return (np.round(numbers.astype(float) * factor, decimals) + 0.0).astype(np.float32)


def _numbers(column: Floats) -> Floats:
    return column[column > WORDS]


def _decimals(numbers: Floats) -> int | None:
    sample = numbers[:: len(numbers) // _SAMPLE + 1]
    return next((at for at in range(_MOST_DECIMALS + 1) if np.array_equal(_converted(sample, 1, at), sample)), None)
