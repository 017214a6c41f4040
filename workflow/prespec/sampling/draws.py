"""Resamples and folds. A cluster, or else a row with all its copies, is drawn whole."""

import numpy as np
from numpy.random import Generator

from prespec.data.analysis_data import AnalysisData, Floats, Index


def units(rows: AnalysisData, cluster: str | None) -> Index:
    """Numbers the independent units from 0."""
    return rows.groups([cluster]) if cluster else np.arange(len(rows))


def bootstrap_counts(rows: AnalysisData, cluster: str | None, rng: Generator) -> Floats:
    """How often each row is drawn. Rows that are a resample already are drawn as the copies that they stand for."""
    if cluster:
        unit = units(rows, cluster)
        count = unit.max() + 1
        return np.bincount(rng.integers(count, size=count), minlength=count)[unit] * rows.weights
    count = round(float(rows.weights.sum()))
    drawn = (rng.random(count) * count).astype(np.intp)
    if count != len(rows):
        drawn = np.repeat(np.arange(len(rows)), rows.weights.astype(np.intp))[drawn]
    return np.bincount(drawn, minlength=len(rows)).astype(float)


def bootstrap(rows: AnalysisData, cluster: str | None, rng: Generator) -> AnalysisData:
    """A resample: each drawn row once, with its count as its weight."""
    counts = bootstrap_counts(rows, cluster, rng)
    kept = (counts > 0).nonzero()[0]
    return rows.take(kept, counts[kept])


def split(rows: AnalysisData, cluster: str | None, share: float, rng: Generator) -> Index:
    """A mask over this share of the units."""
    unit = units(rows, cluster)
    count = unit.max() + 1
    return (rng.permutation(count) < round(share * count))[unit]


def folds(rows: AnalysisData, cluster: str | None, count: int, rng: Generator) -> Index:
    """Each row's fold, numbered from 0. With fewer units than folds, each unit is a fold."""
    unit = units(rows, cluster)
    return (rng.permutation(unit.max() + 1) % count)[unit]
