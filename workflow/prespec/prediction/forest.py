"""A random forest of regression trees. For a binary outcome, its leaves hold probabilities."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from prespec.data.analysis_data import AnalysisData
from prespec.estimation.design import Design
from prespec.estimation.likelihoods import likelihood_of, offset_of
from prespec.estimation.regression import Prediction
from prespec.families.responses import CONTINUOUS
from prespec.plan.schema.model import Model
from prespec.prediction.average import link
from prespec.sampling.draws import bootstrap

_ROW = "the row"  # no variable can have this name


@dataclass(frozen=True)
class Forest:
    model: Model
    design: Design
    centre: Any  # trees hold their columns in single precision, which values far from zero would exhaust
    trees: tuple[Any, ...]
    overall: float

    def predict(self, rows: AnalysisData, horizon: float | None = None) -> Prediction:
        X = np.ascontiguousarray(self.design.matrix(rows) - self.centre, dtype=np.float32)
        # The overall mean counts as one more tree, so that no probability or rate is ever exactly 0 or 1.
        expected = sum((tree.predict(X)[:, 0] for tree in self.trees), np.full(len(X), self.overall))
        expected /= len(self.trees) + 1
        if (offset := offset_of(self.model, rows)) is not None:
            expected *= np.exp(offset)
        return Prediction(link(self.model, expected), expected)


def grow_forest(model: Model, design: Design, rows: AnalysisData, trees: int, leaf: int, rng: Generator) -> Forest:
    """Each tree has its own resample, which keeps clusters whole. Counts are modelled as rates, weighted by time."""
    from sklearn import config_context
    from sklearn.tree import DecisionTreeRegressor

    likelihood, X = likelihood_of(model, rows), design.matrix(rows)
    time = np.ones(len(rows)) if likelihood.offset is None else np.exp(likelihood.offset)
    rate, centre = likelihood.y / time, rows.weights @ X / likelihood.n
    X = (X - centre).astype(np.float32)
    tried = X.shape[1] // 3 if model.response is CONTINUOUS else int(np.sqrt(X.shape[1]))
    state = np.random.RandomState(rng.integers(2**32))
    numbered = AnalysisData.of(
        {_ROW: np.arange(len(rows))} | ({model.cluster: rows[model.cluster]} if model.cluster else {})
    )
    numbered = replace(numbered, frequency=rows.frequency, participant=rows.participant)
    grown = []
    with config_context(skip_parameter_validation=True, assume_finite=True):
        for _ in range(trees):
            drawn = bootstrap(numbered, model.cluster, rng)
            at = drawn[_ROW].astype(np.intp)
            # A share of the weight, unlike a number of rows, counts each copy.
            share = min((leaf - 1e-6) / drawn.weights.sum(), 0.5)
            tree = DecisionTreeRegressor(max_features=max(tried, 1), min_weight_fraction_leaf=share, random_state=state)
            grown.append(tree.fit(X[at], rate[at], drawn.weights * time[at], check_input=False).tree_)
    return Forest(model, design, centre, tuple(grown), float(np.average(rate, weights=rows.weights * time)))
