"""Resamples and folds. A cluster, or else a row with all its copies, is drawn whole."""

import numpy as np
from numpy.random import Generator

from prespec.data.rows import Index, Rows


def units(rows: Rows, cluster: str | None) -> Index:
    """Numbers the independent units from 0."""
    return rows.groups([cluster]) if cluster else np.arange(len(rows))


def bootstrap(rows: Rows, cluster: str | None, rng: Generator) -> Rows:
    """Draws with replacement. Rows that are a resample already are drawn as the copies that they stand for."""
    unit = units(rows, cluster)
    copies = np.ones(unit.max() + 1, dtype=np.intp) if cluster else rows.weights.astype(np.intp)
    pool = np.repeat(np.arange(len(copies)), copies)
    drawn = np.bincount(pool[rng.integers(len(pool), size=len(pool))], minlength=len(copies))[unit]
    counts = drawn * rows.weights if cluster else drawn.astype(float)
    kept = np.flatnonzero(counts)
    return rows.take(kept, counts[kept])


def split(rows: Rows, cluster: str | None, share: float, rng: Generator) -> Index:
    """A mask over this share of the units."""
    unit = units(rows, cluster)
    count = unit.max() + 1
    return (rng.permutation(count) < round(share * count))[unit]


def folds(rows: Rows, cluster: str | None, count: int, rng: Generator) -> Index:
    """Each row's fold, numbered from 0. With fewer units than folds, each unit is a fold."""
    unit = units(rows, cluster)
    return (rng.permutation(unit.max() + 1) % count)[unit]
