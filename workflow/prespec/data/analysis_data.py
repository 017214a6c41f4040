"""The rows that the statistics see: numbers only, with no identifiers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Index = NDArray[Any]
Mask = NDArray[np.bool_]


def positions(values: Floats) -> Index:
    """A labelled variable's values as indices. A missing value is -1, and so picks what follows the labels."""
    return np.nan_to_num(values, nan=-1).astype(np.intp)


@dataclass(frozen=True)
class AnalysisData:
    """A variable with labels holds each row's position among them, and NaN is missing.

    A resample holds each drawn row once, with its count as its weight, so the copies of one subject cannot be
    separated by an inner fold.
    """

    values: Floats  # variables by rows, so that a variable is contiguous
    position: Mapping[str, int]
    labels: Mapping[str, tuple[str, ...]]  # of binary, categorical and text variables
    weights: Floats

    @classmethod
    def of(cls, columns: Mapping[str, Any], labels: Mapping[str, tuple[str, ...]] | None = None) -> "AnalysisData":
        values = np.array(list(columns.values()), dtype=float)
        return cls(values, {name: at for at, name in enumerate(columns)}, labels or {}, np.ones(values.shape[1]))

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, name: str) -> Floats:
        return self.values[self.position[name]]

    def label(self, name: str, value: float) -> str:
        """A value of this variable as the plan or the file spells it."""
        return self.labels[name][int(value)] if name in self.labels else f"{value:.15g}"

    def take(self, index: Index, weights: Floats | None = None) -> "AnalysisData":
        """The rows at these positions or under this mask, with their own weights unless others are given."""
        at = np.flatnonzero(index) if index.dtype == bool else index
        kept = self.weights[at] if weights is None else weights
        return AnalysisData(self.values.take(at, axis=1), self.position, self.labels, kept)

    def replace(self, columns: Mapping[str, Any]) -> "AnalysisData":
        """These rows with some variables changed or added; a number stands for a constant column."""
        position = dict(self.position)
        for name in columns:
            position.setdefault(name, len(position))
        values = np.empty((len(position), len(self)))
        values[: len(self.values)] = self.values
        for name, column in columns.items():
            values[position[name]] = column
        return AnalysisData(values, position, self.labels, self.weights)

    def complete(self, names: Sequence[str]) -> Mask:
        return np.logical_not(np.isnan(self.values[[self.position[name] for name in names]]).any(axis=0))

    def groups(self, names: Sequence[str]) -> NDArray[np.intp]:
        """Numbers the combinations of these variables from 0, with no gaps."""
        codes = np.zeros(len(self), dtype=np.intp)
        for name in names:
            seen, own = np.unique(self[name], return_inverse=True)
            codes = np.unique(codes * len(seen) + own, return_inverse=True)[1]
        return codes
