"""Resamples, folds and permutations. A unit (a cluster, or else a participant) is kept whole, with all its copies."""

import numpy as np
from numpy.random import Generator

from prespec.arrays import Floats, Index, Mask
from prespec.data.analysis_data import AnalysisData
from prespec.data.survey import SurveyDesign


def count_units(rows: AnalysisData, cluster: str | None) -> int:
    return int(rows.units(cluster).max()) + 1


def rows_are_units(rows: AnalysisData, cluster: str | None) -> bool:
    """Whether each row is independent of the others."""
    return not cluster and not rows.survey and rows.participant is None


def keeps_units_whole(rows: AnalysisData, cluster: str | None, group: Index) -> bool:
    """Whether all the rows of each unit are in one group."""
    unit = rows.units(cluster)
    return bool((_by_unit(group, unit)[unit] == group).all())


def bootstrap_counts(rows: AnalysisData, cluster: str | None, rng: Generator) -> Floats:
    """How often each row is drawn. Participants of a resample are drawn as the copies that they stand for."""
    if rows.survey:
        return _draw_within_strata(rows.survey, rng) * rows.frequency
    if rows_are_units(rows, cluster):
        return _draw_copies(rows.frequency, rng)
    unit = rows.units(cluster)
    if not cluster:
        return _draw_copies(_by_unit(rows.frequency, unit), rng)[unit]
    count = unit.max() + 1
    return np.bincount(rng.integers(count, size=count), minlength=count)[unit] * rows.frequency


def bootstrap(rows: AnalysisData, cluster: str | None, rng: Generator) -> AnalysisData:
    return resample(rows, bootstrap_counts(rows, cluster, rng))


def resample(rows: AnalysisData, counts: Floats) -> AnalysisData:
    """Each drawn row once, with its count as its frequency."""
    kept = (counts > 0).nonzero()[0]
    return rows.take(kept, counts[kept])


def split(rows: AnalysisData, cluster: str | None, share: float, rng: Generator) -> Mask:
    """The rows of this share of the units."""
    unit = rows.units(cluster)
    count = unit.max() + 1
    return (rng.permutation(count) < round(share * count))[unit]


def folds(rows: AnalysisData, cluster: str | None, count: int, rng: Generator) -> Index:
    """Each row's fold, numbered from 0. With fewer units than folds, each unit is a fold."""
    unit = rows.units(cluster)
    place = rng.permutation(unit.max() + 1)
    if survey := rows.survey:
        # Dealt out stratum by stratum, so that each fold resembles the sample.
        stratum = rng.permutation(len(survey.sizes))[survey.stratum[survey.occupied]]
        place = np.lexsort((place, stratum)).argsort()
    return (place % count)[unit]


def permutation(stratum: Index, rng: Generator) -> Index:
    """Shuffles positions within each stratum. Only rows that are units can be exchanged."""
    source = np.empty(len(stratum), dtype=np.intp)
    source[np.argsort(stratum, kind="stable")] = np.lexsort((rng.random(len(stratum)), stratum))
    return source


def _by_unit(values: Index, unit: Index) -> Index:
    """The value in each unit's first row."""
    return values[np.unique(unit, return_index=True)[1]]


def _draw_within_strata(survey: SurveyDesign, rng: Generator) -> Floats:
    """Rao and Wu's multiplier of each row's weight: n - 1 of a stratum's n clusters are drawn, and stand for all n."""
    sizes = survey.sizes
    first, drawn = np.repeat(sizes.cumsum() - sizes, sizes - 1), rng.integers(np.repeat(sizes, sizes - 1))
    counts, size = np.bincount(first + drawn, minlength=len(survey.stratum)), sizes[survey.stratum]
    # A stratum's only cluster counts 0 or 2 times, which gives the variance that centring it on the whole sample does.
    alone = 2.0 * rng.integers(2, size=len(size)) if survey.single_cluster == "centred" else 1.0
    return np.where(size > 1, counts * size / np.maximum(size - 1, 1), alone)[survey.cluster]


def _draw_copies(copies: Floats, rng: Generator) -> Floats:
    count = round(float(copies.sum()))
    drawn = (rng.random(count) * count).astype(np.intp)
    if count != len(copies):
        drawn = np.repeat(np.arange(len(copies)), copies.astype(np.intp))[drawn]
    return np.bincount(drawn, minlength=len(copies)).astype(float)
