"""The steps of the chained equations where rows are in clusters."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from prespec.arrays import Floats, Index
from prespec.data.analysis_data import AnalysisData
from prespec.imputation.compatible import CANDIDATES, choose_candidate, log_likelihoods
from prespec.imputation.conditional import Conditional, Drawn
from prespec.imputation.layout import Completion
from prespec.imputation.outcome import DrawnResponse
from prespec.imputation.specification import Specification
from prespec.imputation.two_level import TwoLevelGLM, TwoLevelLevels, TwoLevelLinear, TwoLevelModel
from prespec.kernels.totals import cluster_totals


def two_level_model(
    specification: Specification, name: str, used: Index, known: Index, precision: Floats
) -> TwoLevelModel:
    rows, cluster = specification.rows, specification.cluster
    assert cluster is not None
    if name in rows.labels:
        return TwoLevelLevels(name, rows, used, known, cluster, precision)
    if (
        name in specification.outcomes
        and specification.is_count(name)
        and (model := specification.response_model(name))
    ):
        return TwoLevelGLM(model, used, known, cluster, precision)
    return TwoLevelLinear(name, used, known, cluster)


class OfRows:
    """A variable that differs within clusters. A predictor's candidates are weighed by the responses' likelihoods."""

    def __init__(self, specification: Specification, conditional: Conditional, precision: Floats) -> None:
        name, every = conditional.name, np.arange(len(specification.rows))
        self.conditional, self.responses = conditional, specification.responses(name)
        is_count = name in specification.outcomes and specification.is_count(name)
        used = specification.count_columns(name) if is_count else conditional.used
        self.plain = two_level_model(specification, name, used, conditional.known, precision)
        self.prior = two_level_model(specification, name, specification.prior_columns(name), every, precision)

    def draw(self, weighing: Sequence[DrawnResponse], completion: Completion, at: Index, rng: Generator) -> Drawn:
        conditional, model = self.conditional, self.prior if weighing else self.plain
        model.draw(completion, rng)
        candidates, log_weights = model.candidates(completion, at, CANDIDATES if weighing else 1, rng)
        if isinstance(model, TwoLevelLinear):
            candidates = conditional.plausible(candidates)
        if weighing and not conditional.has_levels:
            candidates[0] = completion.rows[conditional.name][at]  # with it, the chain's limit is exact
        if weighing:
            log_weights = log_weights + log_likelihoods(conditional.name, candidates, weighing, completion, at)
        if conditional.has_levels:
            return conditional.choose(log_weights, rng)
        return choose_candidate(candidates, log_weights, rng)


class OfClusters:
    """A variable that a cluster's rows share. Where none of them has it, it is imputed from the clusters' means."""

    def __init__(self, specification: Specification, conditional: Conditional, precision: Floats) -> None:
        assert specification.cluster is not None
        name, self.cluster, self.responses = conditional.name, specification.cluster, list[str]()
        self.values = np.full(self.cluster.max() + 1, np.nan)
        self.values[self.cluster[conditional.known]] = specification.rows[name][conditional.known]
        self.gaps, clusters = np.isnan(self.values), AnalysisData.of({name: self.values}, specification.rows.labels)
        self.conditional = Conditional(name, clusters, np.flatnonzero(~self.gaps), conditional.used, precision)

    def draw(self, weighing: Sequence[DrawnResponse], completion: Completion, at: Index, rng: Generator) -> Drawn:
        values = self.values.copy()
        latent = np.where(values == self.conditional.seen[-1], np.inf, -np.inf)  # no shift moves a known value
        if self.gaps.any():
            means = (cluster_totals(completion.matrix.T, self.cluster) / np.bincount(self.cluster)).T
            drawn = self.conditional.sampler(means, self.values, rng)(means[self.gaps], rng)
            values[self.gaps] = drawn.values
            if drawn.latent is not None:
                latent[self.gaps] = drawn.latent
        return Drawn(values[self.cluster[at]], latent[self.cluster[at]])


ClusteredStep = OfRows | OfClusters


def clustered_step(specification: Specification, conditional: Conditional, precision: Floats) -> ClusteredStep:
    """A variable is the clusters' own if it differs within none, though several have it in more than one row."""
    assert specification.cluster is not None
    cluster, values = specification.cluster[conditional.known], specification.rows[conditional.name][conditional.known]
    sizes = np.bincount(cluster)
    is_shared = np.sum(sizes > 1) > 1 and len(np.unique(np.stack([cluster, values]), axis=1).T) == np.sum(sizes > 0)
    step = OfClusters if is_shared and conditional.name not in specification.outcomes else OfRows
    return step(specification, conditional, precision)
