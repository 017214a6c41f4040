"""A variable's values, with what is wrong with them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np

from prespec.data.analysis_data import Floats, Index, Mask
from prespec.data.evaluate import Series
from prespec.data.spelling import folded, numeral, spelt
from prespec.data.wording import counted
from prespec.plan.schema.variables import Variable


@dataclass(frozen=True)
class Flaw:
    """Rows that break the plan in one way. Whether that stops the run depends on whether an analysis uses them."""

    check: str
    rows: Mask
    problem: str  # completes "age ...", and quotes no cell, since it may go into the record
    advice: str
    shown: Callable[[Index], list[str]] | None = None  # the values in these rows, for the terminal alone


@dataclass
class Column:
    values: Floats
    labels: tuple[str, ...] | None = None
    flaws: list[Flaw] = field(default_factory=list)
    tolerated: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)  # doubts that the plan accepts; each completes "age ..."
    absent: bool = False  # from the file, so that a filter on it excuses no other variable's flaws

    def flag(self, flaw: Flaw) -> None:
        if flaw.rows.any():
            self.flaws.append(flaw)
            self.values = np.where(flaw.rows, np.nan, self.values)

    def doubt(self, flaw: Flaw, accepted: bool, reading: str) -> None:
        """A flaw, unless the plan accepts ambiguous values; then a caution says how they were read."""
        if not accepted:
            self.flag(flaw)
        elif count := np.count_nonzero(flaw.rows):
            self.cautions.append(f"{flaw.problem} in {counted(count, 'row')}. {reading}")

    def series(self, variable: Variable, inherited: Any = np.False_) -> Series:
        spoilt = reduce(np.logical_or, (flaw.rows for flaw in self.flaws), inherited | self.absent)
        return Series(self.values, self.labels, spoilt, binary=variable.type == "binary")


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
