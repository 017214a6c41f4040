"""A variable's values, with what is wrong with them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np

from prespec.data.analysis_data import Floats, Index, Mask
from prespec.data.evaluate import Series
from prespec.data.spelling import folded, numeral, spelt
from prespec.data.wording import counted
from prespec.plan.schema.variables import Variable


@dataclass(frozen=True)
class BadRows:
    """Rows that break the plan in one way. Whether that stops the run depends on whether an analysis uses them."""

    check: str
    rows: Mask
    problem: str  # completes "age ...", and quotes no cell, since it may go into the record
    advice: str
    shown: Callable[[Index], list[str]] | None = None  # the values in these rows, for the terminal alone


@dataclass
class DataColumn:
    values: Floats
    labels: tuple[str, ...] | None = None
    bad_rows: list[BadRows] = field(default_factory=list)
    tolerated: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)  # doubts that the plan accepts; each completes "age ..."
    absent: bool = False  # from the file, so that a filter on it excuses no other bad value

    def flag(self, bad: BadRows) -> None:
        if bad.rows.any():
            self.bad_rows.append(bad)
            self.values = np.where(bad.rows, np.nan, self.values)

    def doubt(self, bad: BadRows, accepted: bool, reading: str) -> None:
        """Flags the rows, unless the plan accepts ambiguous values; then a caution says how they were read."""
        if not accepted:
            self.flag(bad)
        elif count := np.count_nonzero(bad.rows):
            self.cautions.append(f"{bad.problem} in {counted(count, 'row')}. {reading}")

    def padded(self, count: int) -> "DataColumn":
        """With this many missing values at its end."""
        bad_rows = [replace(bad, rows=np.pad(bad.rows, (0, count))) for bad in self.bad_rows]
        return replace(self, values=np.pad(self.values, (0, count), constant_values=np.nan), bad_rows=bad_rows)

    def series(self, variable: Variable, inherited: Any = np.False_) -> Series:
        invalid = reduce(np.logical_or, (bad.rows for bad in self.bad_rows), inherited | self.absent)
        return Series(self.values, self.labels, invalid, binary=variable.type == "binary")


class MissingCodes:
    """`in` ignores case and the form of a number, and knows NaN and NaT; text is matched against `exact`."""

    def __init__(self, codes: Sequence[str]) -> None:
        self.exact = {"", *codes}
        self.numbers = [float(number) for code in codes if (number := numeral(code))]
        self._keys = {"nan", "nat", *(numeral(code) or folded(code) for code in self.exact)}

    def __contains__(self, text: str) -> bool:
        return text in self.exact or (numeral(text) or folded(text)) in self._keys


def spelling_of(values: Floats) -> Callable[[Index], list[str]]:
    return lambda rows: [spelt(value) for value in values[rows].tolist()]
