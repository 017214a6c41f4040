"""Which cluster each row is in, and its place there."""

import numpy as np

from prespec.arrays import Index
from prespec.data.analysis_data import AnalysisData
from prespec.errors import FitFailure
from prespec.estimation.clusters import number_clusters
from prespec.plan.schema.model import Model


def clusters_of(model: Model, rows: AnalysisData) -> Index:
    """Numbered from 0. Raises FitFailure where the rows cannot show how alike a cluster's members are."""
    assert (rows.weights == 1).all(), "a row that stands for several has no place in a cluster"
    name = str(model.grouping)
    cluster = number_clusters(rows, name)
    if cluster.max() + 1 == len(rows):
        raise FitFailure(
            "no repeated rows",
            f"No two rows have the same {name}, so there is no correlation within clusters to estimate. Name the "
            "variable that a cluster's rows share, or plan a model of independent rows.",
        )
    if model.random and cluster.max() < rows.units(None).max() < len(rows) - 1:
        raise FitFailure(
            "nested clusters",
            f"Visits lie within participants, and they within {name}, which one random intercept cannot describe. Name "
            f"the participant as model.random; or {name} as model.cluster, whose errors allow for both.",
        )
    return cluster


def places_of(model: Model, rows: AnalysisData, cluster: Index) -> Index:
    """Among the levels of `within`; without it, in the order of the file."""
    if model.within:
        if twice := len(rows) - 1 - rows.groups([str(model.cluster), model.within]).max():
            raise FitFailure(
                "visit twice",
                f"{twice:,} of the rows have the same {model.cluster} and {model.within} as an earlier one. Delete any "
                "copies; or if a cluster has several rows at one time, use `working_correlation: exchangeable`.",
            )
        return rows[model.within].astype(np.intp)
    order, sizes = np.argsort(cluster, kind="stable"), np.bincount(cluster)
    place = np.empty_like(cluster)
    place[order] = np.arange(len(cluster)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return place
