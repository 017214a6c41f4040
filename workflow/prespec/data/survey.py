"""The design of a complex sample: its weights, and its clusters within strata."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from prespec.arrays import Floats, Index
from prespec.plan.schema.data import SingleCluster


@dataclass(frozen=True)
class SurveyDesign:
    """Some rows' places in a sample. It keeps every cluster of that sample, so any part of the rows is a domain."""

    cluster: Index  # of each row
    stratum: Index  # of each cluster, in rising order
    single_cluster: SingleCluster

    def take(self, at: Index) -> "SurveyDesign":
        return replace(self, cluster=self.cluster[at])

    @cached_property
    def sizes(self) -> Index:
        """The clusters in each stratum."""
        return np.bincount(self.stratum)

    @cached_property
    def occupied(self) -> Index:
        """The clusters that hold any of these rows."""
        return np.unique(self.cluster)

    @cached_property
    def occupied_strata(self) -> Index:
        return np.unique(self.stratum[self.occupied])

    @property
    def df(self) -> int:
        return len(self.occupied) - len(self.occupied_strata)

    def root(self, influence: Floats) -> Floats:
        """By clusters, a square root of the covariance of the totals of `influence`, whose last axis is the rows.

        Clusters are taken to be drawn with replacement. Influences sum to zero, so that is the sample's mean.
        """
        totals = _totals(influence, self.cluster, len(self.stratum))
        sizes = self.sizes[self.stratum]
        deviations = totals - _totals(totals, self.stratum, len(self.sizes))[..., self.stratum] / sizes
        alone = totals if self.single_cluster == "centred" else 0.0
        return np.where(sizes > 1, deviations * np.sqrt(sizes / np.maximum(sizes - 1, 1)), alone)


def _totals(values: Floats, group: Index, count: int) -> Floats:
    totals = [np.bincount(group, each, count) for each in values.reshape(-1, len(group))]
    return np.reshape(totals, (*values.shape[:-1], count))


def number_design(stratum: Floats, cluster: Floats, single_cluster: SingleCluster) -> SurveyDesign:
    """Clusters are nested in strata. A row that lacks either has the cluster -1, and must not be analysed."""
    placed = ~(np.isnan(stratum) | np.isnan(cluster))
    pairs, inverse = np.unique(np.column_stack([stratum, cluster])[placed], axis=0, return_inverse=True)
    numbers = np.full(len(placed), -1, dtype=np.intp)
    numbers[placed] = inverse
    return SurveyDesign(numbers, np.unique(pairs[:, 0], return_inverse=True)[1], single_cluster)
