"""How often strangers' rows would agree in full, which tells whether a few that do are the same people's."""

from collections.abc import Sequence
from math import comb

import numpy as np

from prespec.data.analysis_data import Floats, Index, Mask
from prespec.register.recognition.matrix import Matrix, ranks, row_keys

_MOST_PROBES = 200
_MOST_PAIRS = 2_000_000
_MOST_ROWS = 2000
_MARGIN = 10  # for dependence among the columns that goes unmeasured


def agreeing_in_closest(small: Floats, large: Floats, fewest: int) -> Mask:
    """Of two tables' paired columns, those in which their likeliest pairs of rows all agree.

    Agreement on a rare value weighs more, as in Fellegi and Sunter's linkage.
    """
    count = min(_MOST_PROBES, _MOST_PAIRS // large.shape[1])
    if count < min(10 * fewest, small.shape[1]):
        return np.ones(len(small), dtype=bool)
    probes = small[:, :: -(-small.shape[1] // count)]
    weights = np.zeros((probes.shape[1], large.shape[1]), dtype=np.float32)
    for values, column in zip(probes, large, strict=True):
        agrees = values[:, None] == column
        weights += agrees * np.log(len(column) / agrees.sum(axis=1, keepdims=True).clip(1), dtype=np.float32)
    closest = np.argsort(-weights.max(axis=1), kind="stable")[: max(fewest, probes.shape[1] // 20)]
    return np.all(probes[:, closest] == large[:, weights[closest].argmax(axis=1)], axis=1)


def chance_of_agreement(table: Matrix, columns: Sequence[int]) -> float:
    """That two strangers agree in all of these columns. It errs high.

    Each column counts only for what the earlier ones leave open, so a second unit or a site's size adds nothing.
    """
    sample = Matrix(table.names[list(columns)], table.columns[list(columns), :: len(table) // _MOST_ROWS + 1])
    scores = np.array([ranks(column) - len(sample) / 2 for column in sample.columns]).T
    unexplained = np.abs(np.diag(np.linalg.qr(scores, mode="r"))[: len(sample) - 1])
    alone = [_agreeing_pairs(row_keys(sample, [at])) for at in range(len(columns))]
    chance = 1.0
    for at, residual in enumerate(unexplained):
        share = (alone[at] + 2) / comb(len(sample), 2)
        given = [(_agreeing_pairs(row_keys(sample, [other, at])) + share) / (alone[other] + 1) for other in range(at)]
        spread = float(np.linalg.norm(scores[:, at]))
        chance *= max([share * spread / residual, *given]) if residual > share * spread else 1
    return max(_MARGIN * chance, _agreeing_pairs(row_keys(table, columns)) / comb(len(table), 2))


def _agreeing_pairs(keys: Index) -> float:
    counts = np.unique(keys, return_counts=True)[1]
    return float(counts @ (counts - 1)) / 2
