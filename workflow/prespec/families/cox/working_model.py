"""A Poisson model of each row's events, in which an intercept for each stratum stands for its baseline hazard."""

import numpy as np

from prespec.arrays import Floats, Index
from prespec.errors import FitFailure
from prespec.families.likelihood import WorkingModel
from prespec.kernels.totals import cluster_totals

LARGEST_DESIGN = 5e7  # numbers in the columns of the strata
MANY_CLUSTERS = 50


def as_poisson(centred: Floats, observed: Floats, expected: Floats, stratum: Index, cluster: Index) -> WorkingModel:
    """`centred` are the columns less their means among those at risk."""
    member = stratum == _strata_that_matter(stratum, cluster, expected)[:, None]
    pulls = member * (observed - expected) / (member @ expected)[:, None]
    return WorkingModel(np.hstack([centred, member.T]) * np.sqrt(expected)[:, None], cluster, pulls)


def stratum_means(X: Floats, expected: Floats, stratum: Index) -> Floats:
    totals = np.maximum(cluster_totals(expected, stratum), 1e-300)
    return (cluster_totals(X.T * expected, stratum) / totals).T[stratum]


def _strata_that_matter(stratum: Index, cluster: Index, expected: Floats) -> Index:
    """The residuals of a stratum that lies within one cluster sum to zero there, whatever its intercept."""
    pairs = np.unique((stratum * len(cluster) + cluster)[expected > 0])
    clusters = np.bincount(pairs // len(cluster))
    # If there is no room for all, a stratum of many clusters can be left out, as it draws the fit little towards each.
    for strata in map(np.flatnonzero, (clusters > 1, (clusters > 1) & (clusters < MANY_CLUSTERS))):
        if len(strata) * max(len(stratum), 10 * len(strata)) <= LARGEST_DESIGN:
            return strata
    raise FitFailure(
        "too many strata",
        f"Robust errors cannot allow for the baseline hazards of {len(strata):,} small strata. If the strata are "
        "matched sets, name their variable as model.cluster. Otherwise use fewer strata.",
    )
